# SPDX-License-Identifier: BSD-3-Clause
"""Command lines written for the stock driver, with its default pool, work once -d is added."""

import pytest
from app_support import totals
from harness import PORTS, eal
from sim_session import Prompt, Session

MPRQ = ",mprq_en=1,rxqs_min_mprq=1"
TUNED = MPRQ + ",mprq_log_stride_num=9,txq_inline_mpw=128,rxq_pkt_pad_en=1"

# Each port's device arguments, and testpmd's options.
LINES = {
    "defaults": ("", "", []),
    "tuned": (TUNED, TUNED, ["--burst=64", "--txd=2048", "--rxd=2048", "--mbcache=512", "--rxq=2",
                             "--txq=2", "--rss-udp", "--txpkts=700"]),
    "mprq-on-one-port": (MPRQ, "", ["--txpkts=1000"]),
}


@pytest.mark.parametrize("line", LINES)
def test_packets_go_round_with_no_loss(mlxk, line):
    first, second, options = LINES[line]
    arguments = [*mlxk.load_drivers(), *eal(PORTS[0] + first, PORTS[1] + second, memory_mb=900)]
    session = Session(mlxk, "stdbuf", "-o0", "dpdk-testpmd", *arguments, "--", "-i",
                      "--no-mlockall", *options)
    prompt = Prompt(session.process)
    assert prompt.ask("show port summary all").count("mlxk_pci") == 2
    prompt.ask("start tx_first")
    session.process.wait_until(lambda: prompt.number("show port stats 0", "RX-packets") > 5000,
                               "many laps of the rings")
    counts = totals(prompt.ask("stop"))
    prompt.quit()
    assert counts["RX-dropped"] == counts["TX-dropped"] == 0
