# SPDX-License-Identifier: BSD-3-Clause
"""Includes go only in the directions that the table in doc/architecture.md allows."""

import os
import re

import pytest
from harness import SOURCE
from source_tree import project_files, write_tree

OUTSIDE = {
    "DPDK": re.compile(r"(generic/)?(rte_|cmdline|ethdev_)\w*\.h|\w+_(driver|pmd)\.h"),
    "rdma-core": re.compile(r"infiniband/.*|rdma/(rdma_cma|rdma_verbs|rsocket)\.h"),
}
SEARCHED = ".", "common/include", "sim/include"


def read_table():
    """What each part may include directly."""
    section = (SOURCE / "doc/architecture.md").read_text().partition("\n## Includes\n")[2]
    rows = re.findall(r"(?m)^\| (`.*) \| (.*) \|$", section.partition("\n## ")[0])
    return {part: {word for word in re.findall(r"[\w./*-]+", allowed)
                   if "/" in word or word in OUTSIDE}
            for parts, allowed in rows for part in re.findall(r"`(.+?)`", parts)}


TABLE = read_table()


def part_of(name):
    """The row that names the file most closely, and the folder or file that it stands for there."""
    found = [(row, match[0]) for row in TABLE
             if (match := re.match(re.escape(row).replace(r"\*", "[^/]+"), name))]
    return max(found, key=lambda each: (len(each[1]), "*" not in each[0]), default=(None, None))


def reach(row):
    return {each for below in TABLE.get(row, ()) for each in (below, *reach(below))}


def included_part(files, source, header):
    for folder in os.path.dirname(source), *SEARCHED:
        if (name := os.path.normpath(os.path.join(folder, header))) in files:
            return part_of(name)[1] or name
    return next((name for name, headers in OUTSIDE.items() if headers.fullmatch(header)), None)


def faults(top):
    files = set(project_files(top))
    for source in sorted(files):
        if not source.endswith((".c", ".h", ".def")) or source.startswith("test/"):
            continue
        row, own = part_of(source)
        text = (top / source).read_text()
        for header in re.findall(r'(?m)^\s*#\s*include\s*["<]([^">]+)', text):
            part = included_part(files, source, header)
            if part not in (None, own, *reach(row)):
                yield f"{source} includes {header}: doc/architecture.md does not allow it {part}"


def test_includes_follow_the_architecture():
    assert list(faults(SOURCE)) == []


def test_the_table_names_only_what_exists():
    named = set(TABLE).union(*TABLE.values()) - set(OUTSIDE)
    assert named and [part for part in named if not any(SOURCE.glob(part))] == []


@pytest.mark.parametrize("source, header", [
    ("drivers/net/rx/new.c", '"drivers/crypto/x.h"'),
    ("drivers/new/new.c", '"../crypto/x.h"'),
    ("drivers/common/new.c", '"drivers/crypto/x.h"'),
    ("drivers/net/new.c", "<mlxk/sim.h>"),
    ("drivers/net/new.c", "<infiniband/verbs.h>"),
    ("common/prm/new.h", "<rte_common.h>"),
    ("common/prm/new.h", "<infiniband/mlx5dv.h>"),
    ("common/include/mlxk/new.h", "<rte_mbuf.h>"),
    ("common/device/new.c", '"common/offload/x.h"'),
    ("common/offload/new.c", '"common/pci/x.h"'),
    ("common/device/new.c", '"glue/verbs.h"'),
    ("common/pci/new.c", "<sim/device/x.h>"),
    ("glue/glue.h", "<infiniband/verbs.h>"),
    ("glue/new.c", "<ethdev_driver.h>"),
    ("sim/kernel/new.c", '"common/device/x.h"'),
    ("sim/kernel/new.c", "<rte_log.h>"),
    ("app/testpmd/new.c", '"drivers/crypto/x.h"'),
    ("app/testpmd/new.c", '"test/x.h"'),
    ("unknown/new.c", '"common/device/x.h"'),
])
def test_a_wrong_direction_is_found(tmp_path, source, header):
    headers = ["common/device/x.h", "common/offload/x.h", "common/pci/x.h", "drivers/crypto/x.h",
               "glue/verbs.h", "sim/device/x.h", "sim/include/mlxk/sim.h", "test/x.h"]
    write_tree(tmp_path, dict.fromkeys(headers, "") |
               {source: f"#include <stdio.h>\n#include {header}\n"})
    fault, = faults(tmp_path)
    assert fault.startswith(f"{source} includes {header[1:-1]}:")
