# SPDX-License-Identifier: BSD-3-Clause
"""Two Linux stacks, joined only by TAP wires and a forwarder, judge its checksums."""

import re
import shlex
import sys

import pytest
from app_support import totals
from control_support import OURS, STOCK
from harness import PORTS, eal

SETUP = "port stop all\n" + "".join(
    f"csum mac-swap off {port}\n" +
    "".join(f"csum set {name} hw {port}\n" for name in ("ip", "tcp", "udp"))
    for port in (0, 1)) + "port start all\n"

TRANSFER = """
import hashlib, random, socket, sys, time
address, digest = ("192.0.2.2", 5000), hashlib.sha256()
if sys.argv[1] == "receive":
    peer, _ = socket.create_server(address).accept()
    while block := peer.recv(1 << 20):
        digest.update(block)
else:
    while (peer := socket.socket()).connect_ex(address):
        time.sleep(0.05)
    for _ in range(100):
        digest.update(block := random.randbytes(1000000))
        peer.sendall(block)
print("sha256", digest.hexdigest())
"""


def test_namespaces_ping_and_move_100_mb(mlxk, tap_devices):
    (mlxk.scratch / "setup").write_text(SETUP)
    (mlxk.scratch / "transfer.py").write_text(TRANSFER)
    testpmd = shlex.join([str(mlxk.testpmd), *eal(*PORTS, cores=1), "--", "--forward-mode=csum",
                          "--enable-rx-cksum", "--cmdline-file=setup"])
    script = f"""
        unshare -n sleep 600 & holder=$!
        {testpmd} & forwarder=$!
        trap 'kill $holder $forwarder; wait' EXIT
        far="nsenter -t $holder -n"
        while [ /proc/$holder/ns/net -ef /proc/$$/ns/net ]; do sleep .05; done
        ip link set right netns $holder
        printf 'address add 192.0.2.2/24 dev right\\nlink set right up' | $far ip -batch -
        printf 'address add 192.0.2.1/24 dev left\\nlink set left up' | ip -batch -
        until ping -c 1 -W 1 192.0.2.2; do kill -0 $forwarder; done
        $far {sys.executable} transfer.py receive & receiver=$!
        {sys.executable} transfer.py send
        wait $receiver"""
    output = mlxk.run("unshare", "-Urn", mlxk.launcher, "--strict", "--wire", "tap:left", "--wire",
                      "tap:right", "--", "bash", "-ec", script).stdout
    sent, received = [line for line in output.splitlines() if line.startswith("sha256")]
    counters = totals(output)
    assert sent == received and output.count("driver mlxk_pci") == 4
    assert counters["TX-packets"] > 100000000 // 1460
    assert counters["Bad-ipcsum"] == counters["Bad-l4csum"] == 0


@pytest.mark.parametrize("driver", [OURS, STOCK])
def test_linux_accepts_what_lro_has_merged(mlxk, tap_devices, driver):
    """The far side's MTU takes the merged packets as they are, and Linux checks their sums."""
    (mlxk.scratch / "transfer.py").write_text(TRANSFER.replace("range(100)", "range(5)"))
    ports = [f"{port},lro_timeout_usec=1024" for port in PORTS]
    testpmd = shlex.join(["dpdk-testpmd", *map(str, mlxk.load_drivers() * (driver == OURS)),
                          *eal(*ports), "--", "--enable-lro", "--enable-scatter",
                          "--max-lro-pkt-size=9000", "--max-pkt-len=9018", "--tx-offloads=0x8000",
                          "--rxd=2048", "--total-num-mbufs=8192", "--no-mlockall",
                          "--stats-period=100"])
    script = f"""
        unshare -n sleep 600 & holder=$!
        {testpmd} & forwarder=$!
        trap 'kill $holder $forwarder; wait' EXIT
        far="nsenter -t $holder -n"
        while [ /proc/$holder/ns/net -ef /proc/$$/ns/net ]; do sleep .05; done
        ip link set right netns $holder
        printf 'address add 192.0.2.2/24 dev right\\nlink set right mtu 9000 up' | $far ip -batch -
        printf 'address add 192.0.2.1/24 dev left\\nlink set left up' | ip -batch -
        until ping -c 1 -W 1 192.0.2.2; do kill -0 $forwarder; done
        $far {sys.executable} transfer.py receive & receiver=$!
        {sys.executable} transfer.py send
        wait $receiver
        $far cat /proc/net/snmp >snmp"""
    done = mlxk.run("unshare", "-Urn", mlxk.launcher, "--wire", "tap:left", "--wire", "tap:right",
                    "--", "bash", "-ec", script)
    sent, received = re.findall(r"sha256 (\w+)", done.stdout)
    assert sent == received and f"driver: {driver}" in done.stderr
    lines = [line.split() for line in (mlxk.scratch / "snmp").read_text().splitlines()]
    snmp = {names[0] + name: int(value) for names, values in zip(lines[::2], lines[1::2])
            for name, value in zip(names[1:], values[1:])}
    assert snmp["Tcp:InCsumErrors"] == snmp["Ip:InHdrErrors"] == 0
    assert snmp["Tcp:InSegs"] < 5000000 // 1460
