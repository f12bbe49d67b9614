# SPDX-License-Identifier: BSD-3-Clause
"""Two Linux stacks, joined only by TAP wires and mlxk-testpmd's csum mode, judge its checksums."""

import shlex
import sys

from app_support import totals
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
