# SPDX-License-Identifier: BSD-3-Clause
"""mlxk-testpmd's modes and commands on the software adapter, with our driver and the stock one."""

import random
import re

import pytest
from app_support import (capture_with_dumpcap, complaints, padded, read_capture, totals,
                         write_capture)
from harness import PORTS, eal
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN
from sim_session import Prompt, Session

ETHER = Ether(src="02:aa:00:00:00:01", dst="02:aa:00:00:00:02")
IP4 = IP(src="10.0.0.1", dst="10.0.0.2")


class Rig:
    """Runs mlxk-testpmd with one of the two drivers on port 0."""

    def __init__(self, mlxk, driver):
        self.mlxk, self.driver = mlxk, driver

    def start(self, wire, *options, devices=()):
        stock = self.driver == "mlx5_pci"
        return self.mlxk.start_sim(self.mlxk.testpmd, *eal(PORTS[0], cores=1), *devices, "--",
                                   *options, options=["--wire", wire], strict=not stock,
                                   env={"MLXK_SKIP": PORTS[0]} if stock else {})

    def loop(self, frames, setup, expected, afterwards="", until=""):
        """Port 1, a capture, feeds the looped-back port 0, and records each of its two queues.

        Once `expected` frames have come back it runs `afterwards`, again and again until the output
        holds `until`. Returns the output and the frames of each queue.
        """
        scratch = self.mlxk.scratch
        write_capture(scratch / "in.pcap", frames)
        write_capture(scratch / "none.pcap", [])
        process = self.start("loopback", "-i", "--rxq=2", "--txq=2", "--mbuf-size=8192", devices=[
            "--vdev=net_pcap0,rx_pcap=in.pcap,rx_pcap=none.pcap,tx_pcap=0.pcap,tx_pcap=1.pcap"])
        process.send(f"{setup}\nstart\n")
        process.wait_until(lambda: process.send("show fwd stats all\n") or process.stdout.count(
            "Accumulated") > 1 and self.received(process) >= len(frames) + expected, "the frames")
        process.send(f"stop\n{afterwards}\n")
        process.wait_until(lambda: until in process.stdout or process.send(f"{afterwards}\n"),
                           until)
        assert f"driver {self.driver}" in process.finish().stdout
        return process.stdout, [read_capture(scratch / f"{queue}.pcap") for queue in (0, 1)]

    @staticmethod
    def received(process):
        return max(map(int, re.findall(r"ports.*\n +RX-packets: (\d+) ", process.stdout)))


@pytest.fixture(params=["mlxk_pci", "mlx5_pci"])
def rig(mlxk, request):
    return Rig(mlxk, request.param)


def test_txonly_sends_chains(rig):
    rig.start("pcap:out=out.pcap", "--forward-mode=txonly", "--txpkts=20,30,50",
              "--exit-after=1001").finish()
    packet = Ether(src="02:00:00:00:08:00", dst="02:00:00:00:00:00") / \
        IP(src="198.18.0.1", dst="198.18.0.2", id=0) / UDP(sport=9, dport=9, chksum=0) / bytes(58)
    assert read_capture(rig.mlxk.scratch / "out.pcap") == [bytes(packet)] * 1001


def test_a_loss_fails_a_counted_run(rig):
    done = rig.start("loopback", "--forward-mode=txonly", "--exit-after=2000").finish(status=1)
    lost = totals(done.stdout)["RX-dropped"]
    assert lost > 0 and complaints(done)[0].startswith(f"packets were lost ({lost})")


def test_extended_statistics(rig):
    frames = [ETHER / bytes(86)] * 3 + [Ether(src=ETHER.src, dst="ff:ff:ff:ff:ff:ff") / bytes(46)]
    output, _ = rig.loop(frames, "", 4,
                         "show port xstats 0\nclear port xstats all\nshow port xstats 0")
    assert re.findall(r"^rx_good_bytes: (\d+)", output, re.M) == ["360", "0"]
    assert re.findall(r"^tx_broadcast_packets: (\d+)", output, re.M) == ["1", "0"]


def test_flow_rules_steer_mark_and_drop(rig):
    to_one = [ETHER / IP(src="10.1.1.9", dst="10.0.0.2") / UDP(dport=53) / bytes(30),
              ETHER / Dot1Q(vlan=9) / IP4 / TCP() / bytes(30)]
    dropped = [ETHER / IP4 / TCP(dport=23) / bytes(30)]
    to_zero = [ETHER / IP(src="10.1.2.9", dst="10.0.0.2") / UDP(dport=53) / bytes(30),
               ETHER / IP4 / ICMP() / bytes(30)]
    rule = "flow create 0 priority {} ingress pattern eth / {}end actions {} / end\n".format
    setup = "set verbose 1\n" + \
        rule(0, "ipv4 src spec 10.1.0.0 src prefix 23 / udp dst is 53 / ",
             "mark id 7 / queue index 1") + \
        rule(0, "vlan vid is 9 / ", "queue index 1") + \
        rule(0, "ipv4 / tcp dst is 23 / ", "drop") + \
        rule(0, "ipv4 / icmp / ", "drop") + \
        rule(1, "", "rss queues 0 end") + \
        "flow destroy 0 rule 3\n" \
        "flow validate 0 ingress pattern eth / end actions queue index 1 / end\n" \
        "flow validate 0 ingress pattern eth / end actions queue index 2 / end\n"
    output, queues = rig.loop(to_one + dropped + to_zero, setup, 4,
                              "flow list 0\nflow flush 0\nflow list 0")
    assert queues == [padded(to_zero), padded(to_one)]
    assert output.count("FDIR matched ID=0x7") == output.count("Flow rule validated") == 1
    assert re.findall(r"^(\d)\t0\t(\d)\ti--\t(.*)", output, re.M) == [
        ("0", "0", "ETH IPV4 UDP => MARK QUEUE"), ("1", "0", "ETH VLAN => QUEUE"),
        ("2", "0", "ETH IPV4 TCP => DROP"), ("4", "1", "ETH => RSS")]


