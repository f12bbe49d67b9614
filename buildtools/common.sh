# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Sourced by the scripts of this folder.

# shellcheck disable=SC2034 # The scripts use it.
top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck disable=SC2034
codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)

# meson uses ccache if it is installed, and ccache fails when it has nowhere to write.
[[ -w ${HOME:-} || -n ${CCACHE_DIR:-} ]] || export CCACHE_DISABLE=1

# A script that does not answer --help itself does so with the comment at its top.
if [[ ${1:-} == -h || ${1:-} == --help ]] && ! grep -q -e '--help)' "$0"; then
	sed -n '3,${/^#/!q; s/^# \?//p}' "$0"
	exit
fi

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output status=0
	output=$("$@" 2>&1) || status=$?
	((status == 0)) || printf '%s\n' "$output" >&2
	return "$status"
}
