# SPDX-License-Identifier: BSD-3-Clause
"""Link, MTU, statistics, virtual functions and secondary processes, under the stock driver."""

import re

import pytest
from harness import PORTS, SHOW_PROBES, eal
from releases import by_dpdk
from sim_session import MACS, Prompt, Stock, capture, frame, stock_command

INFO, STATS, XSTATS = "show port info 0", "show port stats 0", "show port xstats 0"
BROADCAST, STRANGER, FRIEND = "ff:ff:ff:ff:ff:ff", "02:00:00:00:00:55", "02:00:00:00:00:66"


def receiving(mlxk, frames, *settings):
    """A started port whose capture waits for plug()."""
    (mlxk.scratch / "in").write_bytes(capture(frames))
    options = [f"--set={each}" for each in ("link=unplugged", *settings)]
    stock = Stock(mlxk, "--forward-mode=rxonly", wires=["pcap:in=in"], options=options)
    stock.ask("start")
    return stock


def with_hugepages(*more):
    return [eal()[0], "--no-telemetry", SHOW_PROBES, "-a", PORTS[0], "-a", PORTS[1], *more]


def test_link_events(mlxk):
    stock = Stock(mlxk, wires=["loopback"], options=["--set", "link=down"])
    assert "Link status: up\nLink speed: 100 Gbps" in stock.ask(INFO)
    for change, state in (("down", "down\nLink speed: Unknown"), ("up", "up\nLink speed: 100")):
        before = stock.process.stdout.count("link state change event")
        stock.session.run("ip", "link", "set", "enp8s0f0", change)
        stock.process.wait_until(
            lambda: stock.process.stdout.count("link state change event") > before, "the event")
        assert f"Link status: {state}" in stock.ask(INFO)
    stock.ask("set link-down port 0")
    assert "state DOWN" in stock.session.run("ip", "link", "show", "enp8s0f0").stdout
    stock.quit()


def test_mtu_pause_and_firmware(mlxk):
    stock = Stock(mlxk, wires=["loopback"], options=["--model=cx5"])
    stock.ask("port config mtu 0 1900")
    assert "mtu 1900" in stock.session.run("ip", "link", "show", "enp8s0f0").stdout
    assert re.search(r"Firmware-version: 16\.", stock.ask(INFO))
    assert re.findall(r"x pause: (\w+)", stock.ask("show port 0 flow_ctrl")) == ["on", "on"]
    stock.ask("set flow_ctrl rx off 0")
    assert re.findall(r"x pause: (\w+)", stock.ask("show port 0 flow_ctrl")) == ["off", "on"]
    stock.quit()


def test_statistics_after_a_missing_counter(mlxk):
    frames = [frame(1)] * 3 + [frame(2, 100, to=BROADCAST)] * 2
    stock = receiving(mlxk, frames, "missing_counter=rx_vport_multicast_packets")
    stock.plug()
    stock.wait_for(STATS, "RX-packets", 5)
    expected = {"rx_unicast_packets": 3, "rx_unicast_bytes": 192, "rx_broadcast_packets": 2,
                "rx_broadcast_bytes": 200, "rx_phy_packets": 5, "rx_phy_bytes": 392 + 5 * 4}
    assert {name: stock.number(XSTATS, name) for name in expected} == expected
    shown = stock.session.run("ethtool", "-S", "enp8s0f0").stdout
    assert "rx_vport_broadcast_bytes: 200" in shown and "rx_vport_multicast_packets" not in shown
    stock.quit()


@pytest.mark.parametrize("trusted, received", [(0, 3), (1, 4)])
def test_virtual_function(mlxk, trusted, received):
    """testpmd asks for promiscuous mode, which only a trusted function gets."""
    frames = [frame(0, to=to) for to in (STRANGER, FRIEND, BROADCAST)] + [frame(0, 1000, MACS[0])]
    stock = receiving(mlxk, frames, "vf=1", f"trusted={trusted}")
    stock.ask(f"mac_addr add 0 {FRIEND}")
    assert FRIEND in stock.session.run("bridge", "fdb", "show", "dev", "enp8s0f0").stdout
    assert "PROMISC" in stock.session.run("ip", "link", "show", "enp8s0f0").stdout
    stock.plug()
    stock.process.wait_until(lambda: stock.number(STATS, "RX-bytes") > 1000, "the last frame")
    assert stock.number(STATS, "RX-packets") == received
    stock.quit()


