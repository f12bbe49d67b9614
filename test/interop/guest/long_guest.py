# SPDX-License-Identifier: BSD-3-Clause
"""The tests of a guest that take too long for CI. buildtools/check-guest runs them."""

import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from app_support import read_capture, totals, write_capture
from eswitch_support import some
from guest import GUEST, PATIENCE_S, POOL, Guest, Testpmd, quoted
from harness import PORTS, VIOLATION, wait_for

BOTH = ["-a", PORTS[0], "-a", PORTS[1]]
NOBODY = 65534


@pytest.fixture(scope="module")
def guest(build, tmp_path_factory):
    """A BlueField-2 has every class. buildtools/check writes to the build folder."""
    machine = Guest(build, tmp_path_factory.mktemp("guest"), "--model", "bf2", "--hugepages", "256",
                    folder=build)
    yield machine
    machine.shut_down()


def forwarder(guest):
    return quoted(guest.tree.testpmd, "-l", "0", "--no-huge", "-m", "64", "--no-shconf",
                  "--no-telemetry", *BOTH, "--", *POOL, "--tx-first", "--exit-after=1000")


def test_a_secondary_sends_and_receives(guest):
    def start(name, number, *eal):
        return Testpmd(guest, name, "dpdk-testpmd", *guest.drivers, f"--lcores={eal[0]}@(0,1)",
                       *eal[1:], *BOTH, "--", "-i", "--forward-mode=rxonly", "--rxq=2", "--txq=2",
                       "--num-procs=2", f"--proc-id={number}", "--disable-rss", *POOL)

    if guest.tree.env.get("LD_LIBRARY_PATH"):
        guest.sh(f"export LD_LIBRARY_PATH={quoted(guest.tree.env['LD_LIBRARY_PATH'])}")
    primary = start("primary", 0, "(0,1)")
    assert "mlxk_pci" in primary.ask(
        "show port summary 0",
        "flow create 1 ingress pattern eth / end actions queue index 1 / end")
    secondary = start("secondary", 1, "(2,3)", "--proc-type=secondary")
    secondary.ask("start tx_first")
    wait_for(lambda: secondary.received(1) == 32, "the secondary's frames", PATIENCE_S)
    assert re.search(r"rx_q1_packets: 32\n", primary.ask("show port xstats 1"))
    secondary.ask("stop")
    secondary.quit()
    assert "mlxk:" not in primary.quit()


def test_a_user_needs_only_cap_net_raw(guest):
    user = os.stat(guest.tree.build).st_uid or NOBODY

    def forward(capabilities, status):
        return guest.sh(f"(ulimit -l unlimited; cd /tmp; unset XDG_RUNTIME_DIR; "
                        f"setpriv --reuid {user} --regid {user} --clear-groups "
                        f"--inh-caps {capabilities} --ambient-caps {capabilities} "
                        f"{forwarder(guest)})", status)

    assert totals(forward("-all,+net_raw", 0))["TX-packets"] >= 1000
    assert "CAP_NET_RAW" in forward("-all", 1)


def test_multicast_is_hashed_on_its_ports_whatever_filters_came_before(guest):
    """In Linux's multicast table the order of masks decides, and freed places are used again."""
    def by_queue():
        shown = ours.ask("show port xstats 0")
        return [int(re.search(rf"rx_q{queue}_packets: (\d+)", shown)[1]) for queue in range(2)]

    ours = Testpmd(guest, "ours", "dpdk-testpmd", *guest.drivers, "-l", "0-1", "-a", PORTS[0], "--",
                   "-i", "--forward-mode=rxonly", "--rxq=2", "--txq=2", "--rss-udp", *POOL)
    ours.ask("set promisc 0 off", "start")
    groups = ["01:00:5e:00:00:07", "01:00:5e:00:00:08", "33:33:00:00:00:01", "ff:ff:ff:ff:ff:ff"]
    ours.ask(*(f"mcast_addr add 0 {group}" for group in groups[:2]))
    for mode in "on", "off", "on", "off":
        ours.ask(f"set allmulti 0 {mode}")
        for group in groups:
            ours.ask("clear port xstats 0")
            guest.send("enp8s0f1", some(9, 32, to=bytes.fromhex(group.replace(":", ""))))
            wait_for(lambda: sum(by_queue()) == 32, "the frames", PATIENCE_S)
            assert all(by_queue()), (mode, group)
    ours.quit()


