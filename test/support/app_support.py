# SPDX-License-Identifier: BSD-3-Clause
"""What the tests of the programs share: capture files, and reading mlxk-testpmd's output."""

import re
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
