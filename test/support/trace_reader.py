# SPDX-License-Identifier: BSD-3-Clause
"""Reads the file that `mlxk-sim --trace` writes."""

from collections import namedtuple

# `fields` maps a name to a number or, for op and for strings of bytes, to its text.
Line = namedtuple("Line", "kind fields")


def parse_line(text):
    kind, *words = text.split(" ")
    fields = {}
    for name, value in (word.split("=") for word in words):
        fields[name] = int(value, 0) if value.startswith("0x") or name == "port" else value
    return Line(kind, fields)


def read_trace(path):
    """The whole lines so far: the file may be growing, or not there yet."""
    text = path.read_text() if path.exists() else ""
    return [parse_line(line) for line in text.split("\n")[:-1]]


def segments_sent(path):
    return sum(name.endswith("].byte_count") for line in read_trace(path) if line.kind == "send"
               for name in line.fields)
