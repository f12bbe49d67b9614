# SPDX-License-Identifier: BSD-3-Clause
"""doc/device-arguments.md against the driver's tables and its probe, and the driver's name."""

import re

import pytest
from control_support import OURS, STOCK, DpdkTestpmd
from harness import PORTS, SOURCE, eal

KINDS = {"NUMBER": "Honoured", "IGNORED": "Ignored", "REFUSED": "Declined"}
CONSTANTS = {"UINT16_MAX": "65535", "MLXK_DEVARG_UNSET": "automatic"}


def documented():
    """Each key's section and, if it is honoured, its lowest, highest and default value."""
    found = {}
    for section in (SOURCE / "doc/device-arguments.md").read_text().split("\n## ")[1:]:
        title = section.partition("\n")[0]
        for keys, *cells in (row.split(" | ") for row in re.findall(r"(?m)^\| (`.*) \|$", section)):
            values = (*cells[0].split("–"), cells[1]) if title == "Honoured" else ()
            if title == "Declined" and cells[0] != "none":
                values = tuple(cells[0].split(", "))
            for key in re.findall(r"`([a-z0-9_]+)`", keys):
                assert key not in found
                found[key] = (title, *values)
    return found


def test_the_manual_lists_the_tables():
    source = "".join((SOURCE / name).read_text()
                     for name in ("drivers/net/args.c", "drivers/bus/adapter.c"))
    tables = {key: (KINDS[kind],) for key, kind in
              re.findall(r'{ "(\w+)", MLXK_DEVARG_(?!TEXT)(\w+)', source)}
    tables |= {key: ("Ignored",) for key in re.findall(r'IGNORED\("(\w+)"', source)}
    for key, *values in re.findall(r'NUMBER\("(\w+)",\s+\w+,\s+(\w+),\s+(\w+),\s+(\w+)\)', source):
        tables[key] = ("Honoured", *(CONSTANTS.get(value, value) for value in values))
    for key, bound in re.findall(r'SIGNED\("(\w+)",\s+\w+,\s+(\d+)\)', source):
        tables[key] = ("Honoured", f"-{bound}", bound, "0")
    for key, low, high in re.findall(r'LIMITED\("(\w+)",\s+(\d+),\s+(\d+)', source):
        tables[key] = ("Declined", *map(str, range(int(low), int(high) + 1)))
    assert documented() == tables and len(tables) > 40


def test_the_probe_does_what_the_manual_says(mlxk):
    mlxk.env["MLXK_DRIVER_NAME"] = OURS  # With no stock driver, a declined probe fails.
    testpmd = DpdkTestpmd(mlxk, options=["--model", "cx7"])

    def attach(argument):
        """Whether the probe succeeds, and what our driver logs."""
        before = len(testpmd.process.stderr)
        attached = "is attached" in testpmd.ask(f"port attach {PORTS[1]},{argument}")
        if attached:
            testpmd.ask("port detach 1")
        return attached, "".join(re.findall(r"mlxk: .*", testpmd.process.stderr[before:]))

    for key, (section, *values) in documented().items():
        if section == "Honoured":
            assert attach(f"{key}={values[0]},{key}={values[1]}") == (True, ""), key
            attached, log = attach(f"{key}={int(values[1]) + 1}")
            assert not attached and f"from {values[0]} to {values[1]}" in log
        else:
            assert [attach(f"{key}={value}") for value in values] == [(True, "")] * len(values)
            attached, log = attach(f"{key}=3")
            assert attached == (section == "Ignored")
            assert f"{key}=3 is {'ignored' if attached else 'not supported'}: " in log
    assert "no other flow engine" in attach("dv_flow_en=3")[1]
    testpmd.quit()


def probed(process):
    return re.findall(r"Probe PCI driver: (\w+) .* device: (\S+)", process.stderr)


# dpdk-testpmd links the stock driver, and dpdk-test has EAL load it after ours.
@pytest.mark.parametrize("program", ["dpdk-testpmd", "dpdk-test"])
@pytest.mark.parametrize("name", ["", "mlx5_pci", "net_mlx5"])
def test_a_new_name_removes_the_stock_driver(mlxk, program, name):
    """Port 1 is skipped, which shows whether the stock driver is there to take it."""
    arguments = ["--", "-i", "--no-mlockall", "--total-num-mbufs=4096"] * ("pmd" in program)
    run = mlxk.sim(program, *mlxk.load_drivers(), *eal(*PORTS), *arguments, input="quit\n",
                   env={"MLXK_DRIVER_NAME": name, "MLXK_SKIP": PORTS[1]})
    ours = [(name or OURS, port) for port in PORTS]
    assert probed(run) == ours + ([] if name else [(STOCK, PORTS[1])])
    assert ("MLXK_DRIVER_NAME has removed" in run.stderr) == bool(name)


def test_our_ports_carry_the_new_name(mlxk):
    mlxk.env["MLXK_DRIVER_NAME"] = STOCK
    testpmd = DpdkTestpmd(mlxk, "--forward-mode=rxonly", driver=STOCK,
                          options=["--wire", "loopback"],
                          eal_args=[*mlxk.load_drivers(), *eal(f"{PORTS[0]},tx_vec_en=1")])
    testpmd.ask("start tx_first")
    testpmd.wait_for("show port stats 0", "RX-packets", 32)
    assert "tx_vec_en=1 is ignored" in testpmd.quit().stderr
