# SPDX-License-Identifier: BSD-3-Clause
"""What the model's kernel shows of e-switches and bonds, judged by iproute2 and ethtool."""

import json

import pytest
from harness import PORTS

SWITCHDEV = "--set eswitch=switchdev"
TWO_PORTS = "--wire cable --vf none --sf none --wire cable --vf none"
MANY = f"{SWITCHDEV} --set spare_vfs=300" + " --vf none" * 62


def shell(mlxk, options, script, **how):
    return mlxk.sim("sh", "-ec", script, options=options.split(), **how).stdout


def links(mlxk, options, script="true"):
    shown = json.loads(shell(mlxk, options, f"{script}; ip -j -d link"))
    return {link["ifname"]: link for link in shown if link["ifindex"] > 30000}


def verbs_ports(mlxk, options):
    shown = json.loads(shell(mlxk, options, "rdma -j link"))
    return {link["netdev"]: (link["ifname"], link["port"]) for link in shown if "netdev" in link}


@pytest.mark.parametrize("options, names", [
    ("", {"enp8s0f0": "p0", "enp8s0f1": "p1"}),
    (f"{SWITCHDEV} {TWO_PORTS}",
     {"enp8s0f0": "p0", "enp8s0f0r0": "pf0vf0", "en8f0pf0sf0": "pf0sf0", "enp8s0f1": "p1",
      "enp8s0f1r0": "pf1vf0", "enp8s0f0v0": None, "enp8s0f0s0": None, "enp8s0f1v0": None}),
    (f"{SWITCHDEV} --model bf2 --wire loopback --host-pf none --vf none",
     {"enp8s0f0": "p0", "pf0hpf": "c1pf0", "enp8s0f0r0": "c1pf0vf0"}),
])
def test_netlink_and_sysfs_name_the_switchs_ports(mlxk, options, names):
    shown = links(mlxk, options)
    assert {name: link.get("phys_port_name") for name, link in shown.items()} == names
    for name in filter(names.get, names):
        assert shell(mlxk, options, f"cd /sys/class/net/{name}; cat phys_port_name phys_switch_id"
                     ).split() == [names[name], shown["enp8s0f0"]["phys_switch_id"]]


def test_functions_are_on_their_buses(mlxk):
    assert shell(mlxk, f"{SWITCHDEV} {TWO_PORTS}", """
        ls /sys/bus/pci/devices; cat /sys/bus/pci/devices/0000:08:01.1/device
        realpath /sys/bus/pci/devices/0000:08:01.1/physfn /sys/bus/auxiliary/devices/mlx5_core.sf.3
        ls /sys/bus/auxiliary/devices/mlx5_core.sf.3/infiniband/mlx5_3/device/net""").split() == [
        *PORTS, "0000:08:01.0", "0000:08:01.1", "0x101e", f"/sys/bus/pci/devices/{PORTS[1]}",
        f"/sys/bus/pci/devices/{PORTS[0]}/mlx5_core.sf.3", "enp8s0f0s0"]


def test_the_uplinks_verbs_port_follows_those_of_its_functions(mlxk):
    ports = verbs_ports(mlxk, f"{SWITCHDEV} {TWO_PORTS}")
    assert ("mlx5_0", 2) == ports["enp8s0f0r0"] < ports["en8f0pf0sf0"] < ports["enp8s0f0"]
    assert ("mlx5_1", 2) == ports["enp8s0f1r0"] < ports["enp8s0f1"] < ports["enp8s0f0v0"]

    ports = verbs_ports(mlxk, f"{SWITCHDEV} --set lag=1 {TWO_PORTS}")
    assert "enp8s0f1" not in ports
    assert ports["enp8s0f1r0"] == ("mlx5_bond_0", ports["enp8s0f0"][1] + 2)


def test_long_lists_come_whole(mlxk):
    assert len(links(mlxk, MANY)) == len(verbs_ports(mlxk, MANY)) == 2 + 2 * 62


def test_a_bond_has_its_members_link_and_gives_them_its_mtu(mlxk):
    options = "--set lag=1 --wire loopback --wire loopback"
    one_out = "ip link set enp8s0f0 carrier off"
    shown = links(mlxk, options, f"{one_out}; ip link set bond0 mtu 9000")
    assert [(link["mtu"], link.get("master"), link["operstate"]) for link in shown.values()] == [
        (9000, "bond0", "DOWN"), (9000, "bond0", "UP"), (9000, None, "UP")]
    shown = links(mlxk, options, f"{one_out}; ip link set enp8s0f1 carrier off")
    assert shown["bond0"]["operstate"] == "DOWN"


def test_functions_and_representors_go_with_their_port(mlxk):
    assert sorted(links(mlxk, f"{SWITCHDEV} {TWO_PORTS}", "ip link delete enp8s0f0")) == [
        "enp8s0f1", "enp8s0f1r0", "enp8s0f1v0"]


@pytest.mark.parametrize("options, message", [
    ("--vf none", "--set eswitch=switchdev"),
    (f"{SWITCHDEV} --set vf=1 --sf none", "physical function"),
    (f"{SWITCHDEV} --vf cable", "a pcap, tap or socket wire, or none"),
    (f"{SWITCHDEV} --host-pf none", "only a BlueField"),
    (f"{MANY} --sf none", "too many functions"),
    ("--wire none", "a port needs a wire"),
    ("--set lag=1 --wire loopback", "needs two ports"),
    (f"{SWITCHDEV} --set lag=1 --set port_metadata=0", "needs port_metadata=1"),
])
def test_a_wrong_command_line(mlxk, options, message):
    assert message in mlxk.sim("true", options=options.split(), status=2).stderr
