# SPDX-License-Identifier: BSD-3-Clause
"""mlxk-testpmd's options, modes and commands, on DPDK's virtual devices."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest
from app_support import complaints, read_capture, totals, write_capture
from harness import eal, wait_for
from scapy.contrib.geneve import GENEVE
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, GRE, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

NULL_PORTS = ["--vdev=net_null0", "--vdev=net_null1"]
THEIRS, OURS, PEER = "02:aa:00:00:00:01", "02:aa:00:00:00:02", "02:bb:00:00:00:03"
ETHER = Ether(src=THEIRS, dst=OURS)


def command(mlxk, *options, ports=NULL_PORTS, cores=1):
    return [mlxk.testpmd, *eal(cores=cores), *ports, "--", *options]


def capture_port(mlxk, frames):
    write_capture(mlxk.scratch / "in.pcap", frames)
    return ["--vdev=net_pcap0,rx_pcap=in.pcap,tx_pcap=out.pcap"]


def forward(mlxk, frames, *options, count=None):
    mlxk.run(*command(mlxk, f"--exit-after={count or len(frames)}", *options,
                      ports=capture_port(mlxk, frames)))
    return read_capture(mlxk.scratch / "out.pcap")


def test_help_and_version_need_no_eal(mlxk):
    assert "--forward-mode=MODE" in mlxk.run(mlxk.testpmd, "--help").stdout
    assert re.fullmatch(r"mlxk-testpmd \d\S+ \(DPDK .*\)\n",
                        mlxk.run(mlxk.testpmd, "--version").stdout)


def test_manual_names_every_option_and_command(mlxk):
    manual = (mlxk.source / "doc/tools.md").read_text().replace("\\|", "|")
    options = re.findall(r"^  (--[\w-]+)", mlxk.run(mlxk.testpmd, "--help").stdout, re.M)
    listing = mlxk.run(*command(mlxk, "-i"), input="help\n").stdout
    commands = re.findall(r"^(\S.*)\n\t", listing, re.M)
    assert len(options) > 30 and len(commands) > 40
    assert [name for name in options + commands if f"`{name}" not in manual] == []


@pytest.mark.parametrize("words, cause", [
    ("-- --burst=0", "burst takes a number from 1 to 512, not '0'"),
    ("-- --rxq=two", "not 'two'"),
    ("-- --rxd=-1", "not '-1'"),
    ("-- --forward-mode=fast", "one of io, mac,"),
    ("-- --port-topology=star", "paired, chained or loop"),
    ("-- --txpkts=64,,64", "joined by commas"),
    ("-- --txpkts=10", "between 42 and 65535"),
    ("-- --tx-offloads=zz", "hexadecimal"),
    ("-- --eth-peer=0,nowhere", "a port and an address"),
    ("-- --frobnicate", "bad option '--frobnicate'"),
    ("-- --rx=2", "bad option '--rx=2'"),
    ("-- --rxq", "--rxq needs a value"),
    ("-- stray", "'stray' is not an option"),
    ("--rxq=2", "put it after '--'"),
    ("-- -i --stats-period=1", "do not go with -i"),
])
def test_bad_option_gives_one_line(mlxk, words, cause):
    done = mlxk.run(mlxk.testpmd, "--no-pci", *words.split(), status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1 and cause in done.stderr


@pytest.mark.parametrize("options, cause", [
    ("--nb-cores=2", "give it 3 with -l"),
    ("--total-num-mbufs=100", "raise --total-num-mbufs"),
    ("--total-num-mbufs=1000000", "more memory with -m"),
    ("--rxq=0 --txq=0", "cannot both be 0"),
    ("--rxq=0", "needs rxq"),
    ("--portmask=4", "selects none"),
    ("--enable-rx-cksum", "lacks the Rx offload IPV4_CKSUM"),
    ("--max-pkt-len=9000", "--mbuf-size=9128"),
    ("--forward-mode=txonly --txpkts=3000", "--mbuf-size=3128"),
    ("--cmdline-file=absent", "absent: No such file"),
])
def test_impossible_setting_names_its_cure(mlxk, options, cause):
    (line,) = complaints(mlxk.run(*command(mlxk, *options.split()), status=1))
    assert cause in line


def test_no_port_is_an_error(mlxk):
    (line,) = complaints(mlxk.run(*command(mlxk, ports=[]), status=1))
    assert "no port was found" in line


@pytest.mark.parametrize("number, cores", [(signal.SIGINT, 1), (signal.SIGTERM, 3)])
def test_prints_rates_and_ends_with_totals_on_a_signal(mlxk, number, cores):
    words = command(mlxk, "--stats-period=1", f"--nb-cores={max(cores - 1, 1)}", cores=cores)
    memory = words.index("-m")
    del words[memory:memory + 2]  # EAL's default must do
    process = mlxk.start(*words)
    process.wait_until(lambda: re.search(r"port 1\n(.*\n){3}  Rx-pps: [1-9]", process.stdout),
                       "a rate")
    process.signal(number)
    counters = totals(process.finish().stdout)
    assert counters["RX-packets"] == counters["TX-packets"] > 0
    assert "driver net_null" in process.stdout and "stride 2368" in process.stdout


@pytest.mark.parametrize("topology, peers", [("paired", "102"), ("chained", "120"),
                                             ("loop", "012")])
def test_topology(mlxk, topology, peers):
    done = mlxk.run(*command(mlxk, "-i", f"--port-topology={topology}",
                             ports=[*NULL_PORTS, "--vdev=net_null2"]), input="show config fwd\n")
    assert "".join(re.findall(r"TX P=(\d)", done.stdout)) == peers


def test_streams_that_share_a_tx_queue_share_an_lcore(mlxk):
    done = mlxk.run(*command(mlxk, "-i", "--rxq=5", "--txq=2", "--nb-cores=3", "--rxd=64"),
                    input="show config fwd\n")
    streams = re.findall(r"worker (\d): .* TX (\S+)", done.stdout)
    assert len(streams) == 10 and len(set(streams)) == len({queue for _, queue in streams}) == 4
    assert {worker for worker, _ in streams} == set("012")


def test_modes_that_edit_addresses(mlxk):
    frames = [bytes(ETHER / IP() / UDP() / bytes([i] * (20 + i))) for i in range(70)]
    assert forward(mlxk, frames) == frames
    assert forward(mlxk, frames, "--forward-mode=macswap") == \
        [frame[6:12] + frame[:6] + frame[12:] for frame in frames]
    assert forward(mlxk, frames, "--forward-mode=rxonly") == []
    sent = forward(mlxk, frames, "--forward-mode=mac", f"--eth-peer=0,{PEER}")
    assert {(Ether(frame).dst, Ether(frame).src[:8]) for frame in sent} == {(PEER, "02:70:63")}
    assert [frame[12:] for frame in sent] == [frame[12:] for frame in frames]


def test_txonly_sends_exactly_what_was_asked(mlxk):
    sent = forward(mlxk, [], "--forward-mode=txonly", "--txpkts=100", "--txonly-multi-flow",
                   f"--eth-peer=0,{PEER}", count=45)
    assert sent == [bytes(Ether(dst=PEER, src=Ether(sent[0]).src) /
                          IP(src=f"198.18.{i}.1", dst="198.18.0.2", id=0) /
                          UDP(sport=9, dport=9, chksum=0) / bytes(58)) for i in range(45)]


def checksummed(**wrong):
    """Frames of every kind that the csum mode knows, with these fields in each header."""
    def ip(**fields):
        return IP(src="10.0.0.1", dst="10.0.0.2", **fields, **wrong)

    ip6 = IPv6(src="2001:db8::1", dst="2001:db8::2")
    tcp, udp = TCP(options=[("MSS", 1000)], **wrong) / (b"odd" * 33), UDP(**wrong) / (b"u" * 40)
    return [
        ETHER / ip() / tcp,
        ETHER / Dot1Q(vlan=5) / ip(options=[IPOption_NOP()] * 4) / udp,
        ETHER / ip6 / tcp,
        ETHER / ip6 / udp,
        ETHER / ip() / UDP(chksum=0) / bytes(30),
        bytes(ETHER / ip() / TCP(**wrong)) + b"padded",
        ETHER / ip() / UDP(dport=4789, **wrong) / VXLAN() / ETHER / ip() / tcp,
        ETHER / ip6 / UDP(dport=6081, chksum=0) / GENEVE(proto=0x6558) / ETHER / ip() / udp,
        ETHER / ip() / GRE(key_present=1) / ip() / tcp,
    ]


def test_csum_mode_renews_checksums_in_software(mlxk):
    (mlxk.scratch / "setup").write_text("csum parse-tunnel on 0\ncsum mac-swap off 0\n")
    untouched = [bytes(ETHER / IP(flags="MF") / UDP(chksum=7) / bytes(24)),
                 bytes(ETHER / IP(len=1400, chksum=7) / TCP(chksum=7) / bytes(24)),
                 bytes(ETHER / IP(ihl=2, chksum=7) / TCP(chksum=7) / bytes(24)),
                 bytes(ETHER / IP() / TCP(dataofs=15, chksum=7)),
                 bytes(ETHER / IP() / TCP())[:20]]
    sent = forward(mlxk, checksummed(chksum=0x1234) + untouched, "--forward-mode=csum",
                   "--cmdline-file=setup")
    assert sent == list(map(bytes, checksummed())) + untouched


def test_icmpecho_answers_arp_and_ping_alone(mlxk):
    ping = IP(src="10.0.0.1", dst="10.0.0.2", ttl=3) / ICMP(id=5, seq=9) / b"odd bytes"
    ask = ARP(hwsrc=THEIRS, psrc="10.0.0.1", pdst="10.0.0.2")
    frames = [ETHER / IP() / UDP(), ETHER / ARP(hwsrc=THEIRS, psrc="0.0.0.0", pdst="10.0.0.1"),
              ETHER / IP() / ICMP(type="echo-reply"), ETHER / ask, ETHER / Dot1Q(vlan=3) / ping]
    process = mlxk.start(*command(mlxk, "-i", "-a", "--forward-mode=icmpecho",
                                  ports=capture_port(mlxk, frames)))
    process.wait_until(lambda: process.send("show fwd stats all\n") or
                       "RX-packets: 5" in process.stdout, "all frames")
    own = re.search(r"net_pcap, (\S+),", process.finish().stdout)[1]
    back = Ether(src=own, dst=THEIRS)
    assert read_capture(mlxk.scratch / "out.pcap") == [
        bytes(back / ARP(op=2, hwsrc=own, psrc="10.0.0.2", hwdst=THEIRS, pdst="10.0.0.1")),
        bytes(back / Dot1Q(vlan=3) / IP(src="10.0.0.2", dst="10.0.0.1") /
              ICMP(type="echo-reply", id=5, seq=9) / b"odd bytes")]


def test_interrupted_count_is_a_failure(mlxk):
    process = mlxk.start(*command(mlxk, "--exit-after=5", ports=capture_port(mlxk, [])))
    process.wait_until(lambda: "Forwarding started" in process.stdout, "the start")
    process.signal(signal.SIGINT)
    assert complaints(process.finish(status=1)) == ["stopped after 0 of 5 packets"]


def test_rings_and_pool_grow_between_runs(mlxk):
    done = mlxk.run(*command(mlxk, "-i", cores=2), input="""start
        stop
        port stop all
        port config all rxq 4
        port config all txq 4
        port start all
        set fwd macswap
        start
        show port xstats 1
        quit
        never read""")
    assert "mode macswap, 8 streams" in done.stdout and "rx_q3_packets" in done.stdout
    assert done.stdout.count("Pool: ") == 2 and done.stdout.count("Accumulated") == 2


def test_rss_commands(mlxk):
    done = mlxk.run(*command(mlxk, "-i", "--rxq=4", "--rxd=64"), input="""
        port config 0 rss reta (0,3),(65,2)
        show port 0 rss reta 128 (0x1,0x2)
        port config all rss udp
        show port 1 rss-hash""")
    assert re.findall(r"index=(\d+), queue=(\d)", done.stdout) == [("0", "3"), ("65", "2")]
    assert "RSS functions: ipv4-udp ipv6-udp ipv6-udp-ex\n" in done.stdout


def test_bad_commands_say_what_was_expected(mlxk):
    lines = {
        "shw": "bad word 'shw': expected start, stop,",
        "show port stats": "ends early: expected 0, 1 or all",
        "show port stats 2": "bad word '2': expected 0, 1 or all",
        "stop now": "expected <end of line>",
        "port config all rxq 2": "run 'port stop 0' first",
        "set burst 999": "from 1 to 512",
        "port config 0 rss reta (0,1)": "queues under 1",
        "port config 0 rss reta (0": "(INDEX,QUEUE)",
        "show port 0 rss reta 64 1": "masks are written as",
        "flow create 0 ingress pattern eth / vlan vid is 4096 / end": "expected <0 to 4095>",
        "flow create 0 ingress pattern ipv4 src prefix 33": "expected <0 to 32>",
        "flow create 0 ingress pattern ipv6 src is 1.2.3.4": "expected <IPv6 address>",
        "flow create 0 pattern end actions rss key abc / end": "bytes in hexadecimal",
        "flow create 0 pattern end actions drop / end": "port 0 refuses the rule",
        "flow create 0 pattern " + "eth / " * 40: "bad word 'eth': expected end",
        "flow destroy 0 rule 3": "has no rule 3",
        "x " * 3000: "at most 2048 words",
        "start\nset fwd mac": "'stop' it first",
    }
    found = complaints(mlxk.run(*command(mlxk, "-i"), input="\n".join(lines), status=1))
    assert len(found) == len(lines)
    for line, cause in zip(found, lines.values()):
        assert cause in line


SCRIPT = "# A comment\n\nset fwd rxonly  # another\n \t\nshow\u00a0config fwd\nset fwd nosuch\nhelp"


@pytest.mark.parametrize("encoding, line_end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"),
                                                ("utf-8", "\r")])
def test_cmdline_file_stops_at_the_line_that_it_names(mlxk, encoding, line_end):
    (mlxk.scratch / "cmds").write_bytes(SCRIPT.replace("\n", line_end).encode(encoding))
    done = mlxk.run(*command(mlxk, "--cmdline-file=cmds"), status=1)
    (line,) = complaints(done)
    assert line.startswith("cmds, line 6: bad word 'nosuch': expected io, mac,")
    assert "rxonly packet forwarding" in done.stdout and "list the commands" not in done.stdout


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_cmdline_file_that_is_not_utf8_is_refused_before_its_first_line(mlxk, encoding):
    (mlxk.scratch / "cmds").write_bytes("help\n# Größe\n".encode(encoding))
    done = mlxk.run(*command(mlxk, "--cmdline-file=cmds"), status=1)
    assert complaints(done) == ["cmds is not UTF-8 text: save it as UTF-8, or convert it with "
                                "iconv -f ENCODING -t UTF-8"]
    assert "list the commands" not in done.stdout


def test_prompt_completes_and_recalls(mlxk):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(command(mlxk, "-i"), stdin=theirs, stdout=theirs, stderr=theirs)
    screen = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 4096))
        return text in screen

    try:
        for keys, answer in [(b"", b"testpmd> "),
                             (b"sh\tpo\tsu\t1\n", b"Port 1: net_null1"),
                             (b"\x1b[A\x7f0\n", b"Port 0: net_null0"),
                             (b"set fwd m\t\t", b"macswap"),
                             (b"\x01\x0bflow cr\t0 in\tpa\tipv4 ds\t\t", b"prefix"),
                             (b"is ?", b"<IPv4 address>")]:
            screen.clear()
            os.write(ours, keys)
            wait_for(lambda: shows(answer), answer)
        os.write(ours, b"\x01\x0b\x04")
        wait_for(lambda: shows(b"never") or process.poll() is not None, "the exit")
        assert process.returncode == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
