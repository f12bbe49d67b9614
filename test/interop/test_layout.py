# SPDX-License-Identifier: BSD-3-Clause
"""Holds common/prm/ and sim/layout/ against other people's headers.

The driver and the model share these layouts, so they would agree on a wrong one.
"""

import re
from collections import namedtuple

import pytest
from harness import SOURCE
from layout_pairs import CONSTANTS, MEMBERS, UNJUDGED
from layout_reference import DPDK_PRELUDE, KERNEL_PRELUDE, Compiler, Struct, kernel_prelude

PRM = SOURCE / "common/prm"
MODEL = SOURCE / "sim/layout"
OUR_HEADERS = sorted(set(PRM.glob("*.h")) - {PRM / "layout.h"})
OUR_PRELUDE = "".join(f'#include "{header}"\n' for header in OUR_HEADERS)

Row = namedtuple("Row", "kind args")


def without_comments(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def parse_rows(text):
    pattern = r"MLXK_(\w+)\(([^()]*)\)"
    assert not re.sub(pattern, "", text).strip(), "the table holds something other than rows"
    return [Row(kind, tuple(int(arg, 0) if re.fullmatch(r"0x\w+|\d+", arg) else arg
                            for arg in args.replace(",", " ").split()))
            for kind, args in re.findall(pattern, text)]


def table():
    files = [*sorted(set(PRM.glob("layout/*.def")) - {PRM / "layout/all.def"}),
             PRM / "commands.def", MODEL / "commands.def", MODEL / "steering.def",
             MODEL / "eswitch.def", MODEL / "function.def"]
    rows = [row for path in files for row in parse_rows(without_comments(path))]
    # The model's capabilities and queue pairs add to structures of the drivers' table.
    added = [row for name in ("caps.def", "guest.def", "qp.def")
             for row in parse_rows(without_comments(MODEL / name))]
    heads = {row.args[0]: row for row in rows + added if row.kind == "STRUCT"}
    return rows + [each for row in added for each in (heads[row.args[0]], row)]


class Judge:
    """The kernel's structures, and DPDK's where the kernel lacks the structure or the field."""

    def __init__(self, kernel, dpdk):
        self.enums = {**dpdk.enums, **kernel.enums}
        self.structs = dict(dpdk.structs)
        for name, struct in kernel.structs.items():
            extra = dpdk.structs[name].members if name in dpdk.structs else {}
            # Where the kernel has its own name for the bits, the table must use that one.
            extra = {field: member for field, member in extra.items()
                     if not any(overlap(member, other) and not known.startswith("reserved")
                                for known, other in struct.members.items())}
            self.structs[name] = Struct(struct.size, {**extra, **struct.members})

    def faults(self, rows):
        ours = {row.args[0] for row in rows if row.kind in ("STRUCT", "HEADER")}
        current, reference = None, None
        for row in rows:
            if row.kind == "COMMAND":
                fault = self.judge_command(ours, *row.args)
            elif row.kind in ("STRUCT", "HEADER"):
                current = row.args[0]
                reference = self.structs.get(row.args[2] if row.kind == "HEADER" else current)
                fault = judge_struct(reference, row)
            elif row.args[0] != current:
                fault = "it does not follow its structure's row"
            else:
                fault = reference and judge_member(reference, row.kind, *row.args[1:])
            if fault:
                yield f"MLXK_{row.kind}{row.args}: {fault}"

    def judge_command(self, ours, name, opcode, layout):
        expected = self.enums.get("MLX5_CMD_OP_" + name)
        if opcode != expected:
            return f"the opcode is {expected and hex(expected)}"
        if layout != name.lower() and name.lower() + "_in" in self.structs:
            return f"its layout is {name.lower()}"
        if not {layout + "_in", layout + "_out"} <= ours:
            return "the table lacks its input or its output"
        return None


def overlap(a, b):
    return a.offset < b.offset + b.size and b.offset < a.offset + a.size


def judge_struct(reference, row):
    if reference is None:
        return "no reference has this structure"
    bits = row.args[1]
    if bits > reference.size or (row.kind == "STRUCT" and bits != reference.size):
        return f"its size is {reference.size:#x}"
    return None


def judge_member(reference, kind, field, offset, shape):
    member = reference.members.get(field)
    if member is None:
        return "no reference has this field"
    if offset != member.offset:
        return f"its offset is {member.offset:#x}"
    if kind in ("FIELD", "BYTES", "SECRET") and shape != member.size:
        return f"its width is {member.size}"
    # An array of bare words, or a union, may be read as any structure.
    if kind in ("NESTED", "LIST") and member.inner not in ("", shape) \
            and not member.inner.endswith("_auto"):
        return f"it is made of {member.inner}"
    if kind == "FIELD":
        fits = offset % 32 + shape <= 32 or (shape == 64 and offset % 32 == 0)
        return None if fits else "it spans words"
    if kind == "LIST":
        return None if offset + member.size >= reference.size else "it is not the last field"
    if kind in ("BYTES", "SECRET", "NESTED"):
        return None if offset % 8 == 0 else "it does not start on a byte"
    return "this test does not know that kind of row"


@pytest.fixture(scope="module")
def compiler(tmp_path_factory):
    return Compiler(tmp_path_factory.mktemp("layout"))


@pytest.fixture(scope="module")
def judge(compiler):
    return Judge(compiler.types(KERNEL_PRELUDE), compiler.types(DPDK_PRELUDE))


def test_table_equals_the_reference(judge):
    rows = table()
    assert {"STRUCT", "FIELD", "COMMAND"} <= {row.kind for row in rows}
    faults = list(judge.faults(rows))
    assert not faults, "\n".join(faults)


def test_any_wrong_number_is_caught(judge):
    rows = table()
    heads = {row.args[0]: row for row in rows if row.kind in ("STRUCT", "HEADER")}
    for row in rows:
        if row.kind == "HEADER":
            continue
        context = list(heads.values()) if row.kind == "COMMAND" else [heads[row.args[0]]]
        for at, value in enumerate(row.args):
            if isinstance(value, int):
                wrong = Row(row.kind, (*row.args[:at], value ^ 1, *row.args[at + 1:]))
                assert list(judge.faults([*context, wrong])), wrong


@pytest.mark.parametrize("text, fault", [
    ("MLXK_STRUCT(no_such, 0x80)", "no reference has this structure"),
    ("MLXK_STRUCT(cqc, 0x200) MLXK_FIELD(cqc, no_such, 0x0, 4)", "no reference has this field"),
    ("MLXK_STRUCT(cqc, 0x200) MLXK_FIELD(wq, wq_type, 0x0, 4)", "does not follow"),
    ("MLXK_STRUCT(create_sq_in, 0x880) MLXK_NESTED(create_sq_in, ctx, 0x100, rqc)", "made of sqc"),
    ("MLXK_COMMAND(CREATE_SQ, 0x904, create_rq)", "its layout is create_sq"),
    # DPDK 22.11 has this field at 0x5bb, and is wrong.
    ("MLXK_STRUCT(cmd_hca_cap, 0x800) MLXK_FIELD(cmd_hca_cap, enhanced_cqe_compression, 0x5bb, 1)",
     "its offset is 0x5b0"),
], ids=["structure", "field", "order", "nested", "command", "kernel-wins"])
def test_a_wrong_row_is_named(judge, text, fault):
    found, = judge.faults(parse_rows(text))
    assert fault in found


def reference_values(compiler, reference, expressions):
    prelude = {"rdma-core": "#include <infiniband/mlx5dv.h>", "dpdk": DPDK_PRELUDE,
               "linux": kernel_prelude(expressions)}[reference]
    return compiler.evaluate(prelude + "\nstruct record { unsigned int word[2]; };", expressions)


def differences(compiler, reference, pairs):
    ours = compiler.evaluate(OUR_PRELUDE, list(pairs))
    theirs = reference_values(compiler, reference, list(pairs.values()))
    return [f"{a} is {ours[a]:#x}, but {b} is {theirs[b]:#x}"
            for a, b in pairs.items() if ours[a] != theirs[b]]


def member_names(entries):
    for entry in entries:
        yield from entry.items() if isinstance(entry, dict) else [(entry, entry)]


@pytest.mark.parametrize("reference", CONSTANTS)
def test_constants_and_members_equal_the_reference(compiler, reference):
    pairs = {"MLXK_" + name: text for name, text in CONSTANTS[reference].items()}
    for (ours, source, theirs), entries in MEMBERS.items():
        for a, b in member_names(entries) if source == reference else ():
            pairs[f"offsetof(struct {ours}, {a})"] = f"offsetof(struct {theirs}, {b})"
            pairs[f"sizeof((struct {ours}){{}}.{a})"] = f"sizeof((struct {theirs}){{}}.{b})"
    assert differences(compiler, reference, pairs) == []


def test_the_constants_of_the_model_equal_those_of_linux(compiler):
    named = re.findall(r"SIM_(\w+) = (\w+)", without_comments(MODEL / "layout.h"))
    fields = re.findall(r"FIELD\((\w+), (\w+)", without_comments(MODEL / "fields.def"))
    assert named and fields
    ours = {f"MLX5_{name}": int(value, 0) for name, value in
            named + [("ACTION_IN_FIELD_" + name, value) for name, value in fields]}
    ecn = {"MLX5_MODI_OUT_IP_ECN": ours.pop("MLX5_ACTION_IN_FIELD_OUT_IP_ECN")}
    assert ecn == reference_values(compiler, "dpdk", list(ecn))
    assert ours == reference_values(compiler, "linux", list(ours))


def test_a_wrong_constant_is_caught(compiler):
    assert differences(compiler, "rdma-core", {"MLXK_OPCODE_SEND": "MLX5_OPCODE_TSO"}) == [
        "MLXK_OPCODE_SEND is 0xa, but MLX5_OPCODE_TSO is 0xe"]


def test_every_constant_and_member_has_a_pair(compiler):
    text = "".join(map(without_comments, OUR_HEADERS))
    constants = {*re.findall(r"(?m)^#define MLXK_(\w+)[ \t]", text),
                 *re.findall(r"(?m)^\tMLXK_(\w+)(?: =|,)", text)}
    assert constants == set(UNJUDGED).union(*CONSTANTS.values()), "see layout_pairs.py"

    members = {(name, member) for name, struct in compiler.types(OUR_PRELUDE).structs.items()
               for member in struct.members
               if name.startswith("mlxk_") and not member.startswith("reserved")}
    assert members == {(ours, member.removesuffix("[0]"))
                       for (ours, _, _), entries in MEMBERS.items()
                       for member, _ in member_names(entries)}, "see layout_pairs.py"