def test_a_killed_program_leaves_the_port_to_the_kernel(guest):
    ours = Testpmd(guest, "ours", guest.tree.testpmd, "-l", "0", *BOTH, "--", "-i", *POOL)
    ours.ask("start tx_first")
    ours.kill()
    count = "cat /sys/class/net/enp8s0f0/statistics/rx_packets"
    before = int(guest.sh(count))
    guest.sh("ip address add 10.0.0.2/24 dev enp8s0f1; ping -c 1 -W 1 10.0.0.9; "
             "ip address flush enp8s0f1")
    guest.wait_for(f"(($({count}) > {before}))")


def test_a_function_is_removed_under_load_and_comes_back(guest):
    ours = Testpmd(guest, "ours", guest.tree.testpmd, "-l", "0", *BOTH, "--", "-i", *POOL)
    ours.ask("start tx_first")
    wait_for(lambda: ours.received() > 1000, "traffic", PATIENCE_S)
    guest.sh(f"echo 1 >/sys/bus/pci/devices/{PORTS[0]}/remove")
    wait_for(lambda: ours.ask() and re.search(rf"{PORTS[0]}: .*removed", ours.output),
             "the driver's message", PATIENCE_S)
    assert "Link down" in ours.ask("show port summary 0")
    ours.quit()
    guest.sh("echo 1 >/sys/bus/pci/rescan")
    guest.wait_for("ip link show enp8s0f0 | grep 'state UP'")
    assert totals(guest.sh(forwarder(guest)))["TX-packets"] >= 1000


def test_check_passes_as_on_a_card(guest):
    output = guest.sh(quoted(guest.tree.source / "buildtools/check", "--pci", *PORTS, "--report",
                             "/tmp/report") + " || ! cat /tmp/report", timeout=6 * PATIENCE_S)
    assert re.search(r"(?m)^\d+ passed, 0 failed(, \d+ skipped)?$", output), output
    for suite in "cryptodev_mlx5", "dmadev", "compressdev", "offload_queue", "offload_accel":
        assert re.search(rf"(?m)^passed .*{suite}_autotest", output), output
    assert len(re.findall(r"(?m)^passed .*an_interrupt_wakes_the_receiver", output)) == 2
    assert "NOT a card" in guest.sh("cat /tmp/report")


def start(mlxk, script, *options):
    return mlxk.start_sim("bash", "-c", script, options=[GUEST, "--wire", "loopback", *options])


def processes_in(folder):
    def works_there(process):
        try:
            return (process / "cwd").readlink() == folder
        except OSError:
            return False

    return list(filter(works_there, Path("/proc").glob("[0-9]*")))


def test_input_output_files_and_status_pass_under_strict(mlxk):
    text = random.Random(1).randbytes(100000).hex()
    process = start(mlxk, "tee copy; echo error >&2; sleep 1000 & exit 42", "--trace", "trace")
    process.send(text)
    process.finish(42, PATIENCE_S)
    assert (process.stdout, process.stderr) == (text, "error\n")
    assert (mlxk.scratch / "copy").read_text() == text
    assert "op=ENABLE_HCA" in (mlxk.scratch / "trace").read_text()
    assert not processes_in(mlxk.scratch)


def test_tmpdir_exists_in_a_file_system_that_the_guest_replaces(mlxk):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        done = mlxk.sim("mktemp", options=[GUEST], env={"TMPDIR": folder}, timeout=PATIENCE_S)
        assert done.stdout.startswith(folder) and not os.listdir(folder)


