# SPDX-License-Identifier: BSD-3-Clause
"""The text of a trace, for entries that are written out by hand."""

import ctypes
import mmap
import os
import random
import struct
import subprocess

import pytest
from harness import SOURCE

COMMAND, SEND_WQE, RECV_WQE, CQE, MINI_CQES = range(5)

# A command of the test's own, so that a secret is tested whichever ones the table has.
SECRET_COMMAND = "MLXK_COMMAND(HIDE, 0xfff0, hide)\n"
SECRET_ROWS = """MLXK_STRUCT(hide_in, 0x100)
#ifdef MLXK_SECRET
MLXK_SECRET(hide_in, key, 0x80, 96)
#endif
MLXK_STRUCT(hide_out, 0x40)
"""


class Entry(ctypes.Structure):
    _fields_ = [("kind", ctypes.c_int), ("port", ctypes.c_uint), ("queue", ctypes.c_uint32),
                ("index", ctypes.c_uint32), ("data", ctypes.c_void_p), ("size", ctypes.c_size_t),
                ("output", ctypes.c_char_p), ("output_size", ctypes.c_size_t)]


class Decoder:
    """Every entry ends at a page that cannot be read."""

    ROOM = 16 * mmap.PAGESIZE

    def __init__(self, library):
        self.library = ctypes.CDLL(library)
        self.library.sim_trace_describe.restype = ctypes.c_char_p
        self.memory = mmap.mmap(-1, self.ROOM + mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
        self.end = ctypes.addressof(ctypes.c_char.from_buffer(self.memory)) + self.ROOM
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(self.end), mmap.PAGESIZE, 0) == 0

    def entry(self, kind, data, output=None):
        self.memory[self.ROOM - len(data):self.ROOM] = data
        return ctypes.byref(Entry(kind, 1, 0x20, 3, self.end - len(data), len(data), output,
                                  len(output or b"")))

    def describe(self, kind, data, output=None, size=65536):
        text = ctypes.create_string_buffer(size)
        return self.library.sim_trace_describe(self.entry(kind, data, output), text,
                                               ctypes.c_size_t(size)).decode()


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    shadow = tmp_path_factory.mktemp("decoder")
    (shadow / "common/prm/layout").mkdir(parents=True)
    for name, rows in ("commands.def", SECRET_COMMAND), ("layout/header.def", SECRET_ROWS):
        path = "common/prm/" + name
        (shadow / path).write_text((SOURCE / path).read_text() + rows)
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{shadow}", f"-I{SOURCE}",
                    *SOURCE.glob("sim/trace/*.c"), "-o", shadow / "decoder.so"], check=True)
    return Decoder(shadow / "decoder.so")


