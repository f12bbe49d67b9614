# SPDX-License-Identifier: BSD-3-Clause
"""Sends frames through rules that dpdk-testpmd makes, and collects what it forwards."""

import re

from adapter_script import ether
from app_support import write_capture
from harness import PORTS, eal
from sim_session import INTERFACES, PROMPT, Prompt, Session, frames_in, stock_command

OURS, STOCK = "mlxk_pci", "mlx5_pci"
LAST = bytes(ether() / b"the last frame".ljust(46, b"."))


def rule(attributes, pattern, actions):
    return f"flow create 0 {attributes} pattern {pattern} / end actions {actions} / end"


def prepared(mlxk, commands, frames, *options, driver=STOCK, arguments="", before_start=(),
             testpmd_options=()):
    """Forwards, with the frames still behind an unplugged cable."""
    write_capture(mlxk.scratch / "in.pcap", frames)
    (mlxk.scratch / "out.pcap").unlink(missing_ok=True)
    lines = [*before_start, "port start 0", *commands, ""]
    (mlxk.scratch / "commands").write_text("\n".join(lines))
    load = mlxk.load_drivers() if driver == OURS else []
    command = stock_command([*load, *eal(f"{PORTS[0]},l3_vxlan_en=1{arguments}")],
                            "--disable-device-start", "--cmdline-file=commands", *testpmd_options)
    session = Session(mlxk, *command, options=["--wire", "pcap:in=in.pcap,out=out.pcap",
                                               "--set", "link=unplugged", *options])
    # Later releases show a prompt for each line of the file, so wait for an answer after them.
    session.process.send("show port summary 0\n")
    summary = session.process.wait_until(
        lambda: re.search(rf" (mlx._pci) (?s:.*){PROMPT}", session.process.stdout), "the summary")
    assert summary[1] == driver
    prompt = Prompt(session.process)
    prompt.plug = lambda: session.run("ip", "link", "set", INTERFACES[0], "carrier", "on")
    refusals = re.findall(".*(?:Bad arguments|Caught .*error).*", prompt.process.output)
    assert not refusals, sorted(set(refusals))
    rules = sum(line.startswith("flow create") for line in commands)
    assert len(re.findall(r"Flow rule #\d+ created", prompt.process.stdout)) == rules, \
        str(prompt.process)
    prompt.ask("start")
    return prompt


def forwarded(mlxk, commands, frames, *options, **how):
    """One queue takes all frames, so they keep their order."""
    prompt = prepared(mlxk, commands, [*frames, LAST], *options, **how)
    prompt.plug()
    prompt.process.wait_until(lambda: LAST in frames_in(mlxk.scratch / "out.pcap"),
                              "the last frame")
    return prompt, frames_in(mlxk.scratch / "out.pcap")[:-1]
