# SPDX-License-Identifier: BSD-3-Clause
"""Holds each installed ELF file's libraries and exported symbols to test/source/abi/linking.ini."""

import configparser
import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from elftools.elf.descriptions import describe_reloc_type
from elftools.elf.elffile import ELFFile
from harness import SOURCE

LISTS = configparser.ConfigParser(interpolation=configparser.ExtendedInterpolation())
LISTS.read(SOURCE / "test/source/abi/linking.ini")


def stem(name):
    return re.sub(r"\.so(\..*)?$", "", name)


def names_in_map(path):
    return [f"{name}@{node}" for node, body in re.findall(r"(?s)(\w+) \{(.*?)\}", path.read_text())
            for name in re.findall(r"(\w+);", body)]


def copied_addresses(elf):
    return {each["r_offset"] for section in elf.iter_sections("SHT_RELA")
            for each in section.iter_relocations()
            if describe_reloc_type(each["r_info_type"], elf).endswith("_COPY")}


def exports_of(elf):
    copies = copied_addresses(elf) if elf.get_section_by_name(".interp") else ()
    versions, definitions = map(elf.get_section_by_name, (".gnu.version", ".gnu.version_d"))
    nodes = {node["vd_ndx"]: "@" + next(names).name
             for node, names in (definitions.iter_versions() if definitions else ())}
    return [symbol.name + (nodes.get(versions.get_symbol(index)["ndx"], "") if nodes else "")
            for index, symbol in enumerate(elf.get_section_by_name(".dynsym").iter_symbols())
            if symbol["st_shndx"] not in ("SHN_UNDEF", "SHN_ABS")
            and symbol.name not in ("", "_IO_stdin_used") and symbol["st_value"] not in copies]


def unmatched(names, patterns):
    return [name for name in names if not any(fnmatchcase(name, each) for each in patterns)]


def faults(path):
    name = stem(path.name)
    if name not in LISTS:
        return [f"{name} has no section"]
    with open(path, "rb") as file:
        elf = ELFFile(file)
        needs = [stem(tag.needed)
                 for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")]
        exports = exports_of(elf)
    listed = [each for word in LISTS[name]["exports"].split()
              for each in (names_in_map(SOURCE / word) if word.endswith(".map") else [word])]
    return [*(f"{name} needs {each}" for each in unmatched(needs, LISTS[name]["needs"].split())),
            *(f"{name} exports {each}" for each in unmatched(exports, listed)),
            *(f"{name} lacks {each}" for each in listed if unmatched(exports, [each]) == exports)]


def test_installed_files_keep_to_their_lists(build):
    installed = json.loads((build / "meson-info/intro-installed.json").read_text())
    files = [path for path in map(Path, installed)
             if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    assert [fault for path in files for fault in faults(path)] == [], "see abi/linking.ini"
    assert {stem(path.name) for path in files} == set(LISTS.sections())


def test_the_lists_keep_the_layers_apart():
    def needing(*libraries):
        return {name for name in LISTS.sections() for each in LISTS[name]["needs"].split()
                if any(fnmatchcase(library, each) for library in libraries)}

    assert needing("libibverbs", "libmlx4", "libmlx5", "librdmacm") == \
        {"libmlxk_glue_mlx4", "libmlxk_glue_mlx5"}
    assert not needing("librte_eal", "libmlxk") & {"libmlxk_sim", "mlxk-sim"}
    assert not needing("librte_eal", "librte_log") & {"libmlxk", "libmlxk_glue_mlx5"}


@pytest.mark.parametrize("name, code, libraries, expected", [
    ("libmlxk_dma", "", [], []),
    ("libmlxk_dma", "", ["-libverbs"], ["libmlxk_dma needs libibverbs"]),
    ("libmlxk_dma", "int leaked;", [], ["libmlxk_dma exports leaked"]),
    ("libmlxk_glue_mlx5", "", ["-libverbs"], ["libmlxk_glue_mlx5 lacks mlxk_glue_table"]),
    ("libmlxk_bus", "int mlxk_bus_lock;", [],
     ["libmlxk_bus exports mlxk_bus_lock", "libmlxk_bus lacks mlxk_*@MLXK_INTERNAL"]),
    ("libmlxk_new", "", [], ["libmlxk_new has no section"]),
], ids=["clean", "library", "export", "lost-export", "no-version-node", "new-file"])
def test_each_fault_is_found(mlxk, name, code, libraries, expected):
    path = mlxk.scratch / f"{name}.so.7"
    mlxk.run("cc", "-shared", "-xc", "-", "-o", path, "-Wl,--no-as-needed", *libraries, input=code)
    assert faults(path) == expected