def words(size, at):
    """`size` bytes with these big-endian words, keyed by their offsets in bits."""
    data = bytearray(size)
    for offset, word in at.items():
        struct.pack_into(">I", data, offset // 8, word)
    return bytes(data)


def test_command_with_nested_fields_and_unnamed_bits(decoder):
    command = words(272, {0: 0x04000000, 0x60: 5, 0xe0: 0x0a000007, 0x200: 1 << 31})
    assert decoder.describe(COMMAND, command, words(16, {0x40: 0x123})) == (
        "cmd port=1 op=CREATE_CQ size=0x110 opcode=0x400 cq_context.log_cq_size=0xa "
        "cq_context.uar_page=0x7 cq_context.@0x180=0x80000000 @0x60=0x00000005 out.cqn=0x123")


def test_list_at_the_end_of_a_nested_structure(decoder):
    command = words(280, {0: 0x09160000, 0x880: 0x11, 0x8a0: 0x12})
    assert decoder.describe(COMMAND, command).endswith(
        " rqt_context.rq_num[0].rq_num=0x11 rqt_context.rq_num[1].rq_num=0x12")


def test_capabilities_follow_the_page(decoder):
    line = decoder.describe(COMMAND, words(16, {0: 0x01000000, 0x20: 3}),
                            words(4112, {0x80: 1 << 31}))
    assert line.endswith(" op_mod=0x3 out.capability.csum_cap=0x1")


@pytest.mark.parametrize("size", [32, 21])
def test_secrets_are_never_printed(decoder, size):
    command = words(16, {0: 0xfff00000}) + b"\xab" * 12 + bytes(4)
    assert decoder.describe(COMMAND, command[:size]).endswith(" opcode=0xfff0 key=secret")


def test_unknown_command_shows_only_its_headers(decoder):
    line = decoder.describe(COMMAND, words(8, {0: 0xfff10000}) + b"\xab" * 8,
                            words(8, {0: 2 << 24}))
    assert line == "cmd port=1 op=UNKNOWN size=0x10 opcode=0xfff1 out.status=0x2"


def test_send_wqe_with_inline_header(decoder):
    wqe = struct.pack(">IIII", 0x0000030a, 0x2004, 8, 0) + struct.pack(">4xB7xH", 0xc0, 5)
    wqe += b"\1\2\3\4\5" + b"\xee" * 13 + struct.pack(">IIQ", 59, 0x777, 1 << 40)
    assert decoder.describe(SEND_WQE, wqe) == (
        "send port=1 queue=0x20 index=0x3 op=SEND ctrl.index=0x3 ctrl.opcode=0xa ctrl.qpn=0x20 "
        "ctrl.ds=0x4 ctrl.cqe_mode=0x2 eth.cs_flags=0xc0 eth.inline_hdr_sz=0x5 "
        "eth.inline=0102030405 data[0].byte_count=0x3b data[0].lkey=0x777 "
        "data[0].addr=0x10000000000")


def test_multi_packet_wqe_mixes_inline_data_and_pointers(decoder):
    wqe = struct.pack(">II24x", 0x29, 5) + struct.pack(">I", 1 << 31 | 13) + b"\x11" * 28
    wqe += struct.pack(">IIQ", 64, 1, 2)
    assert decoder.describe(SEND_WQE, wqe).endswith(
        f" data[0].byte_count=0xd data[0].inline={'11' * 13}"
        " data[1].byte_count=0x40 data[1].lkey=0x1 data[1].addr=0x2")


@pytest.mark.parametrize("kind, data, text", [
    (SEND_WQE, words(32, {0: 0x7f, 0xa0: 9}), "op=UNKNOWN ctrl.opcode=0x7f rest.@0x20=0x00000009"),
    (RECV_WQE, struct.pack(">IIQ", 2048, 1, 2),
     "data[0].byte_count=0x800 data[0].lkey=0x1 data[0].addr=0x2"),
    (CQE, words(64, {0x160: 60, 0x1e0: 0x0007002d}),
     "op=RX byte_cnt=0x3c wqe_counter=0x7 opcode=0x2 format=0x3 owner=0x1"),
    (CQE, words(64, {0x1a0: 4, 0x1e0: 0xd0}), "op=TX_ERROR syndrome=0x4 opcode=0xd"),
    (MINI_CQES, struct.pack(">4I", 9, 60, 0, 61),
     "mini[0].result=0x9 mini[0].byte_cnt=0x3c mini[1].byte_cnt=0x3d"),
], ids=["unknown-wqe", "receive", "title-cqe", "error", "mini-cqes"])
def test_queue_entries(decoder, kind, data, text):
    assert decoder.describe(kind, data).split(" ", 4)[4] == text


def test_a_short_buffer_ends_in_dots(decoder):
    assert decoder.describe(CQE, bytes(64), size=12) == "cqe port..."


def test_garbage_of_any_length_is_read_within_bounds(decoder):
    generator = random.Random(1)
    starts = [b"", b"\2\0", b"\x09\x16", b"\x09\0", b"\0\0\0\x0a", b"\0\0\0\x29"]
    for _ in range(3000):
        data = generator.choice(starts) + generator.randbytes(generator.randrange(330))
        line = decoder.describe(generator.randrange(5), data, generator.randbytes(19))
        assert all(word.count("=") == 1 for word in line.split(" ")[1:]), line


def test_processes_append_whole_lines(decoder, tmp_path):
    def command(number):
        return words(272, {0: 0x09160000}) + struct.pack(">I", number) * 200

    children = []
    for number in 1, 2, 3:
        if not (child := os.fork()):
            fd = decoder.library.sim_trace_open(bytes(tmp_path / "trace"))
            os._exit(any(decoder.library.sim_trace_record(
                fd, decoder.entry(COMMAND, command(number))) for _ in range(100)))
        children.append(child)
    assert [os.waitpid(child, 0)[1] for child in children] == [0, 0, 0]
    expected = [decoder.describe(COMMAND, command(number)) for number in (1, 2, 3)]
    assert len(expected[0]) > 4096
    assert sorted((tmp_path / "trace").read_text().splitlines()) == sorted(expected * 100)