def test_flow_query_counts_in_isolation(rig):
    wanted = [ETHER / IP4 / UDP() / bytes(58)] * 3
    _, queues = rig.loop([ETHER / IP4 / TCP()] + wanted, """port stop 0
        flow isolate 0 on
        port start 0
        flow create 0 ingress pattern eth / ipv4 / udp / end actions count / queue index 1 / end""",
                         3, "flow query 0 0 count", until=" hits: 3\n")
    assert queues == [[], padded(wanted)]


def toeplitz(key, data):
    key, bits = int.from_bytes(key, "big"), len(key) * 8
    value = 0
    for at in range(len(data) * 8):
        if data[at // 8] & 0x80 >> at % 8:
            value ^= key >> (bits - 32 - at) & 0xffffffff
    return value


def test_rss_key_types_and_table(rig):
    key = random.Random(3).randbytes(40)
    frames = [bytes(ETHER / IP4 / UDP(sport=port) / bytes(30)) for port in range(1000, 1040)]
    output, queues = rig.loop(frames, f"""port config 0 rss-hash-key ipv4-udp {key.hex()}
        port stop 0
        port start 0
        show port 0 rss-hash key
        show port 0 rss reta""", len(frames))
    table = [int(queue) for queue in re.findall(r"hash index=\d+, queue=(\d)", output)]
    assert f"RSS functions: ipv4-udp\nRSS key: {key.hex().upper()}\n" in output and all(queues)
    assert queues == [[frame for frame in frames
                       if table[toeplitz(key, frame[26:38]) % len(table)] == queue]
                      for queue in (0, 1)]


CSUM_SETUP = "set fwd csum\ncsum mac-swap off 0\ncsum parse-tunnel on 0\nport stop 0\n" + \
    "".join(f"csum set {name} hw 0\n" for name in ("ip", "tcp", "udp", "outer-ip"))


def through_csum(rig, frames, setup):
    """What the port sends for these frames. Port 1, a capture, supplies them untouched."""
    write_capture(rig.mlxk.scratch / "in.pcap", frames)
    (rig.mlxk.scratch / "setup").write_text(CSUM_SETUP + setup + "port start 0\n")
    done = rig.start("pcap:out=out.pcap", "--cmdline-file=setup", "--mbuf-size=8192",
                     f"--exit-after={len(frames)}",
                     devices=["--vdev=net_pcap0,rx_pcap=in.pcap"]).finish()
    assert totals(done.stdout)["TX-packets"] == len(frames)
    return read_capture(rig.mlxk.scratch / "out.pcap")


def wrappers(**fields):
    """Functions that wrap a transport header in each way that a port can offload."""
    def ip(ident):
        return IP(src="10.0.0.1", dst="10.0.0.2", id=ident, **fields)

    return [
        lambda ident: ETHER / ip(ident),
        lambda ident: ETHER / Dot1Q(vlan=4) / IPv6(src="2001:db8::1", dst="2001:db8::2"),
        lambda ident: ETHER / ip(ident) / UDP(dport=4789, chksum=0) / VXLAN() / ETHER / ip(ident),
        lambda ident: ETHER / ip(ident) / GRE() / ip(ident),
    ]


def test_csum_mode_leaves_checksums_to_the_port(rig):
    def frames(**fields):
        return [wrap(1) / transport(**fields) / (b"odd" * 31)
                for wrap in wrappers(**fields) for transport in (TCP, UDP)]

    assert through_csum(rig, frames(chksum=0x1234), "") == padded(frames())


def test_csum_mode_segments_tcp(rig):
    payload = random.Random(4).randbytes(2500)
    sent = through_csum(rig, [wrap(1) / TCP(flags="A", seq=0) / payload for wrap in wrappers()],
                        "tso set 1000 0\ntunnel_tso set 1000 0\n")
    assert sent == [bytes(wrap(1 + i) / TCP(flags="A", seq=at) / payload[at:at + 1000])
                    for wrap in wrappers() for i, at in enumerate(range(0, 2500, 1000))]


def test_dumpcap_attaches_and_a_second_forwarder_is_refused(mlxk):
    run = Session(mlxk, mlxk.testpmd, eal()[0], "--no-telemetry", "--", "-i",
                  options=["--hugepages", "256"])
    primary = Prompt(run.process)
    primary.ask("start tx_first")
    refused = run.run(mlxk.testpmd, "--proc-type=secondary", "--no-telemetry",
                      eal(cores=1)[0].replace("(0)", "(5)", 1), status=1)
    assert complaints(refused)[0].startswith("it must be the primary process")
    # It has no -d.
    preload = f"{run.env['LD_PRELOAD']}:{mlxk.pmddir}/libmlxk_net.so"
    frames = capture_with_dumpcap(mlxk, {**run.env, "LD_PRELOAD": preload},
                                  lambda: primary.ask("stop"))
    assert {len(frame) for frame in frames} == {64}
    primary.quit()
