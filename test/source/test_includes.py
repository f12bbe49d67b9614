# SPDX-License-Identifier: BSD-3-Clause
"""Includes go only in the directions that the table in doc/architecture.md allows.

Calls between the drivers' files make no circle.
"""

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
    ("common/core/new.c", '"common/offload/x.h"'),
    ("common/offload/new.c", '"drivers/bus/x.h"'),
    ("common/core/new.c", '"glue/verbs.h"'),
    ("drivers/bus/new.c", "<sim/device/x.h>"),
    ("glue/glue.h", "<infiniband/verbs.h>"),
    ("glue/new.c", "<ethdev_driver.h>"),
    ("sim/kernel/new.c", '"common/core/x.h"'),
    ("sim/kernel/new.c", "<rte_log.h>"),
    ("app/testpmd/new.c", '"drivers/crypto/x.h"'),
    ("app/testpmd/new.c", '"test/x.h"'),
    ("unknown/new.c", '"common/core/x.h"'),
])
def test_a_wrong_direction_is_found(tmp_path, source, header):
    headers = ["common/core/x.h", "common/offload/x.h", "drivers/bus/x.h", "drivers/crypto/x.h",
               "glue/verbs.h", "sim/device/x.h", "sim/include/mlxk/sim.h", "test/x.h"]
    write_tree(tmp_path, dict.fromkeys(headers, "") |
               {source: f"#include <stdio.h>\n#include {header}\n"})
    fault, = faults(tmp_path)
    assert fault.startswith(f"{source} includes {header[1:-1]}:")


def calls(root):
    """For each module, a source with its header, the others whose functions or tables it names."""
    code, home = {}, {}
    for path in sorted(path for part in ("glue", "common", "drivers")
                       for path in (root / part).rglob("*.[ch]")):
        module = str(path.relative_to(root).with_suffix(""))
        text = re.sub(r'/\*.*?\*/|"(\\.|[^"\\\n])*"', "", path.read_text(), flags=re.S)
        text = re.sub(r"^(extern [^;]*|\w[^;{}=]*\));$", "", text, flags=re.M)
        code[module] = code.get(module, "") + text
        for name in re.findall(r"^(?:\w[\w *]*[ *])?(mlxk_\w+)(?:\([^;{}]*\)\n|\S* = )\{",
                               text, flags=re.M):
            home[name] = module
    return {module: {home[name] for name in re.findall(r"(?<!struct )\bmlxk_\w+", text)
                     if home.get(name, module) != module} for module, text in code.items()}


def circles(graph):
    """The sets of modules in which each leads to each other."""
    def reach(start):
        found, todo = set(), [start]
        while todo:
            new = graph[todo.pop()] - found
            found |= new
            todo += new
        return found

    reached = {module: reach(module) for module in graph}
    return sorted({" ".join(sorted(other for other in found if module in reached[other]))
                   for module, found in reached.items() if module in found})


def test_calls_make_no_circle():
    graph = calls(SOURCE)
    assert "common/devx/object" in graph["common/devx/queue"]
    assert not circles(graph), "\n".join(circles(graph))


def test_a_circle_through_an_inline_function_and_a_table_is_found(tmp_path):
    write_tree(tmp_path, {
        "common/a.h": "void mlxk_a(void);\nstatic inline int mlxk_x(void)\n{\n}\n",
        "common/a.c": "void mlxk_a(void)\n{\n\tmlxk_b.run();\n}\n",
        "common/b.c": "const struct ops mlxk_b = { mlxk_c };\n",
        "drivers/c.c": "int mlxk_c(void)\n{\n\treturn mlxk_x();\n}\n",
        "drivers/d.c": "int mlxk_d(void)\n{\n\treturn mlxk_c();\n}\n"})
    assert circles(calls(tmp_path)) == ["common/a common/b drivers/c"]
