# SPDX-License-Identifier: BSD-3-Clause
"""Our drivers and the stock one on Linux's own, in one boot. long_guest.py has the rest."""

import hashlib
import os
from pathlib import Path

import pytest
from app_support import padded, read_capture, totals, write_capture
from guest import GUEST, PATIENCE_S, POOL, Guest, Testpmd, quoted
from harness import PORTS, wait_for
from linux_differences import IN_LEGACY_MODE, unexplained

CABLE = ["--wire", "cable"] * 2
CAPTURE_PORTS = {"ours": "0000:08:00.2", "stock": "0000:08:00.3"}
FAR = "ip netns exec far"


@pytest.fixture(scope="module")
def frames():
    """A real capture where there is one."""
    folder = os.environ.get("MLXK_CAPTURES")
    if folder:
        return padded(read_capture(Path(folder) / "afs.pcap"))
    return [bytes.fromhex("020000000802") + hashlib.shake_128(b"%d" % i).digest(54 + 2 * i)
            for i in range(600)]


@pytest.fixture(scope="module")
def guest(build, tmp_path_factory, frames):
    scratch = tmp_path_factory.mktemp("guest")
    write_capture(scratch / "in.pcap", frames)
    wires = [word for name in CAPTURE_PORTS
             for word in ("--wire", f"pcap:in=in.pcap,out={name}.pcap")]
    machine = Guest(build, scratch, "--hugepages", "128", *CABLE, *wires)
    yield machine
    machine.shut_down()


def test_command_has_the_hosts_folder_and_environment_and_only_its_wires(guest):
    assert guest.sh("pwd; echo $SOURCE").split() == [str(guest.tree.scratch),
                                                     str(guest.tree.source)]
    assert guest.sh("ls /sys/class/net").split() == [f"enp8s0f{n}" for n in range(4)] + ["lo"]
    guest.sh("echo $MLXK_SIM_GUEST >release; sync release")
    assert (guest.tree.scratch / "release").read_text() == guest.sh("uname -r")
    assert "Read-only" in guest.sh("touch /usr/written-by-a-guest", status=1)


def forwarded(guest, name):
    """The launcher creates the capture with its first frame, and writes it in pieces."""
    capture = guest.tree.scratch / f"{name}.pcap"
    size = (guest.tree.scratch / "in.pcap").stat().st_size
    guest.process.wait_until(lambda: capture.exists() and capture.stat().st_size >= size,
                             "all frames", PATIENCE_S)
    return read_capture(capture)


def test_our_testpmd_forwards_a_capture_on_hugepages(guest, frames):
    output = guest.sh(quoted(guest.tree.testpmd, "-l", "0", "-a", CAPTURE_PORTS["ours"], "--",
                             *POOL, f"--exit-after={len(frames)}"))
    assert totals(output)["TX-packets"] == len(frames)
    assert forwarded(guest, "ours") == frames


def test_the_stock_testpmd_forwards_a_capture_on_hugepages(guest, frames):
    """It starts a port before it makes it promiscuous, so the link holds the capture back."""
    stock = Testpmd(guest, "stock", "dpdk-testpmd", "-l", "0-1", "-a", CAPTURE_PORTS["stock"], "--",
                    "-i", "--txd=1024", "--disable-device-start", "--disable-link-check", *POOL)
    assert "mlx5_pci" in stock.ask("set link-down port 0", "port start 0", "show port summary 0",
                                   "start", "set link-up port 0")
    guest.sh("grep -q /dev/hugepages/ /proc/$stock_pid/maps")
    forwarded(guest, "stock")
    stock.quit()
    assert forwarded(guest, "stock") == frames


def datagrams_refused(guest):
    """By the kernel, for want of a socket: so those that it has received."""
    return int(guest.sh("awk '/^Udp: [0-9]/ { print $3 }' /proc/net/snmp"))


def send_datagrams(guest, port, count):
    guest.sh(f"{FAR} bash -c 'for ((i = 0; i < {count}; i++)); do "
             f"echo $i >/dev/udp/10.0.0.1/{port}; done'")


