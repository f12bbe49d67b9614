# SPDX-License-Identifier: BSD-3-Clause
"""Asks the compiler what the kernel's, DPDK's and rdma-core's headers say of the hardware."""

import re
import subprocess
from collections import namedtuple

from elftools.elf.elffile import ELFFile
from harness import SOURCE
from releases import by_dpdk

REFERENCE = SOURCE / ".deps/reference"

# In bytes, which in an mlx5_ifc_*_bits structure stand for bits. `inner` names the member's
# structure, or that of an array's element.
Member = namedtuple("Member", "offset size inner")
Struct = namedtuple("Struct", "size members")
Types = namedtuple("Types", "structs enums")

KERNEL_PRELUDE = """
#include <linux/types.h>
typedef unsigned char u8;
#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define GENMASK(high, low) ((2UL << (high)) - BIT(low))
#define DECLARE_FLEX_ARRAY(type, name) type name[0]
#define PAGE_SIZE 4096
#include "linux/mlx5_ifc.h"
"""

DPDK_PRELUDE = """
#include <rte_config.h>
#undef RTE_CACHE_LINE_SIZE
#define RTE_CACHE_LINE_SIZE 64 /* With 128, its CQEs start with padding. */
#include <rte_common.h>
#include <infiniband/mlx5dv.h>
typedef uint8_t rte_v128u32_t __attribute__((vector_size(16)));
#define decompress_deflate_v1 decompress_mmo_qp /* Its name since there are two versions. */
#include "dpdk/mlx5_prm.h"
""" + by_dpdk({"22.11": "",
               "24.11": "struct compress_opaque { union mlx5_gga_compress_opaque all; };"})


def kernel_version():
    package = REFERENCE / "linux/PACKAGE"
    found = re.search(r"(\d+)\.(\d+)", package.read_text()) if package.exists() else None
    return tuple(map(int, found.groups())) if found else ()


class Compiler:
    def __init__(self, scratch):
        assert (REFERENCE / "linux").is_dir(), "no kernel headers: run buildtools/setup"
        self.scratch = scratch
        for unneeded in "mlx5_glue.h", "mlx5_autoconf.h", "rte_vect.h":
            (scratch / unneeded).touch()
        dpdk = subprocess.check_output(["pkg-config", "--cflags-only-I", "libdpdk"], text=True)
        self.flags = ["-w", f"-I{SOURCE}", f"-I{scratch}", f"-I{REFERENCE}", *dpdk.split()]

    def run(self, source, *flags):
        result = subprocess.run(["cc", *self.flags, *flags, "-xc", "-"], input=source, text=True,
                                capture_output=True, cwd=self.scratch, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def evaluate(self, prelude, expressions):
        """The value of each C expression."""
        prints = "".join(f'printf("%lld\\n", (long long)({text}));\n' for text in expressions)
        self.run(f"#include <stddef.h>\n#include <stdio.h>\n{prelude}\nint main(void) {{{prints}}}",
                 "-o", "evaluate")
        values = subprocess.check_output([self.scratch / "evaluate"]).split()
        return dict(zip(expressions, map(int, values), strict=True))

    def types(self, source):
        """Every structure and enumerator, from the debugging information."""
        self.run(source, "-c", "-g", "-fno-eliminate-unused-debug-types", "-o", "types.o")
        types = Types({}, {})
        with open(self.scratch / "types.o", "rb") as file:
            for die in next(ELFFile(file).get_dwarf_info().iter_CUs()).iter_DIEs():
                size = attribute(die, "byte_size")
                if die.tag == "DW_TAG_enumerator":
                    types.enums[name_of(die)] = attribute(die, "const_value")
                elif die.tag in AGGREGATES and name_of(die) and size is not None:
                    types.structs[name_of(die)] = Struct(size, dict(members_of(die)))
        return types


AGGREGATES = "DW_TAG_structure_type", "DW_TAG_union_type"


def attribute(die, name, default=None):
    found = die.attributes.get("DW_AT_" + name)
    return default if found is None else found.value


def name_of(die):
    return re.sub(r"^mlx5_ifc_(.*)_bits$", r"\1", attribute(die, "name", b"").decode())


def type_of(die):
    return die.get_DIE_from_attribute("DW_AT_type")


def measure(die):
    """The size of a type, and the name of the structure that it is made of."""
    if die.tag == "DW_TAG_array_type":
        size, inner = measure(type_of(die))
        for dimension in die.iter_children():
            size *= attribute(dimension, "count", attribute(dimension, "upper_bound", -1) + 1)
        return size, inner
    if attribute(die, "byte_size") is None:
        return measure(type_of(die))
    return attribute(die, "byte_size"), name_of(die) if die.tag in AGGREGATES else ""


def members_of(die, base=0):
    for member in die.iter_children():
        if member.tag != "DW_TAG_member":
            continue
        offset = base + attribute(member, "data_member_location", 0)
        if name_of(member):
            yield name_of(member), Member(offset, *measure(type_of(member)))
        else:
            yield from members_of(type_of(member), offset)


def kernel_prelude(expressions):
    """mlx5_ifc.h, and what the expressions use of the headers that compile only in the kernel."""
    words = set(re.findall(r"\b(?:mlx5|MLX5|CQE|HCA)_\w+", " ".join(expressions)))
    parts = [KERNEL_PRELUDE]
    for header in "device.h", "qp.h", "cq.h", "doorbell.h", "vport.h":
        text = (REFERENCE / "linux" / header).read_text()
        for pattern in (r"^enum[\w ]*\{(.*?)^\};", r"^struct (\w+) \{.*?^\};",
                        r"^#define (\w+)[ \t][^\n]*"):
            parts += [found[0] for found in re.finditer(pattern, text, re.M | re.S)
                      if words.intersection(re.findall(r"\w+", found[1]))]
    return "\n".join(parts)
