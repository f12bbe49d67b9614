# SPDX-License-Identifier: BSD-3-Clause
"""What mlxkit cannot serve goes to the stock driver untouched, and mlxk-info says so."""

import json
import re

import pytest
from control_support import OURS, STOCK, DpdkTestpmd, shared_eal
from harness import PORTS, SOURCE, eal
from sim_session import stock_command

MANUAL = (SOURCE / "doc/tools.md").read_text()
LEFT = "leaving it to the stock driver"
RUN_FOLDER = re.compile(r"mlxk-sim\.\w+")
HUGEPAGES = ["--hugepages", "256"]


def set_options(settings):
    return [word for setting in settings.split() for word in ("--set", setting)]


def probe(mlxk, device, *options, before=(), **how):
    """The run of a program that only probes, and the drivers that were tried in turn."""
    run = mlxk.sim(*before, "dpdk-test", *mlxk.load_drivers(), *eal(device), input="quit\n",
                   options=options, strict=False, status=None, **how)
    return run, re.findall(r"Probe PCI driver: (\w+)", run.stderr)


def problems(mlxk, device, *options, status=1, before=()):
    found = json.loads(mlxk.sim(*before, mlxk.build / "app/mlxk-info", "--json", device,
                                options=options, status=status).stdout)
    return found["problems"] + found["adapters"][0]["problems"]


@pytest.mark.parametrize("settings, name, cure", [
    ("devx=0", "no_devx", f"mlxconfig -d {PORTS[0]} set UCTX_EN=1"),
    ("vf=1 hypervisor=vmware", "vmware", "ip link add link enp8s0f0 type vlan"),
    ("glue=missing", "no_glue", "MLXK_GLUE_PATH"),
    ("glue=foreign", "glue_version", "from one release"),
])
def test_a_host_that_we_cannot_serve(mlxk, settings, name, cure):
    problem, = problems(mlxk, PORTS[0], *set_options(settings))
    assert (problem["id"], problem["declined"]) == (name, True) and cure in problem["message"]
    assert re.search(rf"(?m)^\| `{name}` .*{settings.split()[-1]}`", MANUAL)

    run, tried = probe(mlxk, PORTS[0], *set_options(settings))
    assert tried == [OURS, STOCK] and f"mlxk: {PORTS[0]}: {LEFT}" in run.stderr
    assert RUN_FOLDER.sub("", problem["message"]) in RUN_FOLDER.sub("", run.stderr)


@pytest.mark.parametrize("settings", ["", "vf=1 hypervisor=vmware"])
def test_a_declined_adapter_is_only_queried(mlxk, settings):
    """The variable removes the stock driver, so the whole trace is ours."""
    run, _ = probe(mlxk, PORTS[0], "--trace", "trace", *set_options(settings),
                   env={"MLXK_DRIVER_NAME": OURS})
    trace = (mlxk.scratch / "trace").read_text()
    assert "QUERY_HCA_CAP" in trace and LEFT not in run.stderr
    assert bool(re.search("CREATE_|SET_FLOW|ALLOC_TRANSPORT", trace)) == (not settings)
    assert ("cannot be used" in run.stderr) == bool(settings)


@pytest.mark.parametrize("settings, arguments", [
    ("vf=1 eswitch=switchdev lag=1", ""),
    ("dual_port_roce=1", ""),
    ("hypervisor=vmware", ""),
    ("vf=1 hypervisor=vmware", ",vf_nl_en=0"),
    ("eswitch=switchdev lag=1", ",class=crypto:dma"),
])
def test_a_host_that_only_looks_alike_is_served(mlxk, settings, arguments):
    run, tried = probe(mlxk, PORTS[0] + arguments, *set_options(settings))
    assert tried == [OURS] and "cannot be used" not in run.stderr


@pytest.mark.parametrize("argument, declined", [
    ("delay_drop=1", True), ("representor=pf0", True), ("tx_pp=-500", True), ("class=vdpa", True),
    ("class=eth:regex", True), ("dv_flow_en=two", False), ("class=ether", False),
    ("representor=vfx", False),
])
def test_a_feature_that_we_lack_is_declined_and_a_mistake_is_not(mlxk, argument, declined):
    run, tried = probe(mlxk, f"{PORTS[0]},{argument}")
    assert tried == [OURS] + [STOCK] * declined
    assert re.search(f"mlxk: .*{re.split('[=:]', argument)[-1]}", run.stderr)


