# SPDX-License-Identifier: BSD-3-Clause
"""MAINTAINERS is in DPDK's format, gives each file an area, and has no pattern without a file."""

import re
import subprocess
from fnmatch import fnmatchcase

import pytest
from harness import SOURCE
from source_tree import files_on_disk, tracked_files, write_tree

ENTRY = re.compile(r"[FXT]: \S+|K: .+|M: [^<>]+ <[^<>@ ]+@[^<>@ ]+>")


def matches(pattern, name):
    """A trailing slash takes all below the folder. A wildcard stays within one name."""
    wanted, parts = pattern.rstrip("/").split("/"), name.split("/")
    deep_enough = len(parts) > len(wanted) if pattern.endswith("/") else len(parts) == len(wanted)
    return deep_enough and all(map(fnmatchcase, parts, wanted))


def areas(text):
    """Each paragraph below the first heading that is no heading itself: its title and entries."""
    under_heading = False
    for paragraph in re.split(r"\n\n+", text.strip()):
        title, *entries = paragraph.split("\n")
        if entries == ["-" * len(title)]:
            under_heading = True
        elif under_heading:
            yield title, entries


def is_source(path):
    return path.suffix == ".md" or path.is_file() and b"SPDX-License" in path.read_bytes()[:200]


def faults(top):
    tracked = tracked_files(top)
    files = tracked or files_on_disk(top)
    # Without git, only its contents tell a file of ours from a capture or a log that lies about.
    homeless = set(tracked or (name for name in files if is_source(top / name)))
    for title, entries in areas((top / "MAINTAINERS").read_text()):
        if re.match(r"[A-Z]:", title) or not any(entry.startswith("F: ") for entry in entries):
            yield f"the area '{title}' needs a title and an F: line"
        chosen = {"F": set(), "X": set()}
        for entry in entries:
            if not ENTRY.fullmatch(entry):
                yield f"'{entry}' is no entry"
            elif entry[0] in chosen:
                named = {name for name in files if matches(entry[3:], name)}
                chosen[entry[0]] |= named
                if not named:
                    yield f"'{entry}' matches no file"
        homeless -= chosen["F"] - chosen["X"]
    yield from (f"{name} is in no area" for name in sorted(homeless))


def test_maintainers_covers_the_tree():
    assert list(faults(SOURCE)) == []


@pytest.mark.parametrize("with_git", [True, False], ids=["clone", "archive"])
@pytest.mark.parametrize("entries, expected", [
    ("F: lib/", []),
    ("F: lib/*.c\nF: */deep/", []),
    ("F: lib/*", ["lib/deep/b.c is in no area"]),
    ("F: lib/\nX: lib/deep/", ["lib/deep/b.c is in no area"]),
    ("F: lib/\nF: gone/", ["'F: gone/' matches no file"]),
    ("F: lib/\nX: lib/deep", ["'X: lib/deep' matches no file"]),
    ("F: lib/\nM: nobody", ["'M: nobody' is no entry"]),
    ("\nF: lib/a.c\nF: lib/", ["the area 'F: lib/a.c' needs a title and an F: line"]),
], ids=["folder", "wildcards", "shallow", "excluded", "dead", "no-slash", "bad-entry", "no-title"])
def test_each_fault_is_found(tmp_path, with_git, entries, expected):
    source = "/* SPDX-License-Identifier: BSD-3-Clause */\n"
    write_tree(tmp_path, {
        "MAINTAINERS": f"Maintainers\n\nAll\n---\n\nLibrary\nF: MAINTAINERS\n{entries}\n",
        "lib/a.c": source, "lib/deep/b.c": source})
    if with_git:
        for command in ["init", "-q"], ["add", "."]:
            subprocess.run(["git", "-C", tmp_path, *command], check=True)
    write_tree(tmp_path, {"out.pcap": "", "B/meson-private/probe.c": source})
    assert list(faults(tmp_path)) == expected
