# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the stages of buildtools/check-install share. Each starts as root, in the tree, in a new root.
set -euo pipefail

tree=$PWD
port=0000:08:00.0
eal="--no-huge -m 256 --no-shconf --no-telemetry --log-level=bus.pci:info -a $port"
testpmd_options="--total-num-mbufs=4096 --no-flush-rx --no-mlockall"
frames=200
log=/var/log/step
export DEBIAN_FRONTEND=noninteractive

fail() {
	[[ ! -e $log ]] || tail -n 40 "$log" >&2
	echo "not ok: $*" >&2
	exit 1
}

# step TITLE COMMAND...: what the command prints is in $log, until the next step.
step() {
	"${@:2}" </dev/null >"$log" 2>&1 || fail "$1"
	echo "ok: $1"
}

printed() {
	grep -qE -- "$1" "$log" || fail "it did not print '$1'"
}

# as_user USER LINE: in that user's home, with the variables of a login and no others.
as_user() {
	timeout 1800 runuser --login "$1" --shell /bin/bash -c "set -eo pipefail; $2"
}

apt_install() {
	apt-get install -y --no-install-recommends "$@"
}

prepare_root() {
	# The stages add a user with sudo, and install and delete all over the system.
	[[ ${MLXK_THROWAWAY_ROOT:-} ]] || fail "this would damage the machine: run buildtools/check-install"
	# Unlike the roots for testing, a user's machine keeps manuals and examples.
	sed -i /^path-/d /etc/dpkg/dpkg.cfg.d/*
	useradd --create-home user
	step "apt's lists" apt-get update
}

# Gives the user sudo, and a clone of the last commit in ~/mlxkit.
clone() {
	step "git and sudo" apt_install git sudo
	echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
	cp -r "$tree/.git" /srv/mlxkit.git
	chown -R user /srv/mlxkit.git
	step "git clone" as_user user "git clone file:///srv/mlxkit.git"
	rm -rf /srv/mlxkit.git
}

hide_tree() {
	cd /
	umount --recursive --lazy "$tree"
	[[ ! -e $tree/README.md ]] || fail "the tree is still there"
}

write_capture() {
	local number
	printf '\xd4\xc3\xb2\xa1\2\0\4\0\0\0\0\0\0\0\0\0\xff\xff\0\0\1\0\0\0'
	for ((number = 0; number < frames; number++)); do
		printf '\0\0\0\0\0\0\0\0\x40\0\0\0\x40\0\0\0'
		printf '\xff\xff\xff\xff\xff\xff\2\0\0\0\0\1\x88\xb5%050d' "$number"
	done
}

# One line for each frame of 64 bytes, without its time.
frames_of() {
	od -An -v -tx1 -j24 -w80 "$1" | cut -c 25-
}

# forward_capture USER COMMAND: its input ends once the whole capture has come out.
forward_capture() {
	local home status=0
	home=$(as_user "$1" pwd)
	write_capture >"$home/in.pcap"
	rm -f "$home/out.pcap"
	as_user "$1" "mlxk-sim --strict --wire pcap:in=in.pcap,out=out.pcap -- $2" < <(
		for _ in {1..1200}; do
			cmp -s <(frames_of "$home/in.pcap") <(frames_of "$home/out.pcap") && break
			sleep 0.1
		done 2>/dev/null
	) || status=$?
	((status == 0)) && cmp <(frames_of "$home/in.pcap") <(frames_of "$home/out.pcap")
}

# capture_through DRIVER USER [EAL_OPTIONS]: dpdk-testpmd forwards it, and that driver has the port.
capture_through() {
	step "dpdk-testpmd ${3:+$3 }forwards a capture on $1, as $2" \
		forward_capture "$2" "dpdk-testpmd $eal ${3:-} -- $testpmd_options"
	printed "Probe PCI driver: $1 "
	(($(grep -c 'Probe PCI driver' "$log") == 1)) || fail "another driver was tried first"
}

use_our_programs() {
	local name
	for name in mlxk-{bench,info,sim,testpmd}; do
		step "$name --version" as_user user "$name --version"
	done
	for name in root user; do
		step "mlxk-testpmd forwards between two ports, as $name" as_user "$name" \
			"mlxk-sim --strict -- mlxk-testpmd $eal -a ${port%0}1 -- --tx-first --exit-after=10000"
		printed mlxk_pci
		step "mlxk-testpmd forwards a capture, as $name" \
			forward_capture "$name" "mlxk-testpmd $eal -- --exit-after=$frames"
	done
	step "mlxk-info finds the adapter" as_user user "mlxk-sim -- mlxk-info"
	printed "$port"
}

# shellcheck disable=SC2016 # The user's shell expands it.
use_dpdk_testpmd() {
	capture_through mlxk_pci root '-d "$(pkg-config --variable=pmddir mlxk)"'
	capture_through mlxk_pci user '-d "$(pkg-config --variable=pmddir mlxk)"'
	capture_through mlx5_pci user
	step "dpdk-pmdinfo.py" as_user user 'dpdk-pmdinfo.py "$(pkg-config --variable=pmddir mlxk)"/*.so'
	printed '"name": "net_mlxk"'
}

# use_example "FILE [FLAGS]"
use_example() {
	step "the example compiles" as_user user "cc -o seal $1 \$(pkg-config --cflags --libs mlxk)"
	step "the example runs" as_user user "head -c 64 /dev/urandom >key; printf %1024s x >plain
		rm -f sealed
		mlxk-sim --strict -- ./seal mlx5_0 key plain sealed
		[[ \$(wc -c <sealed) == 1024 ]] && ! cmp -s plain sealed"
}

# shellcheck disable=SC2016 # The user's shell expands it.
use_static_program() {
	step "a static program links through dpdkpcdir" as_user user '
		export PKG_CONFIG_PATH=$(pkg-config --variable=dpdkpcdir mlxk)
		echo "int rte_eal_init(int, char **);
			int main(int argc, char **argv) { return rte_eal_init(argc, argv) < 0; }" |
			cc -o static -xc - -xnone $(pkg-config --static --libs libdpdk)'
	step "it probes our driver" as_user user "mlxk-sim -- ./static $eal"
	printed "Probe PCI driver: mlxk_pci "
	! grep -q mlx5_pci "$log" || fail "it left the port to the stock driver"
}
