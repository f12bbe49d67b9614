# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's examples, built from Debian's copy by their own makefiles, forward on our ports."""

import contextlib
import shutil
import signal
import socket
from pathlib import Path

import pytest
from harness import PORTS, SOURCE, TIMEOUT_S, eal
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

EXAMPLES = SOURCE / ".deps/programs/usr/share/dpdk/examples"
QUEUES = "--config=(0,0,0),(1,0,0)"
# An address that the example's own routes lead to each port.
L3FWD_HOSTS = "198.18.0.9", "198.18.1.9"
POWER_HOSTS = "1.1.1.9", "2.1.1.9"


def build_example(mlxk, name, target="shared", env=None):
    assert EXAMPLES.is_dir(), "DPDK's examples are missing: run buildtools/setup"
    for folder in name, "common":
        shutil.copytree(EXAMPLES / folder, mlxk.scratch / folder)
    # This follows the makefile's -O3, which would take most of the test's time.
    mlxk.run("make", "-C", name, target, "LDFLAGS=-Og", timeout=600, env=env)
    return mlxk.scratch / name / "build" / name


@contextlib.contextmanager
def forwarding(mlxk, program, *arguments, driver="mlxk_pci"):
    """Runs a command, and gives it with the far ends of its two wires."""
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
                     for _ in PORTS]
        with contextlib.chdir(mlxk.scratch):
            for port, listener in enumerate(listeners):
                Path(f"wire{port}").unlink(missing_ok=True)
                listener.bind(f"wire{port}")
                listener.listen()
        run = mlxk.start_sim(*program, *eal(*PORTS, cores=1, memory_mb=512),
                             "--log-level=pmd.*mlxk:info", "--", "-p", "3", "-P", *arguments,
                             options=["--wire", "socket:wire0", "--wire", "socket:wire1"])
        run.wait_until(lambda: "entering main" in run.output, "its loop")
        wires = [stack.enter_context(listener.accept()[0]) for listener in listeners]
        for wire in wires:
            wire.settimeout(TIMEOUT_S)
        yield run, wires
        run.signal(signal.SIGINT)
        assert run.finish().output.count(driver) >= len(PORTS)


def exchange(wires, hosts, count):
    """Sends that many frames into each port, and expects them whole, in order, from the other."""
    for near, far in (0, 1), (1, 0):
        datagrams = [IP(src=hosts[near], dst=hosts[far]) / UDP(sport=1024 + number, dport=9) /
                     (bytes([number]) * (32 + 13 * number)) for number in range(count)]
        for datagram in datagrams:
            wires[near].send(bytes(Ether(src="02:00:00:00:01:00", dst="02:00:00:00:01:01") /
                                   datagram))
        for datagram in datagrams:
            frame = Ether(wires[far].recv(2048))
            # Each example addresses a port's next hop by the port's number.
            assert frame.dst == f"02:00:00:00:00:0{far}"
            assert bytes(frame[UDP]) == bytes(datagram)[20:]


@pytest.mark.parametrize("name, arguments", [("l2fwd", ["-q", "2", "-T", "0"]),
                                             ("l3fwd", [QUEUES])], ids=["l2fwd", "l3fwd"])
def test_forwards_both_ways(mlxk, name, arguments):
    program = build_example(mlxk, name), *mlxk.load_drivers()
    with forwarding(mlxk, program, *arguments) as (_, wires):
        exchange(wires, L3FWD_HOSTS, 100)


def test_a_static_l3fwd_forwards_with_our_glue_and_without(mlxk, installed):
    program = [build_example(mlxk, "l3fwd", "static", installed.static_env(mlxk.env))]
    with forwarding(mlxk, program, QUEUES) as (run, wires):
        exchange(wires, L3FWD_HOSTS, 100)
    assert "mlx5_pci" not in run.output

    installed.glue.unlink()
    with forwarding(mlxk, program, QUEUES, driver="mlx5_pci") as (run, wires):
        exchange(wires, L3FWD_HOSTS, 100)
    assert run.output.count(f"{installed.glue.name} is missing") == len(PORTS)


def test_l3fwd_power_forwards_and_is_woken_by_interrupts(mlxk):
    program = build_example(mlxk, "l3fwd-power"), *mlxk.load_drivers()
    with forwarding(mlxk, program, QUEUES, "--interrupt-only") as (run, wires):
        def both_ports_woke_it():
            exchange(wires, POWER_HOSTS, 1)
            return all(f"rx interrupt on port {port}" in run.output for port in (0, 1))

        exchange(wires, POWER_HOSTS, 100)
        run.wait_until(both_ports_woke_it, "an interrupt from each port")
