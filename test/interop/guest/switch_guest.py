# SPDX-License-Identifier: BSD-3-Clause
"""Linux's own switchdev mode, on a BlueField with two VFs. buildtools/check-guest runs it."""

import re

import pytest
from control_support import OURS, STOCK
from eswitch_support import SOURCE, SWITCHDEV, Wire, some, tagged, with_representors
from guest import PATIENCE_S, POOL, Guest, Testpmd, quoted
from harness import wait_for
from linux_differences import IN_SWITCHDEV_ON_6_1, unexplained

# With this seed the modelled kernel has no room for subfunctions, as Debian's has none.
BLUEFIELD = ["--model", "bf2", "--seed", "4", *SWITCHDEV]
WIRES = {"uplink": "--wire", "host": "--host-pf", "a": "--vf", "b": "--vf"}
INTERFACES = {"uplink": "enp8s0f0", "host": "pf0hpf", "a": "enp8s0f0r0", "b": "enp8s0f0r1"}
UDP = "eth / ipv4 / udp dst is 1"


@pytest.fixture(scope="module", params=[1, 0], ids=["metadata", "no-metadata"])
def guest(request, build, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("guest")
    options = [*BLUEFIELD, "--set", f"port_metadata={request.param}"]
    machine = Guest(build, scratch, *options,
                    *(word for name, kind in WIRES.items() for word in (kind, f"socket:{name}")))
    machine.options = options
    machine.sh("true")
    machine.wires = {name: Wire(scratch / name) for name in WIRES}
    for wire in machine.wires.values():
        wire.socket.settimeout(PATIENCE_S)
    yield machine
    machine.shut_down()
    assert [wire.rest() for wire in machine.wires.values()] == [[]] * len(WIRES)


def passes(guest, source, to, frames, arriving=None):
    guest.wires[source].send(frames)
    guest.wires[to].expect(arriving or frames)


def reaches_the_kernel(guest, *names):
    """A representor's statistics are those of its vport, so ask for the slow path's."""
    for name in names:
        count = f"ethtool -S {INTERFACES[name]} | awk '$1 == \"rx_packets:\" {{ print $2 }}'"
        before = int(guest.sh(count))
        guest.wires[name].send(some(1, 2))
        guest.wait_for(f"(($({count}) == {before + 2}))")


def test_linux_receives_and_sends_on_each_representor(guest):
    reaches_the_kernel(guest, *WIRES)
    for number, (name, interface) in enumerate(INTERFACES.items()):
        guest.send(interface, some(number))
        guest.wires[name].expect(some(number))


def add_rule(pmd, port, pattern, actions):
    answer = pmd.ask(f"flow create {port} transfer pattern {pattern} / end actions {actions} / end")
    found = re.search(r"Flow rule #(\d+) created", answer)
    assert found, answer
    return found[1]


def leave_by(port):
    return f"represented_port ethdev_port_id {port}"


def start(guest, driver, *prefix):
    pmd = Testpmd(guest, "pmd", *prefix, "dpdk-testpmd", *(guest.drivers if driver == OURS else []),
                  "-l", "0-1", "--no-huge", "-m", "256", "--no-shconf", "-a",
                  with_representors("vf[0-1]"), "--", "-i", "--port-topology=chained",
                  "--no-flush-rx", *POOL)
    shown = pmd.ask("show port summary all", "start")
    assert re.findall(r" (mlx[5k])_pci ", shown) == [driver[:4]] * 3
    return pmd


def forward_and_then_transfer(guest, pmd):
    for count, (source, to) in enumerate([("uplink", "a"), ("a", "b"), ("b", "uplink")], 3):
        passes(guest, source, to, some(7, count))
    reaches_the_kernel(guest, "host")
    rule = add_rule(pmd, 0, f"represented_port ethdev_port_id is 0 / {UDP}",
                    f"count / {leave_by(2)}")
    passes(guest, "uplink", "b", some(1, 6))
    wait_for(lambda: "\nhits: 6\n" in pmd.ask(f"flow query 0 {rule} count"), "the hits", PATIENCE_S)
    assert [pmd.received(port) for port in range(3)] == [3, 4, 5]


@pytest.mark.parametrize("driver", [STOCK, OURS], ids=["stock", "ours"])
def test_representors_forward_and_transfer_rules_act(guest, driver):
    pmd = start(guest, driver)
    forward_and_then_transfer(guest, pmd)
    add_rule(pmd, 1, UDP,
             f"of_push_vlan ethertype 0x8100 / of_set_vlan_vid vlan_vid 5 / {leave_by(0)}")
    add_rule(pmd, 2, UDP, "set_mac_dst mac_addr 02:00:00:00:00:99 / port_id id 1")
    passes(guest, "a", "uplink", some(1), tagged(some(1), 5))
    passes(guest, "b", "a", some(1), some(1, to=SOURCE))
    pmd.ask("flow flush 2")
    passes(guest, "b", "uplink", some(1))
    pmd.quit()
    reaches_the_kernel(guest, "uplink", "a", "b")


def test_firmware_tables_switch_too_and_linux_frees_them_after_a_kill(guest):
    pmd = start(guest, OURS, "setpriv", "--bounding-set=-sys_rawio")
    forward_and_then_transfer(guest, pmd)
    pmd.kill()
    reaches_the_kernel(guest, "uplink", "a", "b")


def test_the_modelled_kernel_answers_as_linux_does(guest, mlxk):
    command = [mlxk.build / "test/model/sim-answers", "queues", "devx", "rules",
               "software steering", "switch", "verbs ports"]
    functions = ["--wire", "pcap:", "--host-pf", "none", "--vf", "none", "--vf", "none"]
    ours = mlxk.sim(*command, options=[*guest.options, *functions], strict=False).stdout
    assert "switch: drop = ok" in ours
    known = IN_SWITCHDEV_ON_6_1 if guest.series == "6.1" else []
    assert unexplained(ours, guest.sh(quoted(*command)), guest.series, known) == []
