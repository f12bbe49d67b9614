# SPDX-License-Identifier: BSD-3-Clause
"""What the tests of the programs share: capture files, and reading mlxk-testpmd's output."""

import re
import signal
import struct
from contextlib import closing, suppress

from scapy.utils import RawPcapReader

ETHERNET = 1
MIN_FRAME = 60


def write_capture(path, frames, link_type=ETHERNET):
    with open(path, "wb") as file:
        file.write(struct.pack("<IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, 262144, link_type))
        for frame in map(bytes, frames):
            file.write(struct.pack("<IIII", 0, 0, len(frame), len(frame)) + frame)
    return path


def read_capture(path):
    """The frames of a pcap or pcapng file, as scapy reads them."""
    with closing(RawPcapReader(str(path))) as reader:
        frames = []
        with suppress(EOFError):
            while True:
                frames.append(reader._read_packet(size=1 << 18)[0])
        return frames


def capture_with_dumpcap(mlxk, env, stop_forwarding, count=100):
    """At least that many frames of port 0, from dpdk-dumpcap as a secondary process.

    It must not end under traffic. In DPDK 22.11, rte_pdump_disable() does not wait for a callback
    that is running, and dumpcap then frees the ring and the pool that the callback uses.
    """
    dumpcap = mlxk.start("dpdk-dumpcap", "-i", "0", "-w", "seen.pcapng", env=env)
    # It prints its count after each burst, with backspaces between.
    dumpcap.wait_until(lambda: any(int(seen) >= count for seen in
                                   re.findall(r"\x08(\d+) ", dumpcap.stderr)), f"{count} frames")
    stop_forwarding()
    dumpcap.signal(signal.SIGINT)
    dumpcap.finish()
    frames = read_capture(mlxk.scratch / "seen.pcapng")
    assert len(frames) >= count
    return frames


def padded(frames):
    return [bytes(frame).ljust(MIN_FRAME, b"\0") for frame in frames]


def totals(output):
    """The counters of the last "Accumulated forward statistics", which both testpmds print."""
    _, found, block = output.rpartition("Accumulated forward statistics")
    assert found, output
    return {name: int(value) for name, value in
            reversed(re.findall(r"([A-Z][\w-]+): +(\d+)", block))}


def complaints(process, program="mlxk-testpmd"):
    """The program's own lines on standard error, without EAL's."""
    return [line.removeprefix(f"{program}: ") for line in process.stderr.splitlines()
            if line.startswith(f"{program}: ")]
