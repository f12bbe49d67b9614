# SPDX-License-Identifier: BSD-3-Clause
"""Forwarding a capture ten times the size takes the launcher and the program the same memory."""

import sys

import pytest
from app_support import write_capture
from harness import PORTS, eal

FRAMES = 4000
NOISE_KB = 2000

# Runs a program as the launcher's child, and prints the peak of each.
PEAKS = """
import os, re, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
launcher = re.search(r"VmHWM:\\s+(\\d+)", open(f"/proc/{os.getppid()}/status").read())[1]
print(launcher, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peaks_kb(mlxk, frames):
    source = write_capture(mlxk.scratch / "in.pcap", [bytes(range(250)) * 6] * frames)
    run = mlxk.sim(sys.executable, "-c", PEAKS, mlxk.testpmd, *eal(PORTS[0]), "--",
                   f"--exit-after={frames}", options=["--wire=pcap:in=in.pcap,out=out.pcap"])
    assert (mlxk.scratch / "out.pcap").stat().st_size == source.stat().st_size
    return [int(word) for word in run.stdout.split()]


def test_ten_times_the_capture_takes_the_same_memory(mlxk):
    small, large = peaks_kb(mlxk, FRAMES), peaks_kb(mlxk, 10 * FRAMES)
    print(f"peak kB of the launcher and the program: {small}, then {large}")
    assert large == pytest.approx(small, abs=NOISE_KB)
