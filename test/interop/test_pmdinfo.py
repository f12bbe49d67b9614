# SPDX-License-Identifier: BSD-3-Clause
"""What dpdk-pmdinfo.py says of the drivers, against the compiled table, the manual and stock's."""

import json
import re
import struct
import subprocess
from pathlib import Path

import pytest
from harness import SOURCE


@pytest.fixture(scope="module")
def drivers(build):
    """Ours, and the stock Ethernet driver, by name."""
    libdir = subprocess.check_output(["pkg-config", "--variable=libdir", "libdpdk"], text=True)
    files = [*(build / "drivers").glob("*.so"), Path(libdir.strip(), "librte_net_mlx5.so")]
    listing = subprocess.check_output(["dpdk-pmdinfo.py", *files])
    return {driver["name"]: driver for driver in json.loads(listing)}


def devargs_of_table(page, heading):
    section = (SOURCE / "doc" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", section))))


@pytest.mark.parametrize("name, devargs", [
    ("net_mlxk", devargs_of_table("device-arguments.md", "Honoured") | {"representor"}),
    ("crypto_mlxk", devargs_of_table("crypto-compress-dma.md", "Crypto device arguments")),
    ("compress_mlxk", {"log-block-size", "qp_lock_en"}),
    ("dma_mlxk", set()),
], ids=["net", "crypto", "compress", "dma"])
def test_ids_arguments_and_modules(build, drivers, name, devargs):
    ours = drivers[name]
    params = dict(word.split("=") for word in ours["params"].split())
    assert set(params) == devargs | {"class", "driver"}
    assert {key for key, value in params.items() if value != "<int>"} == \
        {"class", "driver"} | devargs & {"wcs_file", "crypto_mode", "representor"}
    assert ours["kmod"] == drivers["mlx5_eth"]["kmod"]
    assert {"vendor": "15b3", "device": "1013"} in ours["pci_ids"]
    table = b"".join(struct.pack("=IHHHH", 0xffffff, int(each["vendor"], 16),
                                 int(each["device"], 16), 0xffff, 0xffff)
                     for each in ours["pci_ids"])
    assert table + bytes(12) in (build / "drivers/bus/libmlxk_bus.so").read_bytes()


def test_a_row_of_a_new_form_stops_the_build(mlxk):
    table = mlxk.scratch / "table.c"
    table.write_text("const struct mlxk_devarg args[] = {\n\t{ .key = KEY },\n\t{ 0 },\n};\n")
    run = mlxk.run(SOURCE / "buildtools/pmdinfo", "name", table, status=1)
    assert "cannot read this row" in run.stderr and ".key = KEY" in run.stderr
