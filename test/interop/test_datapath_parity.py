# SPDX-License-Identifier: BSD-3-Clause
"""One dpdk-testpmd script, two drivers: the same frames leave, and the same counters show."""

import random
import re

import pytest
from adapter_script import TUNNELS, ether, ip, tunnel
from app_support import write_capture
from harness import PORTS, eal
from scapy.layers.inet import TCP, UDP
from scapy.layers.l2 import Dot1Q
from sim_session import INTERFACES, Prompt, Session, frames_in, stock_command

COUNTERS = ("RX-packets", "RX-missed", "RX-bytes", "RX-errors", "TX-packets", "TX-errors",
            "TX-bytes")
CHECKSUMS = ["set fwd csum", "csum mac-swap off 0",
             *(f"csum set {kind} hw 0" for kind in ("ip", "udp", "tcp"))]
IN_TUNNELS = [*CHECKSUMS, "csum set outer-ip hw 0", "csum parse-tunnel on 0"]
JUMBO = ["--max-pkt-len=9018", "--enable-scatter", "--tx-offloads=0x8000"]


def traffic(longest=1400, tagged=False, tunnels=False, count=240):
    """Runs of alike frames, a third of them with a wrong L4 checksum."""
    generator = random.Random(longest)
    frames = []
    while len(frames) < count:
        head = tunnel(generator.choice(TUNNELS)) if tunnels else ether()
        if tagged and generator.random() < 0.6:
            head /= Dot1Q(vlan=generator.randint(1, 4094))
        l4 = generator.choice([TCP, UDP])(sport=20000, dport=generator.randint(20000, 30000),
                                          chksum=generator.choice([None, None, 0x1234]))
        head = head / ip(generator.choice([4, 6])) / l4
        frames += [head / generator.randbytes(generator.randint(30, longest - len(head)))
                   for _ in range(generator.randint(1, 12))]
    return frames


# Each job: traffic, device arguments, testpmd's options, its commands, and whether frames change.
JOBS = {
    "plain": ({}, "", [], [], False),
    "vlan-strip": ({"tagged": True}, "", ["--enable-hw-vlan-strip"], [], True),
    "vlan-insert": ({}, "", [], ["set fwd mac", "tx_vlan set 0 77"], True),
    "keep-crc": ({}, "", ["--disable-crc-strip"], [], False),
    "timestamps": ({}, "", ["--enable-rx-timestamp"], [], False),
    "jumbo": ({"longest": 9000}, "", JUMBO, [], False),
    "mprq": ({}, ",mprq_en=1,rxqs_min_mprq=1", [], [], False),
    "inline": ({"longest": 400}, ",txqs_min_inline=0,txq_inline_mpw=200", [], [], False),
    "checksums": ({"tagged": True}, "", ["--enable-rx-cksum"], CHECKSUMS, True),
    "tunnel-checksums": ({"tunnels": True}, "", ["--enable-rx-cksum"], IN_TUNNELS, True),
    "tso": ({"longest": 9000}, "", JUMBO, [*CHECKSUMS, "tso set 1000 0"], True),
    "tunnel-tso": ({"longest": 9000, "tunnels": True}, "", JUMBO,
                   [*IN_TUNNELS, "tunnel_tso set 1000 0"], True),
}
# The stock driver's fast paths miscount bytes here: Rx adds the CRC, and Tx counts some packets
# twice when checksum flags change within a burst. Its other paths agree with the wire.
STOCK_ARGS = {"keep-crc": ",rx_vec_en=0", "checksums": ",txq_mpw_en=0",
              "tunnel-checksums": ",txq_mpw_en=0", "tso": ",txq_mpw_en=0",
              "tunnel-tso": ",txq_mpw_en=0"}


def forward(mlxk, driver, count, devargs, options, commands):
    output = mlxk.scratch / f"{driver}.pcap"
    load = mlxk.load_drivers() if driver == "mlxk_pci" else []
    command = stock_command([*load, *eal(PORTS[0] + devargs)], "--rxd=2048", "--txd=2048",
                            "--total-num-mbufs=8192", *options)
    session = Session(mlxk, *command, options=["--set", "link=unplugged", "--wire",
                                               f"pcap:in=in.pcap,out={output}"])
    prompt = Prompt(session.process)
    assert driver in prompt.ask("show port summary 0")
    for line in ["port stop 0", *commands, "port start 0", "start"]:
        assert not re.search("Bad arguments|Fail", prompt.ask(line)), line
    session.run("ip", "link", "set", INTERFACES[0], "carrier", "on")
    prompt.wait_for("show port stats 0", "RX-packets", count)
    prompt.ask("stop")
    counters = {name: prompt.number("show port stats 0", name) for name in COUNTERS}
    session.process.wait_until(lambda: len(frames_in(output)) == counters["TX-packets"],
                               "every frame that was counted")
    prompt.quit()
    return frames_in(output), counters


@pytest.mark.parametrize("job", JOBS)
def test_both_drivers_send_and_count_the_same(mlxk, job):
    shape, devargs, *setup, changes = JOBS[job]
    frames = [bytes(frame) for frame in traffic(**shape)]
    write_capture(mlxk.scratch / "in.pcap", frames)
    ours = forward(mlxk, "mlxk_pci", len(frames), devargs, *setup)
    assert ours == forward(mlxk, "mlx5_pci", len(frames), devargs + STOCK_ARGS.get(job, ""), *setup)
    assert len(ours[0]) >= len(frames)
    assert ours[1]["TX-bytes"] == sum(map(len, ours[0]))
    assert (ours[0] != frames) == changes
