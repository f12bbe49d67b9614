# SPDX-License-Identifier: BSD-3-Clause
"""Debian's Open vSwitch, unmodified, switches two Linux stacks through two of our ports."""

import os
import re
import shlex

from harness import PORTS, SOURCE

PROGRAMS = SOURCE / ".deps/programs/usr"
PINGS = 20

# It runs in a network namespace of its own. That and one more are the two hosts.
SCRIPT = """
    unshare -n sleep 600 & holder=$!
    trap 'kill $(jobs -p); wait' EXIT
    ovsdb-tool create conf.db {programs}/share/openvswitch/vswitch.ovsschema
    ovsdb-server conf.db --remote=punix:db.sock &
    ovs-vsctl --retry --no-wait init -- set Open_vSwitch . other_config:dpdk-init=true \\
        other_config:hw-offload=true other_config:per-port-memory=true \\
        other_config:pmd-cpu-mask={cpu_mask:x} other_config:dpdk-extra={eal} \\
        other_config:max-idle=600000
    (exec -a ovs-vswitchd ovs-vswitchd-dpdk --pidfile --log-file=switch.log -vconsole:off) &
    switch=$!
    ovs-vsctl add-br br0 -- set bridge br0 datapath_type=netdev \\
        -- add-port br0 p0 -- set Interface p0 type=dpdk options:dpdk-devargs={ports[0]} \\
        -- add-port br0 p1 -- set Interface p1 type=dpdk options:dpdk-devargs={ports[1]}
    ovs-vsctl get Interface p0 status:driver_name -- get Interface p1 status:driver_name >drivers

    while [ /proc/$holder/ns/net -ef /proc/$$/ns/net ]; do sleep .05; done
    ip link set right netns $holder
    printf 'address add 192.0.2.2/24 dev right\\nlink set right up' |
        nsenter -t $holder -n ip -batch -
    printf 'address add 192.0.2.1/24 dev left\\nlink set left up' | ip -batch -

    flows() {{ ovs-appctl dpctl/dump-flows -m | grep 'eth_type(0x0800)'; }}
    until ping -c 1 -W 1 192.0.2.2 && [ $(flows | grep -c offloaded:partial) = 2 ]; do
        kill -0 $switch
        sleep .1
    done
    ovs-appctl dpif-netdev/pmd-stats-clear
    for _ in $(seq {pings}); do ping -c 1 -W 60 192.0.2.2; done
    ovs-appctl dpif-netdev/pmd-stats-show >statistics

    ovs-vsctl del-br br0
    ovs-appctl exit --cleanup
    wait $switch"""


def test_namespaces_ping_through_offloaded_flows(mlxk, tap_devices):
    assert PROGRAMS.is_dir(), "Open vSwitch is missing: run buildtools/setup"
    eal = " ".join(map(str, [*mlxk.load_drivers(), "--no-telemetry"]))
    script = SCRIPT.format(programs=shlex.quote(str(PROGRAMS)), eal=shlex.quote(f'"{eal}"'),
                           cpu_mask=1 << max(os.sched_getaffinity(0)), ports=PORTS, pings=PINGS)
    folders = ("bin", "sbin", "lib/openvswitch-switch-dpdk")
    env = {f"OVS_{name}DIR": str(mlxk.scratch) for name in ("RUN", "LOG", "DB", "SYSCONF")}
    env["PATH"] = ":".join([*(str(PROGRAMS / folder) for folder in folders), mlxk.env["PATH"]])
    env["RUNTIME_DIRECTORY"] = str(mlxk.scratch)
    mlxk.run("unshare", "-Urn", mlxk.launcher, "--strict", "--hugepages", "512", "--wire",
             "tap:left", "--wire", "tap:right", "--", "bash", "-ec", script, env=env)

    assert (mlxk.scratch / "drivers").read_text().split() == ["mlxk_pci"] * 2
    # The switch finds a flow by this count only through the mark that our rule put on the packet.
    marked = re.findall(r"(?i)phwol hits: +(\d+)", (mlxk.scratch / "statistics").read_text())
    assert sum(map(int, marked)) >= 2 * PINGS
    assert not re.findall(r".*\|(?:ERR|EMER)\|.*", (mlxk.scratch / "switch.log").read_text())
