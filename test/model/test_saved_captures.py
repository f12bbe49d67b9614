# SPDX-License-Identifier: BSD-3-Clause
"""A capture as people save it gives exactly its frames, or its true cause and a cure."""

import bz2
import gzip
import lzma
import random
import struct
import zlib

import pytest
from app_support import read_capture, write_capture

# The longest fits a port only without its FCS.
FRAMES = [random.Random(size).randbytes(size) for size in (60, 61, 62, 63, 1514, 9992)]
ETHERNET, COOKED, FCS_OF_TWO_WORDS = 1, 113, 0x24000000


def with_fcs(frame):
    return frame + struct.pack("<I", zlib.crc32(frame))


class Pcapng:
    """Makes the blocks of one byte order."""

    def __init__(self, order):
        self.order = order

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def block(self, kind, body, options=()):
        body += bytes(-len(body) % 4)
        for code, value in options:
            body += self.pack("HH", code, len(value)) + value + bytes(-len(value) % 4)
        length = self.pack("I", len(body) + 12)
        return self.pack("I", kind) + length + body + length

    def section(self):
        return self.block(0x0a0d0d0a, self.pack("IHHq", 0x1a2b3c4d, 1, 0, -1))

    def interface(self, link_type=ETHERNET, snap=262144, fcs=None):
        options = [(2, b"eth10")] + ([(13, bytes([fcs]))] if fcs else [])
        return self.block(1, self.pack("HHI", link_type, 0, snap), options)

    def packet(self, frame, interface=0, fcs=0):
        return self.block(6, self.pack("IQII", interface, 0, len(frame), len(frame)) + frame,
                          [(1, b"a comment"), (2, self.pack("I", fcs << 5 | 1))])

    def every_way_to_declare_an_fcs(self):
        old = self.pack("HHQII", 1, 0, 0, 67, 67) + with_fcs(FRAMES[3])
        return b"".join([
            self.section(), self.interface(), self.interface(fcs=32),
            self.packet(FRAMES[0]), self.packet(with_fcs(FRAMES[1]), interface=1),
            self.block(5, bytes(12)), self.packet(with_fcs(FRAMES[2]), fcs=4), self.block(2, old),
            self.section(), self.interface(fcs=4),
            self.block(3, self.pack("I", 1518) + with_fcs(FRAMES[4])),
            self.packet(with_fcs(FRAMES[5]))])

    def two_interfaces(self, **second):
        return b"".join([self.section(), self.interface(), self.interface(**second),
                         *(self.packet(frame, n % 2) for n, frame in enumerate(FRAMES))])


LITTLE, BIG = Pcapng("<"), Pcapng(">")


def forward(mlxk, **how):
    return mlxk.run(mlxk.source / "buildtools/run", "in", "out", **how)


@pytest.mark.parametrize("make", [
    lambda path: write_capture(path, map(with_fcs, FRAMES), ETHERNET | FCS_OF_TWO_WORDS),
    lambda path: path.write_bytes(LITTLE.two_interfaces()),
    lambda path: path.write_bytes(LITTLE.every_way_to_declare_an_fcs()),
    lambda path: path.write_bytes(BIG.every_way_to_declare_an_fcs()),
], ids=["pcap-fcs", "two-interfaces", "pcapng-fcs", "big-endian-pcapng-fcs"])
def test_exactly_the_frames_come_out(mlxk, make):
    make(mlxk.scratch / "in")
    forward(mlxk)
    assert read_capture(mlxk.scratch / "out") == FRAMES


@pytest.mark.parametrize("program, module", [("gzip", gzip), ("xz", lzma), ("bzip2", bz2)])
def test_a_compressed_capture_is_named_with_its_program(mlxk, program, module):
    path = write_capture(mlxk.scratch / "in", FRAMES)
    path.write_bytes(module.compress(path.read_bytes()))
    line, = forward(mlxk, status=1).output.splitlines()
    assert line.endswith(f"in is compressed with {program}; unpack it: {program} -dc <IN >OUT")


@pytest.mark.parametrize("content, cause, cure", [
    (LITTLE.two_interfaces(snap=65535), "different snap lengths", "editcap -F pcap IN OUT"),
    (LITTLE.two_interfaces(link_type=COOKED), "not Ethernet", "tshark -r IN"),
    (LITTLE.two_interfaces() + BIG.two_interfaces(), "byte orders", "editcap -F pcap IN OUT"),
], ids=["snap-lengths", "link-types", "byte-orders"])
def test_a_sound_pcapng_that_libpcap_refuses_is_not_called_damaged(mlxk, content, cause, cure):
    (mlxk.scratch / "in").write_bytes(content)
    line, = forward(mlxk, status=1).output.splitlines()
    assert cause in line and cure in line and "damaged" not in line