def ping(guest):
    """All that was sent before is then in a queue, though perhaps not yet read from it."""
    guest.wait_for(f"{FAR} ping -c 1 -W 5 10.0.0.1")


RECEIVER = """
import socket, sys
stream = socket.create_server(("", 5000)).accept()[0]
while data := stream.recv(65536):
    sys.stdout.buffer.write(data)
"""


def test_the_kernel_keeps_what_no_rule_takes_and_gets_all_back(guest):
    guest.sh("ip netns add far && ip link set enp8s0f1 netns far && "
             "ip address add 10.0.0.1/24 dev enp8s0f0 && "
             "ip -n far address add 10.0.0.2/24 dev enp8s0f1 && ip -n far link set enp8s0f1 up")
    ours = Testpmd(guest, "ours", "nice", guest.tree.testpmd, "-l", "0", "-a", PORTS[0], "--", "-i",
                   "--flow-isolate-all", "--forward-mode=rxonly", *POOL)
    assert "created" in ours.ask("flow create 0 ingress pattern eth / ipv4 / udp dst is 4000 / end "
                                 "actions queue index 0 / end", "start")
    ping(guest)
    guest.sh(f"{quoted('/usr/bin/python3', '-ISc', RECEIVER)} >/tmp/received & receiver=$!")
    guest.wait_for(f"{FAR} bash -c 'cat in.pcap >/dev/tcp/10.0.0.1/5000'")
    guest.sh("wait $receiver && cmp in.pcap /tmp/received")
    send_datagrams(guest, 4000, 7)
    send_datagrams(guest, 4001, 3)
    ping(guest)
    wait_for(lambda: ours.received() + datagrams_refused(guest) >= 10, "the datagrams", PATIENCE_S)
    assert (ours.received(), datagrams_refused(guest)) == (7, 3)
    ours.kill()
    send_datagrams(guest, 4000, 7)
    ping(guest)
    wait_for(lambda: datagrams_refused(guest) >= 10, "the datagrams", PATIENCE_S)
    assert datagrams_refused(guest) == 10
    guest.sh("ip address flush enp8s0f0; ip -n far link set enp8s0f1 netns 1; "
             "ip link set enp8s0f1 up")
    guest.wait_for("ip link show enp8s0f0 | grep 'state UP'")


def test_the_modelled_kernel_answers_as_linux_does(guest, mlxk):
    """It comes last, since it removes port 0."""
    program = mlxk.build / "test/model/sim-answers"
    ours = mlxk.sim(program, "rights", options=["--set", "net_raw=0"], strict=False).stdout
    ours = ours.replace("rights:", "no rights:") + mlxk.sim(program, strict=False).stdout
    linux = guest.sh(f"setpriv --bounding-set -net_raw {quoted(program)} rights")
    linux = linux.replace("rights:", "no rights:") + guest.sh(quoted(program))
    assert len(ours.splitlines()) > 450
    assert unexplained(ours, linux, guest.series, IN_LEGACY_MODE) == []


@pytest.mark.parametrize("options, environment, status, text", [
    ([GUEST], {"PATH": "/nowhere"}, 1, "needs qemu-system-x86_64; type: mlxk-sim --setup-guest"),
    (["--guest=2.6"], {}, 1, "no kernel 2.6 is unpacked; to get Debian's, type: mlxk-sim --setup"),
    ([GUEST, "--model", "cx3"], {}, 2, "has no ConnectX-3"),
    ([GUEST, "--set", "driver=vfio"], {}, 2, "driver cannot be set with --guest"),
    ([GUEST, "--set", "eswitch=switchdev", "--vf", "none"], {}, 2, "give --model bf2 --host-pf"),
    ([GUEST, "--fault", "call=1"], {}, 2, "no call or mr fault"),
    (["--setup-guest"], {}, 2, "takes no command"),
], ids=["qemu", "kernel", "model", "property", "vf", "fault", "setup"])
def test_what_cannot_work_is_said_in_one_line(mlxk, options, environment, status, text):
    done = mlxk.sim("true", options=options, env=environment, status=status)
    line, = done.stderr.splitlines()
    assert text in line
