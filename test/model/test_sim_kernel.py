# SPDX-License-Identifier: BSD-3-Clause
"""The kernel's side of the software adapter, judged by rdma-core, iproute2 and ethtool."""

import json
import re
import sys
from pathlib import Path

import pytest
from harness import PORTS, VIOLATION
from sim_session import INTERFACES, MACS

CLIENT = Path(__file__).with_name("uverbs_client.py")


def shell(mlxk, script, *settings, **how):
    return mlxk.sim("sh", "-ec", script, options=[f"--set={each}" for each in settings], **how)


def link(mlxk, script, *settings, port=0):
    return json.loads(shell(mlxk, f"{script}; ip -j -d link show {INTERFACES[port]}",
                            *settings).stdout)[0]


@pytest.mark.parametrize("options, device_id", [
    ([], 0x101d), (["--model=cx4lx"], 0x1015), (["--model=cx5"], 0x1017), (["--model=cx7"], 0x1021),
    (["--model=bf2"], 0xa2d6), (["--model=bf3"], 0xa2dc), (["--set=vf=1", "--model=cx5"], 0x1018),
    (["--set=devx=0"], 0x101d),
])
def test_ibv_devinfo(mlxk, options, device_id):
    run = mlxk.sim("ibv_devinfo", "-v", options=options)
    assert run.stderr == ""
    assert sorted(re.findall(r"hca_id:\s+(\S+)", run.stdout)) == ["mlx5_0", "mlx5_1"]
    assert re.findall(r"vendor_part_id:\s+(\d+)", run.stdout) == [str(device_id)] * 2
    assert len(set(re.findall(r"GID\[  0\]:\s+(fe80\S+)", run.stdout))) == 2


def test_only_the_adapter_is_on_the_bus(mlxk):
    run = shell(mlxk, "ls /sys/bus/pci/devices; ls /sys/class/infiniband/mlx5_1/device/net;"
                "realpath /sys/class/net/enp8s0f0/device")
    assert run.stdout.split() == [*PORTS, INTERFACES[1], f"/sys/bus/pci/devices/{PORTS[0]}"]


@pytest.mark.parametrize("name", [
    "opcodes_belong_to_methods", "command_must_name_its_handle", "firmware_refusal_has_a_reply",
    "only_mapped_memory_is_registered", "root_rules", "root_rule_leads_to_a_table",
    "malformed_ioctls",
])
def test_refusals_are_violations_only_when_strict(mlxk, name):
    for strict in (False, True):
        run = mlxk.sim(sys.executable, "-B", CLIENT, name, strict=strict,
                       status=VIOLATION if strict else 0)
        assert run.stdout == "passed\n" and "mlxk-sim: " in run.stderr, run


def test_violation_of_a_child_counts(mlxk):
    shell(mlxk, f"{sys.executable} -B '{CLIENT}' malformed_ioctls; exit 3", status=VIOLATION)


@pytest.mark.parametrize("name, options", [
    ("without_net_raw", ["--set=net_raw=0"]), ("without_blueflame", ["--set=blueflame=0"]),
    ("asynchronous_query", []), ("close_frees_everything", []), ("port_events_and_removal", []),
    ("link_events_stop_with_the_socket", []), ("imported_context", []),
])
def test_scenario(mlxk, name, options):
    assert mlxk.sim(sys.executable, "-B", CLIENT, name, options=options).stdout == "passed\n"


def test_ports_are_listed_beside_the_hosts_interfaces(mlxk):
    links = {each["ifname"]: each for each in json.loads(shell(mlxk, "ip -j link").stdout)}
    assert "lo" in links and tuple(links[name]["address"] for name in INTERFACES) == MACS


def test_changes_last_across_processes(mlxk):
    state = link(mlxk, "ip link set enp8s0f0 mtu 9978 promisc on address 02:01:02:03:04:05;"
                 "! ip link set enp8s0f0 mtu 9979")
    assert (state["mtu"], state["max_mtu"], state["address"]) == (9978, 9978, "02:01:02:03:04:05")
    assert "PROMISC" in state["flags"] and state["operstate"] == "UP"


@pytest.mark.parametrize("change", ["down", "carrier off"])
def test_cable_carries_the_link_state(mlxk, change):
    assert "NO-CARRIER" in link(mlxk, f"ip link set enp8s0f0 {change}", port=1)["flags"]


def test_state_at_the_start(mlxk):
    state = link(mlxk, "true", "mtu=4000", "link=down")
    assert state["mtu"] == 4000 and "UP" not in state["flags"]


@pytest.mark.parametrize("change", ["ip link set enp8s0f0 down", "ip link set enp8s0f0 mtu 2000",
                                    "bridge fdb add 02:00:00:00:00:07 dev enp8s0f0"])
def test_changes_need_net_admin(mlxk, change):
    assert "not permitted" in shell(mlxk, f"! {change}", "net_admin=0").stderr


def test_address_list(mlxk):
    run = shell(mlxk, """
        for last in 7 8; do bridge fdb add 02:00:00:00:00:0$last dev enp8s0f0; done
        bridge fdb del 02:00:00:00:00:07 dev enp8s0f0
        bridge fdb add 02:00:00:00:00:08 dev enp8s0f0 || echo twice
        bridge fdb del 02:00:00:00:00:07 dev enp8s0f0 || echo gone
        bridge fdb show dev enp8s0f0; bridge fdb show dev enp8s0f1""")
    assert run.stdout.split() == ["twice", "gone", "02:00:00:00:00:08", "self", "permanent"]


def test_ethtool(mlxk):
    info = shell(mlxk, "ethtool -i enp8s0f1").stdout
    assert "driver: mlx5_core" in info and f"bus-info: {PORTS[1]}" in info
    every, fewer = (shell(mlxk, "ethtool -S enp8s0f0", *settings).stdout.splitlines()
                    for settings in ([], ["missing_counter=tx_packets_phy"]))
    every.remove("     tx_packets_phy: 0")
    assert every == fewer