@pytest.mark.parametrize("mode, arguments, declined", [
    ("switchdev", "", True), ("switchdev", ",dv_esw_en=0", False), ("legacy", "", False),
])
def test_rules_that_would_see_every_vport_are_declined(mlxk, mode, arguments, declined):
    run, tried = probe(mlxk, f"{PORTS[0]},repr_matching_en=0{arguments}",
                       *set_options(f"eswitch={mode}"))
    assert tried == [OURS] + [STOCK] * declined
    assert ("repr_matching_en=0 is not supported" in run.stderr) == declined


@pytest.mark.parametrize("device_id, model", [
    (0x1025, "ConnectX-9"), (0x1027, "ConnectX-10"), (0x2101, "ConnectX-10 C2C"),
    (0xa2df, "BlueField-4"),
])
def test_the_newest_adapters_are_taken(mlxk, device_id, model):
    path = f"$MLXK_SIM_RUN/root/sys/bus/pci/devices/{PORTS[0]}/device"
    before = ["sh", "-c", f'echo {device_id:#x} >{path} && exec "$@"', "sh"]
    assert model in mlxk.sim(*before, mlxk.build / "app/mlxk-info").stdout
    run, tried = probe(mlxk, PORTS[0], before=before)
    assert tried == [OURS] and "cannot be used" not in run.stderr


def test_drivers_of_another_point_release_take_no_device(mlxk):
    mlxk.run("cc", "-shared", "-xc", "-", "-o", "upgraded.so",
             input="unsigned int rte_version_minor(void) { return 99; }\n")
    before = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD ./upgraded.so" exec "$@"', "sh"]
    problem, = problems(mlxk, PORTS[0], before=before)
    assert (problem["id"], problem["declined"]) == ("other_dpdk", True)
    run, tried = probe(mlxk, PORTS[0], before=before, env={"MLXK_DRIVER_NAME": OURS})
    assert tried == [STOCK] and problem["message"] in run.stderr
    assert "cannot be used" not in run.stderr


@pytest.mark.parametrize("arguments, skip, driver", [
    ("", "", "mlxk"), (",delay_drop=0", PORTS[1], "mlxk"),
    ("", f"{PORTS[1]},mlx5_core.sf.1", "mlx5"), (",dv_xmeta_en=1", "", "mlx5"),
])
def test_a_subfunction_is_taken_skipped_or_declined(mlxk, arguments, skip, driver):
    mlxk.env["MLXK_SKIP"] = skip
    command = stock_command([*mlxk.load_drivers(), *eal(), "-a",
                             "auxiliary:mlx5_core.sf.1" + arguments])
    run = mlxk.sim(*command, input="show port summary all\nquit\n",
                   options=[*set_options("eswitch=switchdev"), "--wire", "pcap:", "--sf", "none"])
    assert f"mlx5_core.sf.1 {driver}_auxiliary" in run.stdout


def statistics_in_a_secondary(mlxk, primary, device, status):
    return primary.session.run("dpdk-proc-info", *mlxk.load_drivers(), "-a", device, "--",
                               "--stats", status=status).output


@pytest.mark.parametrize("settings, arguments", [
    ("vf=1 hypervisor=vmware", ""), ("", ",dv_xmeta_en=1"),
])
def test_a_secondary_follows_a_primary_that_declined(mlxk, settings, arguments):
    device = PORTS[0] + arguments
    primary = DpdkTestpmd(mlxk, driver=STOCK, options=HUGEPAGES + set_options(settings),
                          eal_args=shared_eal(mlxk, devices=[device]))
    assert "statistics for port 0" in statistics_in_a_secondary(mlxk, primary, device, 0)
    primary.quit()


def test_a_secondary_never_leaves_our_port_to_the_stock_driver(mlxk):
    primary = DpdkTestpmd(mlxk, options=HUGEPAGES, eal_args=shared_eal(mlxk, devices=PORTS[:1]))
    output = statistics_in_a_secondary(mlxk, primary, f"{PORTS[0]},delay_drop=1", 1)
    assert "delay_drop=1 is not supported" in output and "mlx5_" not in output
    mlxk.env["MLXK_SKIP"] = PORTS[0]
    output = statistics_in_a_secondary(mlxk, primary, PORTS[0], 0)
    assert "statistics for port 0" in output and "mlx5_" not in output
    primary.quit()