def test_an_ordinary_user_forwards_with_an_installed_tree(mlxk, staged_prefix):
    user = [] if os.geteuid() else ["setpriv", "--reuid", NOBODY, "--regid", NOBODY,
                                    "--clear-groups"]
    frames = some(9, 100)
    # pytest's folders are closed to other users.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        programs = shutil.copytree(staged_prefix, folder / "prefix", symlinks=True) / "bin"
        write_capture(folder / "in.pcap", frames)
        mlxk.run(*user, programs / "mlxk-sim", GUEST, "--hugepages", "128", "--wire",
                 "pcap:in=in.pcap,out=out.pcap", "--", programs / "mlxk-testpmd", "-l", "0", "--",
                 *POOL, f"--exit-after={len(frames)}", cwd=folder, timeout=PATIENCE_S)
        assert read_capture(folder / "out.pcap") == frames


def test_signals_pass_both_ways(mlxk):
    process = start(mlxk, "trap 'kill -TERM $$' USR1; echo ready; while sleep 0.1; do :; done")
    process.wait_until(lambda: process.stdout, "its start", PATIENCE_S)
    process.signal(signal.SIGUSR1)
    process.finish(-signal.SIGTERM, PATIENCE_S)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_during_the_boot_leaves_nothing_running(mlxk, number):
    process = start(mlxk, "true")
    process.wait_until(lambda: len(processes_in(mlxk.scratch)) == 3, "QEMU")
    process.signal(number)
    process.finish(-number)
    wait_for(lambda: not processes_in(mlxk.scratch), "the end of QEMU")


@pytest.mark.parametrize("script, text", [
    ("echo c >/proc/sysrq-trigger", "Kernel panic"),
    ("echo 512 >/proc/sys/kernel/tainted", "the guest's kernel has warned"),
    ("echo freeze >/sys/power/state", "has not answered"),
], ids=["panic", "warning", "hang"])
def test_a_kernel_in_trouble_is_a_violation(mlxk, script, text):
    process = start(mlxk, script, "--guest-timeout", "90").finish(VIOLATION, PATIENCE_S)
    assert text in process.stderr and "mlx5_core" in process.stderr
    assert not processes_in(mlxk.scratch)


@pytest.mark.parametrize("event, outcome", [
    ("fatal", "dmesg | grep -q 'health recovery succeeded' && "
              "ip link show enp8s0f0 | grep -q 'state UP'"),
    ("remove", f"[ ! -e /sys/bus/pci/devices/{PORTS[0]} ]"),
], ids=["fatal", "remove"])
def test_an_event_follows_commands_first_frame_and_linux_survives_it(mlxk, event, outcome):
    script = f"""
        ip address add 10.0.0.1/24 dev enp8s0f0
        ip neighbour add 10.0.0.2 lladdr 02:00:00:00:00:02 dev enp8s0f0 || exit
        echo >/dev/udp/10.0.0.2/9
        until {outcome}; do sleep 1; done"""
    start(mlxk, script, "--fault", f"{event}@tx=1").finish(0, PATIENCE_S)


def test_the_comparison_makes_every_call_of_the_glue(build):
    def calls(path):
        symbols = subprocess.check_output(["nm", "-Du", path], text=True)
        return set(re.findall(r"\b_*((?:ibv|mlx5dv)_\w+)", symbols))

    # These stay within rdma-core.
    local = (r"ibv_(fork_init|is_fork_initialized|free_device_list)|mlx5dv_set_context_attr"
             r"|mlx5dv_dr_domain_(set|allow)\w+")
    glue, = {path.resolve() for path in build.glob("glue/libmlxk_glue_mlx5.so.*") if path.is_file()}
    missing = calls(glue) - calls(build / "test/model/sim-answers")
    assert not [name for name in missing if not re.fullmatch(local, name)]
