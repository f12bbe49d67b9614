# SPDX-License-Identifier: BSD-3-Clause
"""Every wire, with DPDK's own testpmd and mlx5 driver on the port."""

import os
import random
import shlex
import signal

import pytest
from harness import PORTS, eal
from sim_session import Prompt, Session, Stock, capture, frame, frames_in, stock_command

STATS = "show port stats {}"


def forward(mlxk, source, expected):
    out = mlxk.scratch / "out.pcap"
    stock = Stock(mlxk, "--port-topology=loop", wires=[f"pcap:in={source},out={out}"])
    stock.ask("start")
    stock.wait_for(STATS.format(0), "TX-packets", len(expected))
    stock.process.wait_until(lambda: len(frames_in(out)) == len(expected), "the output")
    stock.quit()
    assert frames_in(out) == [data.ljust(60, b"\0") for data in expected]


def test_generated_capture(mlxk, tmp_path):
    """Big-endian, and several times what the wire's rings and the port's queues hold."""
    sizes = random.Random(1)
    frames = [frame(number, sizes.randint(18, 1514)) for number in range(10000)]
    (tmp_path / "in.pcap").write_bytes(capture(frames, order=">"))
    forward(mlxk, tmp_path / "in.pcap", frames)


def test_real_captures(mlxk, captures):
    from scapy.utils import RawPcapReader

    paths = [path for path in sorted(captures.glob("*.pcap*"))
             if getattr(RawPcapReader(str(path)), "linktype", 1) == 1]
    assert paths
    for path in paths:
        forward(mlxk, path, [data for data, _ in RawPcapReader(str(path))])


def test_sent_frames_outlive_a_crash(mlxk, tmp_path):
    stock = Stock(mlxk, "--forward-mode=rxonly", wires=["pcap:out=out"])
    stock.ask("start tx_first")
    stock.wait_for("show port xstats 0", "tx_phy_packets", 32)
    os.kill(stock.session.pid, signal.SIGKILL)
    stock.process.finish(-signal.SIGKILL)
    assert len(frames_in(tmp_path / "out")) == 32


def test_silent_port_empties_its_output_unless_the_command_fails(mlxk, tmp_path):
    (tmp_path / "out").write_text("precious")
    mlxk.sim("dpdk-testpmd", *eal(PORTS[0]), "--", "--rxq=9999", status=1,
             options=["--wire", "pcap:out=out"])
    assert (tmp_path / "out").read_text() == "precious"
    Stock(mlxk, wires=["pcap:out=out"]).quit()
    assert (tmp_path / "out").stat().st_size == 24


def test_full_disk_fails_the_run(mlxk):
    stock = Stock(mlxk, "--forward-mode=rxonly", wires=["pcap:out=/dev/full"])
    stock.ask("start tx_first")
    stock.wait_for("show port xstats 0", "tx_phy_packets", 32)
    assert stock.quit(status=1).stderr.count("No space left") == 1


@pytest.mark.parametrize("wires", [["loopback"], ["cable", "cable"]])
def test_frames_circulate(mlxk, wires):
    stock = Stock(mlxk, wires=wires)
    stock.ask("start tx_first")
    for port in range(len(wires)):
        stock.process.wait_until(lambda: stock.number(STATS.format(port), "RX-packets") > 20000,
                                 "traffic")
    stock.quit()


def exchange(first, second):
    for sender, receiver in ((first, second), (second, first)):
        receiver.ask("start")
        sender.ask("start tx_first 2")
        receiver.wait_for(STATS.format(0), "RX-packets", 64)
        for each in (sender, receiver):
            each.ask("stop")
            each.ask("clear port stats all")


def test_cable_between_processes(mlxk):
    session = Session(mlxk, "cat")
    ends = [Prompt(mlxk.start(*stock_command(eal(port), "--forward-mode=rxonly"),
                              env=session.env)) for port in PORTS]
    exchange(*ends)
    # Others may ask about a port that a process runs, but cannot run it too.
    assert "PORT_ACTIVE" in session.run("ibv_devinfo", "-d", "mlx5_0").stdout
    for end in ends:
        end.quit()
    session.process.finish()


def test_port_has_one_owner_until_it_dies(mlxk):
    session = Session(mlxk, "cat", strict=False)

    def start():
        return Prompt(mlxk.start(*stock_command(eal(PORTS[0])), env=session.env))

    owner = start()
    assert "No probed ethernet devices" in start().quit().stderr
    owner.process.signal(signal.SIGKILL)
    owner.process.finish(-signal.SIGKILL)
    assert "Port 0: 02:" in start().quit().stdout
    session.process.finish()


def test_socket_joins_two_runs_and_survives_either(mlxk, tmp_path):
    def start():
        return Stock(mlxk, "--forward-mode=rxonly", wires=["socket:wire"])

    stays = start()
    for _ in range(2):
        comes = start()
        exchange(stays, comes)
        stays.quit()
        stays = comes
    stays.quit()
    assert not (tmp_path / "wire").exists()


def test_linux_pings_through_two_taps(mlxk, tap_devices):
    """All of it lives in namespaces of the test's own."""
    testpmd = shlex.join(["dpdk-testpmd", *eal(*PORTS), "--", "--total-num-mbufs=4096",
                          "--no-mlockall", "--stats-period=60"])
    script = f"""
        unshare -n sleep 600 & far=$!
        {testpmd} >/dev/null & pmd=$!
        trap 'kill $far $pmd; wait' EXIT
        while [ "$(readlink /proc/$far/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep .1; done
        ip link set right netns $far
        nsenter -t $far -n sh -ec 'ip address add 192.0.2.2/24 dev right; ip link set right up'
        ip address add 192.0.2.1/24 dev left
        ip link set left up
        until ping -c 1 -W 1 192.0.2.2; do kill -0 $pmd; done
        ping -c 20 -A -W 60 -s 4000 192.0.2.2"""
    run = mlxk.run("unshare", "-Urn", mlxk.launcher, "--strict", "--wire", "tap:left", "--wire",
                   "tap:right", "sh", "-ec", script, env={"RUNTIME_DIRECTORY": str(mlxk.scratch)})
    assert "20 packets transmitted, 20 received" in run.stdout
