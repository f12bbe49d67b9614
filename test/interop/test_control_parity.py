# SPDX-License-Identifier: BSD-3-Clause
"""One script of dpdk-testpmd's commands has the same results on our driver and the stock one."""

import re

import pytest
from control_support import OURS, STOCK, DpdkTestpmd
from sim_session import MACS, capture, frame, frames_in

BROADCAST, GROUP, FRIEND = "ff:ff:ff:ff:ff:ff", "01:00:5e:00:00:05", "02:00:00:00:00:77"
STATS, XSTATS = "show port stats 0", "show port xstats 0"
LINK = ("MAC address", "Firmware-version", "Link status", "Link speed", "Link duplex",
        "Autoneg status", "MTU", "Promiscuous mode", "Allmulticast mode")


def on_both(mlxk, script, *args, options):
    results = []
    for driver in (STOCK, OURS):
        testpmd = DpdkTestpmd(mlxk, *args, driver=driver, options=options)
        results.append(script(testpmd))
        testpmd.quit()
    assert results[1] == results[0]
    return results[1]


def fields(text):
    return dict(re.findall(r"(?m)^ *([\w -]+): (.*?) *$", text))


def link(testpmd, names=LINK):
    shown = fields(testpmd.ask("show port info 0"))
    return {name: shown[name] for name in names}


def interface(testpmd):
    """What the kernel has of the port: its flags, MTU and further addresses."""
    text = testpmd.shell("ip link show $IF; bridge fdb show dev $IF").stdout
    # The stock driver also adds the interface's own, which takes CAP_NET_ADMIN to no effect.
    further = set(re.findall(r"(\S+) self", text)) - {MACS[0]}
    return re.search(r"<.*> mtu \d+", text)[0], sorted(further)


@pytest.mark.parametrize("model", ["cx4lx", "cx6dx", "bf3"])
def test_link_mtu_pause_and_module(mlxk, model):
    def change_link(testpmd, command):
        events = testpmd.process.stdout.count("link state change event")
        testpmd.ask(command)
        testpmd.process.wait_until(
            lambda: testpmd.process.stdout.count("link state change event") > events, "the event")
        return link(testpmd, ["Link status"]), interface(testpmd)

    def script(testpmd):
        testpmd.ask("set promisc 0 off")
        module = re.findall(r"(?m)^0.*", testpmd.ask("show port 0 module_eeprom"))
        assert len(module) == 640 // 16
        seen = [link(testpmd), interface(testpmd), module]
        seen += [change_link(testpmd, f"set link-{way} port 0") for way in ("down", "up")]
        for command in ("port config mtu 0 1900", "port config mtu 0 9979",
                        "set flow_ctrl rx off 0", "set flow_ctrl tx off 0"):
            testpmd.ask(command)
            seen += [link(testpmd), interface(testpmd),
                     re.findall(r"x pause: (\w+)", testpmd.ask("show port 0 flow_ctrl"))]
        return seen

    seen = on_both(mlxk, script, options=["--model", model, "--wire", "loopback"])
    assert seen[-3]["MTU"] == "1900" and seen[-1] == ["off", "off"]


@pytest.mark.parametrize("vf", [0, 1])
def test_frames_and_counters(mlxk, vf):
    frames = [frame(n, 60 + 7 * n, to) for n in range(60) for to in (BROADCAST, MACS[0])]
    (mlxk.scratch / "in").write_bytes(capture(frames))

    def script(testpmd):
        testpmd.ask("start")
        testpmd.shell("ip link set $IF carrier on")
        testpmd.wait_for(XSTATS, "tx_unicast_packets", len(frames) // 2)
        testpmd.ask("stop")
        counters = fields(testpmd.ask(XSTATS))
        # Only it schedules sending, and has hairpin queues, whose drops later releases count.
        # Only we show TRex's counters where the kernel lacks them.
        unshared = "tx_pp_|hairpin_out_of_buffer" + ("|.x_phy_.*errors" if vf else "")
        return ({name: value for name, value in counters.items() if not re.match(unshared, name)},
                re.findall(r"\b([RT]X-\w+): +(\d+)", testpmd.ask(STATS)))

    wire = "pcap:in=in,out=out"
    counters, _ = on_both(mlxk, script, options=["--wire", wire, f"--set=vf={vf}",
                                                 "--set=link=unplugged"])
    assert counters["rx_good_packets"] == counters["tx_q0_packets"] == str(len(frames))
    assert frames_in(mlxk.scratch / "out") == frames


def test_missed_frames(mlxk):
    def script(testpmd):
        testpmd.ask("start")
        testpmd.process.wait_until(lambda: testpmd.number(STATS, "RX-missed"), "a missed frame")
        testpmd.ask("stop")

        def unexplained():
            count = {name: int(value) for name, value in fields(testpmd.ask(XSTATS)).items()}
            return (count["tx_good_packets"] - count["rx_out_of_buffer"],
                    count["rx_out_of_buffer"] - count["rx_missed_errors"])

        testpmd.process.wait_until(lambda: unexplained() == (256, 0), "all but a ringful missed")
        testpmd.ask("clear port stats 0")
        return testpmd.number(STATS, "RX-missed")

    assert on_both(mlxk, script, "--forward-mode=txonly", "--rxd=256",
                   options=["--wire", "loopback"]) == 0


@pytest.mark.parametrize("vf", [0, 1])
def test_what_the_kernel_is_asked_for(mlxk, vf):
    def script(testpmd):
        seen = [interface(testpmd)]
        for command in (f"mac_addr add 0 {FRIEND}", f"mcast_addr add 0 {GROUP}",
                        "set promisc 0 off", "set allmulti 0 on", f"mac_addr remove 0 {FRIEND}"):
            testpmd.ask(command)
            seen.append(interface(testpmd))
        return seen

    options = ["--wire", "loopback", f"--set=vf={vf}"]
    if vf:
        seen = on_both(mlxk, script, options=options)
    else:
        # The stock driver asks nothing for a physical function, and so misses frames.
        testpmd = DpdkTestpmd(mlxk, options=options)
        seen = script(testpmd)
        testpmd.quit()
        modes = [re.findall("PROMISC|ALLMULTI", flags) for flags, _ in seen]
        assert modes == [["ALLMULTI"]] * 3 + [[]] + [["ALLMULTI"]] * 2
    assert seen[2][1] == [GROUP, FRIEND] and seen[-1][1] == [GROUP]


def test_removal(mlxk):
    def script(testpmd):
        testpmd.ask("start")
        testpmd.shell("ip link delete $IF")
        testpmd.process.wait_until(lambda: "Now total ports is 0" in testpmd.process.stdout,
                                   "the detach")
        return testpmd.process.stdout.count("device removal event")

    assert on_both(mlxk, script, options=["--wire", "loopback"]) == 1


def test_detach_and_attach(mlxk):
    def script(testpmd):
        for line in ("port stop 0", "port detach 0", "port attach 0000:08:00.0", "port start 0",
                     "start tx_first"):
            testpmd.ask(line)
        testpmd.wait_for(STATS, "RX-packets", 32)
        return link(testpmd), testpmd.number(STATS, "RX-bytes")

    on_both(mlxk, script, "--forward-mode=rxonly", options=["--wire", "loopback"])
