# SPDX-License-Identifier: BSD-3-Clause
"""Sends frames through rules of DPDK's stock mlx5 driver, and collects what testpmd forwards."""

import re

from adapter_script import ether
from app_support import write_capture
from harness import PORTS, eal
from sim_session import Stock, frames_in

LAST = bytes(ether() / b"the last frame".ljust(46, b"."))


def rule(attributes, pattern, actions):
    return f"flow create 0 {attributes} pattern {pattern} / end actions {actions} / end"


def forwarded(mlxk, commands, frames, *options, before_start=()):
    """One queue takes all frames, so they keep their order."""
    write_capture(mlxk.scratch / "in.pcap", [*frames, LAST])
    lines = [*before_start, "port start 0", *commands, ""]
    (mlxk.scratch / "commands").write_text("\n".join(lines))
    stock = Stock(mlxk, "--disable-device-start", "--cmdline-file=commands",
                  wires=["pcap:in=in.pcap,out=out.pcap"], eal_args=eal(f"{PORTS[0]},l3_vxlan_en=1"),
                  options=["--set", "link=unplugged", *options])
    refusals = re.findall(".*(?:Bad arguments|Caught .*error).*", stock.process.output)
    assert not refusals, sorted(set(refusals))
    rules = sum(line.startswith("flow create") for line in commands)
    assert stock.process.stdout.count(" created\n") == rules, str(stock.process)
    stock.ask("start")
    stock.plug()
    stock.process.wait_until(lambda: LAST in frames_in(mlxk.scratch / "out.pcap"), "the last frame")
    return stock, frames_in(mlxk.scratch / "out.pcap")[:-1]
