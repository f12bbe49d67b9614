# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own tools as secondary processes on our ports, and telemetry."""

import json
import re
import shutil
import signal
import socket

import pytest
from app_support import capture_with_dumpcap
from control_support import CPUS, OURS, STOCK, DpdkTestpmd, shared_eal
from harness import PORTS, eal
from releases import DPDK, by_dpdk
from sim_session import Prompt, Session, stock_command

STATS = "show port stats 0"
QUEUES = ["--forward-mode=rxonly", "--rxq=2", "--txq=2", "--num-procs=2", "--rxd=256"]
HUGEPAGES = ["--hugepages", "256"]


def start_primary(mlxk, *args, devices=PORTS):
    return DpdkTestpmd(mlxk, *args, options=HUGEPAGES, eal_args=shared_eal(mlxk, devices=devices))


def exchange_a_burst(primary):
    primary.ask("start tx_first")
    for port in (0, 1):
        primary.wait_for(f"show port stats {port}", "RX-packets", 32)


def test_proc_info(mlxk):
    # The secondary finds the port although its address is spelled another way here.
    primary = start_primary(mlxk, "--forward-mode=rxonly", devices=["08:00.0", PORTS[1]])
    exchange_a_burst(primary)

    def info(*args):
        return primary.session.run("dpdk-proc-info", *mlxk.load_drivers(), "--", *args).stdout

    assert re.findall(r"(?m)^  RX-packets: (\d+)", info("--stats")) == ["32"] * 2
    assert re.findall(r"tx_unicast_packets: (\d+)", info("--xstats")) == ["32"] * 2
    shown = info("--show-port", "--firmware-version")
    for text in ("driver mlxk_pci", "Link up at 100 Gbps", "flow control mode full", "22.36.1010"):
        assert shown.count(text) == 2, shown
    info("--stats-reset")
    assert primary.number(STATS, "RX-packets") == 0
    assert "mlxk:" not in primary.quit().stderr


def test_dumpcap(mlxk):
    primary = start_primary(mlxk, "--forward-mode=io")
    env = dict(primary.session.env)
    # It has no -d. And it must number the mempool drivers as its primary does, which links some.
    linked = mlxk.run("ldd", shutil.which("dpdk-testpmd")).stdout
    env["LD_PRELOAD"] = ":".join([env["LD_PRELOAD"], str(mlxk.pmddir / "libmlxk_net.so"),
                                  *re.findall(r"=> (\S+/librte_mempool_\S+)", linked)])
    primary.ask("start tx_first")
    frames = capture_with_dumpcap(mlxk, env, lambda: primary.ask("stop"))
    assert {(len(f), f[12:14]) for f in frames} == {(64, b"\x08\x00")}
    primary.quit()


def test_two_testpmds_share_the_queues_and_exit_together(mlxk):
    primary = start_primary(mlxk, *QUEUES, "--proc-id=0")
    eal_args = shared_eal(mlxk, "--proc-type=secondary", "--no-telemetry", lcores="(2,3)")
    secondary = Prompt(mlxk.start(*stock_command(eal_args, *QUEUES, "--proc-id=1"),
                                  env=primary.session.env))
    primary.ask("start")
    secondary.ask("start tx_first")
    for process in (primary, secondary):
        process.wait_for(STATS, "RX-packets", 32)
        process.wait_for("show port xstats 1", "tx_q1_packets", 32)
    assert "mlxk:" not in primary.quit().stderr
    # The later testpmd tells its secondaries to quit, before it closes the ports.
    end = by_dpdk({"22.11": "Port 1 is closed", "24.11": "Bye..."})
    secondary.process.wait_until(lambda: end in secondary.process.stdout, "its end")


@pytest.mark.parametrize("ending, status, port", [(signal.SIGINT, 0, "closed already"),
                                                  (signal.SIGKILL, -signal.SIGKILL, "still open")])
def test_the_primary_exits_first(mlxk, ending, status, port):
    run = Session(mlxk, "cat", options=HUGEPAGES)  # It outlasts both.
    primary = mlxk.start(mlxk.testpmd, eal()[0], "--no-telemetry", "--", "--forward-mode=rxonly",
                         "--tx-first", env=run.env)
    primary.wait_until(lambda: "Ctrl-C" in primary.stdout, "its start")
    secondary = mlxk.start(mlxk.unit, "--proc-type=secondary", f"--lcores=2@{CPUS}",
                           "--no-telemetry", "--", "secondary_survivor", env=run.env)
    secondary.wait_until(lambda: "same counts" in secondary.stderr, "its statistics")
    primary.signal(ending)
    assert "mlxk:" not in primary.finish(status).stderr
    assert f"the port is {port}" in secondary.finish().stderr
    run.process.finish()


@pytest.mark.parametrize("drivers", [[OURS, STOCK], [STOCK, STOCK]], ids="-".join)
def test_a_secondary_leaves_the_stock_drivers_ports_to_it(mlxk, drivers):
    mlxk.env["MLXK_SKIP"] = ",".join(p for p, driver in zip(PORTS, drivers) if driver == STOCK)
    primary = DpdkTestpmd(mlxk, driver=drivers[0], options=HUGEPAGES, eal_args=shared_eal(mlxk))
    del mlxk.env["MLXK_SKIP"]
    command = "dpdk-proc-info", *mlxk.load_drivers(), "--"
    if DPDK < (25, 11):
        shown = primary.session.run(*command, "--show-port")
        assert re.findall(r"driver (\w+) device", shown.stdout) == drivers
    else:
        # There --show-port calls an rx_queue_count that the stock driver's secondary leaves NULL.
        # Only that driver has counters of packet pacing.
        _, *ports = primary.session.run(*command, "--xstats").stdout.split("statistics for port")
        assert [STOCK if "tx_pp_" in port else OURS for port in ports] == drivers
    primary.quit()


def test_a_secondary_without_our_driver_does_no_harm(mlxk):
    primary = start_primary(mlxk, "--forward-mode=rxonly")
    assert "No Ethernet ports" in primary.session.run("dpdk-proc-info", status=1).output
    exchange_a_burst(primary)
    primary.quit()


def test_telemetry(mlxk, monkeypatch):
    primary = start_primary(mlxk, "--forward-mode=rxonly")
    exchange_a_burst(primary)
    monkeypatch.chdir(primary.session.folder)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as channel:
        channel.connect("dpdk/rte/dpdk_telemetry.v2")
        room = json.loads(channel.recv(1024))["max_output_len"]

        def ask(command):
            channel.send(f"/ethdev/{command},1".encode())
            return json.loads(channel.recv(room))[f"/ethdev/{command}"]

        assert ask("stats")["ipackets"] == ask("xstats")["tx_q0_packets"] == 32
        # Since 25.11 only the extended statistics have each queue's.
        assert ask("stats").get("q_opackets", [None])[0] == by_dpdk({"22.11": 32, "25.11": None})
        assert ask("xstats")["rx_unicast_bytes"] == 32 * 64
        assert ask("link_status") == {"status": "UP", "speed": 100000, "duplex": "full-duplex"}
        assert ask("info")["mac_addr"] == "02:00:00:00:08:01"
        assert "mlxk-sim" in ask("module_eeprom")["Vendor name"]
    primary.quit()