def test_flow_counter(mlxk):
    stock = receiving(mlxk, [frame(0, to=STRANGER)] * 7 + [frame(0)])
    assert "created" in stock.ask(f"flow create 0 ingress pattern eth dst is {STRANGER} / end "
                                  "actions count / drop / end")
    stock.plug()
    stock.wait_for(STATS, "RX-packets", 1)
    stock.wait_for("flow query 0 0 count", "hits", 7)
    stock.quit()


@pytest.mark.parametrize("setting", ["blueflame=0", "net_admin=0"])
def test_traffic_does_without(mlxk, setting):
    stock = Stock(mlxk, "--forward-mode=rxonly", wires=["loopback"], options=["--set", setting])
    stock.ask("start tx_first")
    stock.wait_for(STATS, "RX-packets", 32)
    stock.quit()


def test_probe_needs_net_raw(mlxk):
    run = mlxk.sim(*stock_command(eal(PORTS[0])), options=["--set", "net_raw=0"], strict=False)
    assert "No probed ethernet devices" in run.stderr


def test_removal(mlxk):
    stock = Stock(mlxk, wires=["loopback"])
    stock.session.run("ip", "link", "delete", "enp8s0f0")
    stock.process.wait_until(lambda: "Port 0 is closed" in stock.process.stdout, "the close")
    assert stock.quit().stdout.count("device removal event") == 1


@pytest.mark.parametrize("mode", [[], ["--in-memory"], ["--legacy-mem", "-m", "128"]], ids=str)
def test_hugepages(mlxk, mode):
    stock = Stock(mlxk, "--forward-mode=rxonly", options=["--hugepages", "256"],
                  eal_args=with_hugepages(*mode))
    assert "hugepage_sz:2097152" in stock.ask(by_dpdk({"22.11": "dump_physmem",
                                                       "25.11": "dump physmem"}))
    stock.ask("start tx_first")
    stock.wait_for(STATS, "RX-packets", 32)
    stock.quit()


def test_hugepages_run_out(mlxk):
    run = mlxk.sim("dpdk-testpmd", *with_hugepages("-m", "64"), options=["--hugepages", "32"],
                   env={"RUNTIME_DIRECTORY": str(mlxk.scratch)}, status=1)
    assert "Cannot init memory" in run.stderr


def test_secondary_processes(mlxk):
    queues = ["--forward-mode=rxonly", "--rxq=2", "--txq=2", "--num-procs=2"]
    primary = Stock(mlxk, *queues, "--proc-id=0", options=["--hugepages", "256"],
                    eal_args=with_hugepages())
    secondary = Prompt(mlxk.start(*stock_command(with_hugepages("--proc-type=secondary"), *queues,
                                                 "--proc-id=1"), env=primary.session.env))
    primary.ask("start")
    secondary.ask("start tx_first")
    primary.wait_for(STATS, "RX-packets", 32)
    info = primary.session.run("dpdk-proc-info", "-a", PORTS[0], "-a", PORTS[1], "--", "--xstats")
    assert re.findall(r"tx_phy_packets: (\d+)", info.stdout) == ["32", "32"]
    secondary.quit()
    primary.quit()


def test_port_is_unplugged_and_probed_again(mlxk):
    stock = Stock(mlxk, "--forward-mode=rxonly", wires=["loopback"])
    for line in ("port stop 0", "port detach 0", f"port attach {PORTS[0]}", "port start 0",
                 "start tx_first"):
        stock.ask(line)
    stock.wait_for(STATS, "RX-packets", 32)
    assert stock.quit().stderr.count("Probe PCI driver") == 2


def test_interrupts_clock_and_memory_events(mlxk):
    flags = mlxk.run("pkg-config", "--cflags", "--libs", "libdpdk").stdout.split()
    mlxk.run("cc", "-DALLOW_EXPERIMENTAL_API", mlxk.source / "test/model/stock_events.c", *flags)
    mlxk.sim("./a.out", eal(cores=1)[0], "--no-telemetry", "-a", PORTS[0],
             options=["--hugepages", "64", "--wire", "loopback"],
             env={"RUNTIME_DIRECTORY": str(mlxk.scratch)})
