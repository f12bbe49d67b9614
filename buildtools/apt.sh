# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # common.sh sets codename.
# Installs and fetches Debian's packages. Source it after common.sh.

work=

missing_packages() {
	comm -23 <(printf '%s\n' "$@" | sort -u) \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' |
			sed -n 's/^installed //p' | sort)
}

# install_packages SCRIPT PACKAGE...: installs those that are missing.
install_packages() {
	local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)

	mapfile -t missing < <(missing_packages "${@:2}")
	((${#missing[@]})) || return 0
	if ((EUID != 0)); then
		if ! command -v sudo >/dev/null || ! sudo true; then
			die "packages are missing (${missing[*]}): run $1 once as root"
		fi
		apt=(sudo "${apt[@]}")
	fi
	say "installing ${missing[*]}"
	# One unreachable source fails the update, but may not matter to these packages.
	quietly "${apt[@]}" update || true
	quietly "${apt[@]}" -o DPkg::Lock::Timeout=300 install -y --no-install-recommends \
		"${missing[@]}" </dev/null ||
		die "apt could not install the packages: check its sources for Debian $codename"
}

# Prints the system's sources for this Debian release, each with its deb-src line. apt does the
# reading, so either of its file formats will do. A bare system lists no security archive; mirrors
# keep that beside the main one.
debian_sources() {
	# shellcheck disable=SC2016 # apt expands these.
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Created-By: Packages' | sort -u | awk -v codename="$codename" '
		$2 !~ "^(" codename "|(old)*stable)(-|$)" || $3 != "main" { next }
		{ print "deb", $0; print "deb-src", $0 }
		$2 ~ /-security$/ { have_security = 1 }
		sub(/\/debian\/$/, "/debian-security/", $1) { security = $1 }
		END { if (security && !have_security) print "deb", security, codename "-security main" }'
}

# Runs an apt program on state of our own: that needs no root, and changes nothing of the system's.
private_apt() {
	(cd "$work" && "$1" -o Dir::Etc::SourceList="$work/sources.list" \
		-o Dir::Etc::SourceParts="$work/parts" -o Dir::State::Lists="$work/lists" \
		-o Dir::Cache="$work/cache" -o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}")
}

prepare_downloads() {
	[[ -z $work ]] || return 0
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	mkdir -p "$work"/{parts,lists/partial,cache}
	debian_sources >"$work/sources.list"
	[[ -s $work/sources.list ]] ||
		die "apt has no source for this Debian release: add one under /etc/apt"
	quietly private_apt apt-get update || true
}
