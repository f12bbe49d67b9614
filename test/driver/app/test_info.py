# SPDX-License-Identifier: BSD-3-Clause
"""mlxk-info: its fields, and each first-run failure beside what the driver makes of it."""

import json
import re

import pytest
from harness import PORTS, SOURCE, eal

PORT = PORTS[0]
PCI = f"$MLXK_SIM_RUN/root/sys/bus/pci/devices/{PORT}"
LOW_LIMIT = ["prlimit", "--memlock=65536"]
MANUAL = (SOURCE / "doc/tools.md").read_text()


def options_for(settings):
    words = ["--wire", "loopback"]
    for setting in settings.split():
        words += ["--model", setting] if "=" not in setting else ["--set", setting]
    return words


def info(mlxk, *arguments, settings="", before=(), status=0, **how):
    return mlxk.sim(*before, mlxk.build / "app/mlxk-info", *arguments, status=status,
                    options=options_for(settings), **how)


def findings(mlxk, *arguments, **how):
    run = info(mlxk, "--json", *arguments, **how)
    assert run.stderr == ""
    return json.loads(run.stdout)


def problems_of(found):
    return found["problems"] + [one for each in found["adapters"] for one in each["problems"]]


def after_editing_sysfs(script):
    return ["sh", "-c", f'(cd {PCI} && {script}) && exec "$@"', "sh"]


def test_the_fields_are_those_of_the_manual(mlxk):
    found = findings(mlxk, settings="bf2")
    assert found == {"version": found["version"], "problems": [], "adapters": [{
        "address": PORT, "model": "BlueField-2", "verbs": "mlx5_0", "netdev": "enp8s0f0",
        "firmware": "24.36.1010", "link": "up", "speed_mbps": 100000, "problems": [],
        "switchdev": False, "representors": [], "bond": None,
        "classes": {name: {"usable": True, "features": words.split(), "reason": None}
                    for name, words in {"eth": "checksum tso vlan-strip keep-crc mprq",
                                        "crypto": "aes-xts", "compress": "copy deflate inflate",
                                        "dma": "copy",
                                        "offload": "copy crc32c aes-xts t10dif"}.items()}}]}
    adapter, = found["adapters"]
    assert [key for key in (*found, *adapter, *adapter["classes"]["eth"])
            if f"`{key}`" not in MANUAL] == []


def switch_findings(mlxk, options, *names, status=0):
    command = [mlxk.build / "app/mlxk-info", *names]
    options = ["--set", "eswitch=switchdev", *options.split()]
    found = json.loads(mlxk.sim(*command, "--json", options=options, status=status).stdout)
    table = mlxk.sim(*command, options=options, status=status).stdout
    return {each["address"]: each for each in found["adapters"]}, table


def test_a_switch_with_its_functions(mlxk):
    found, table = switch_findings(mlxk, "--wire pcap: --vf none --sf none")
    assert {name: (each["switchdev"], each["netdev"]) for name, each in found.items()} == {
        PORT: (True, "enp8s0f0"), "0000:08:01.0": (False, "enp8s0f0v0"),
        "mlx5_core.sf.2": (False, "enp8s0f0s0")}
    assert found[PORT]["representors"] == [{"name": "sf0", "netdev": "en8f0pf0sf0"},
                                           {"name": "vf0", "netdev": "enp8s0f0r0"}]
    assert re.search(r"eswitch +switchdev\n +representor=sf0 +en8f0pf0sf0\n", table)


def test_a_bond_and_its_second_function(mlxk):
    found, table = switch_findings(mlxk, "--set lag=1" + " --wire pcap: --vf none" * 2, *PORTS,
                                   status=1)
    first, second = found.values()
    assert first["bond"] == {"netdev": "bond0", "members": ["enp8s0f0", "enp8s0f1"]}
    assert [each["name"] for each in first["representors"]] == ["pf0vf0", "pf1vf0"]
    assert (first["speed_mbps"], first["problems"]) == (200000, [])
    assert [(each["id"], each["declined"]) for each in second["problems"]] == [("bond", False)]
    assert "bond0: enp8s0f0 enp8s0f1" in table


def test_a_healthy_bond_is_no_problem(mlxk):
    found, _ = switch_findings(mlxk, "--set lag=1" + " --wire pcap:" * 2)
    assert [(each["bond"]["netdev"], each["problems"]) for each in found.values()] == [
        ("bond0", [])] * 2


def test_only_representors_need_rdma_netlink(mlxk):
    options = "--set rdma_netlink=0 --model bf2 --wire pcap: --host-pf none"
    found, _ = switch_findings(mlxk, options, status=1)
    problem, = found[PORT]["problems"]
    assert problem["id"] == "no_rdma_netlink"
    assert found[PORT]["representors"] == [{"name": "vf65535", "netdev": "pf0hpf"}]
    for arguments in "", ",representor=vf65535":
        run = mlxk.sim("dpdk-test", *mlxk.load_drivers(), *eal(PORT + arguments), input="quit\n",
                       options=["--set", "eswitch=switchdev", *options.split()], status=None)
        assert (problem["message"] in run.stderr) == bool(arguments)
        assert ("cannot be used" in run.stderr) == bool(arguments)


def test_the_table_is_that_of_the_manual(mlxk):
    shown = re.search(r"-- mlxk-info\n(.*?) \.\.\.\n", MANUAL, re.S)[1]
    run = info(mlxk, settings="net_raw=0", status=1)
    assert run.stdout.startswith(re.sub(r"(?m)^    ", "", shown))


@pytest.mark.parametrize("state, link", [("down", "down"), ("unplugged", "no-carrier")])
def test_a_link_that_is_not_up_is_no_problem(mlxk, state, link):
    adapter, = findings(mlxk, settings=f"link={state}")["adapters"]
    assert (adapter["link"], adapter["speed_mbps"]) == (link, None)


def test_adapters_are_listed_in_order_or_as_named(mlxk):
    def listed(*names):
        run = mlxk.sim(mlxk.build / "app/mlxk-info", "--json", *names)
        return [adapter["address"] for adapter in json.loads(run.stdout)["adapters"]]

    assert listed() == [*PORTS]
    assert listed("mlx5_1", "8:0.0") == [*reversed(PORTS)]


# The settings, the problem's id, and what the user is told to type.
STAGED = [
    ("driver=vfio", "wrong_driver", f"bound to vfio-pci, .* dpdk-devbind.py -b mlx5_core {PORT}"),
    ("mlx5_ib=0", "no_module", "mlx5_ib is not loaded; run: modprobe -a ib_uverbs mlx5_ib"),
    ("ib_uverbs=0", "no_module", "ib_uverbs is not loaded; run: modprobe -a ib_uverbs mlx5_ib"),
    ("verbs_here=0", "no_verbs_device", "rdma dev set"),
    ("device_node=missing", "no_device_node", "--device /dev/infiniband/uverbs0"),
    ("device_node=forbidden", "node_forbidden", r"chmod a\+rw /dev/infiniband/uverbs0"),
    ("link_layer=infiniband", "infiniband", f"mlxconfig -d {PORT} set LINK_TYPE_P1=2"),
    ("interface_here=0", "no_interface", "ip link set"),
    ("net_raw=0", "no_net_raw", "setcap cap_net_raw"),
    ("ipc_lock=0", "memlock", "limited to 64 KB; run: ulimit -l unlimited"),
]
# The kernel refuses these only once the port makes its queues.
AT_START = "no_net_raw", "memlock"


def diagnose(mlxk, settings, name, cure, *arguments):
    # The limit is low every time, and must be blamed only where it applies.
    problem, = problems_of(findings(mlxk, *arguments, settings=settings, before=LOW_LIMIT,
                                    status=1))
    assert problem["id"] == name and re.search(cure, problem["message"])
    assert problem["declined"] == (name == "no_rdma_core")
    assert re.search(rf"(?m)^\| .*`{name}`.* \| .*{settings}`", MANUAL)
    return problem["message"]


def forward(mlxk, settings, **how):
    return mlxk.sim(*LOW_LIMIT, mlxk.testpmd, *eal(PORT, memory_mb=128), "--", "--tx-first",
                    "--exit-after=1", options=options_for(settings), status=None, **how)


def gist(text):
    """Without what differs between two runs."""
    return re.sub(r"mlxk-sim\.\w+|\d+ bytes", "", text)


def test_with_nothing_staged_the_same_commands_succeed(mlxk):
    assert problems_of(findings(mlxk, before=LOW_LIMIT)) == []
    assert forward(mlxk, "").returncode == 0


@pytest.mark.parametrize("settings, name, cure", STAGED, ids=[row[0] for row in STAGED])
def test_a_staged_failure_has_one_diagnosis_and_the_driver_gives_it_too(mlxk, settings, name, cure):
    message = diagnose(mlxk, settings, name, cure)
    run = forward(mlxk, settings)
    assert run.returncode == 1 and f"mlxk: {PORT}: {gist(message)}\n" in gist(run.output)
    assert (f"{PORT} cannot be used" in run.output) == (name not in AT_START)


# Here EAL would never call the driver, so it is the library that is asked for the adapter.
@pytest.mark.parametrize("settings, name, cure", [
    ("rdma_core=0", "no_rdma_core", "install libibverbs1 and ibverbs-providers"),
    ("present=0", "no_adapter", "lspci -D -d 15b3:"),
    ("driver=none", "no_driver", f"dpdk-devbind.py -b mlx5_core {PORT}"),
    ("cx3", "connectx3", "<mlxk/direct_cq.h>"),
])
def test_a_failure_before_any_probe(mlxk, settings, name, cure):
    message = diagnose(mlxk, settings, name, cure, PORT)
    # Not strict: DPDK's mlx4 driver asks for what the model lacks.
    assert forward(mlxk, settings, strict=False).returncode == 1
    (mlxk.scratch / "key").write_bytes(bytes(range(64)))
    (mlxk.scratch / "plain").write_bytes(bytes(4096))
    run = mlxk.sim(mlxk.build / "examples/seal", PORT, "key", "plain", "sealed",
                   options=options_for(settings), status=1)
    assert gist(message) in gist(run.stderr)


def test_a_machine_with_no_adapter(mlxk):
    found = findings(mlxk, settings="present=0", status=1)
    assert found["adapters"] == [] and [one["id"] for one in found["problems"]] == ["no_adapter"]
    assert info(mlxk, settings="present=0", status=1).stdout.startswith("PROBLEM (no_adapter): ")


def test_a_glue_of_another_version_is_named_with_both(mlxk):
    name = next((mlxk.build / "glue").glob("libmlxk_glue_mlx5.so.?")).name
    mlxk.run("cc", "-shared", "-xc", "-", "-o", name,
             input="const unsigned int mlxk_glue_table[] = { 77, 4096 };\n")
    problem, = problems_of(findings(mlxk, status=1, env={"MLXK_GLUE_PATH": str(mlxk.scratch)}))
    assert problem["id"] == "glue_version"
    assert re.search(rf"{name} is version 77 .* needs version {name[-1]} ", problem["message"])


@pytest.mark.parametrize("settings, limit, names", [
    ("glue=missing driver=vfio", 65536, ["no_glue", "wrong_driver"]),
    ("net_raw=0 ipc_lock=0", 65536, ["no_net_raw", "memlock"]),
    ("ipc_lock=0", 0, ["memlock"]),
    ("cx3 driver=vfio", 65536, ["connectx3"]),
])
def test_problems_together(mlxk, settings, limit, names):
    # rdma-core warns of a very low limit by itself.
    run = info(mlxk, "--json", settings=settings, before=["prlimit", f"--memlock={limit}"],
               status=1)
    assert [problem["id"] for problem in problems_of(json.loads(run.stdout))] == names


@pytest.mark.parametrize("script, target", [
    ("ln -s ../0000:3b:00.1 physfn", "0000:3b:00.1 set LINK_TYPE_P2=2"),
    ("true", "ADDRESS_ON_THE_HOST set LINK_TYPE_P1=2"),
], ids=["host", "virtual-machine"])
def test_a_virtual_function_is_configured_through_its_parent(mlxk, script, target):
    found = findings(mlxk, settings="vf=1 link_layer=infiniband", status=1,
                     before=after_editing_sysfs(script))
    assert found["adapters"][0]["model"] == "ConnectX VF"
    assert f"mlxconfig -d {target}" in problems_of(found)[0]["message"]


@pytest.mark.parametrize("script, name", [
    ("echo 0x10ff >device", "unknown_model"),
    ("echo pci:v000015B3d000010FF >modalias", "no_rdma_core"),
    ("echo 0x080100 >class", "no_adapter"),
    ("echo 0x8086 >vendor", "no_adapter"),
])
def test_other_functions(mlxk, script, name):
    """Only without RDMA netlink does rdma-core choose its provider by the PCI id."""
    problem, = problems_of(findings(mlxk, settings="rdma_netlink=0", status=1,
                                    before=after_editing_sysfs(script)))
    assert problem["id"] == name


def test_a_user_namespace_is_named_where_its_capabilities_mislead(mlxk):
    if mlxk.run("unshare", "-Ur", "true", status=None).returncode:
        pytest.skip("this user cannot make a user namespace")
    found = findings(mlxk, settings="net_raw=0 ipc_lock=0", before=["unshare", "-Ur", *LOW_LIMIT],
                     status=1)
    assert ["user namespace" in one["message"] for one in problems_of(found)] == [True, True]


def test_any_other_failure_is_a_problem_too(mlxk):
    run = mlxk.sim(mlxk.build / "app/mlxk-info", PORT, options=["--fault", "call=2"], status=1,
                   strict=False)
    assert "PROBLEM (other): " in run.stdout and "UCTX_EN" not in run.stdout


@pytest.mark.parametrize("word", ["--bogus", "", "08:00", "../08:00.0", "0000:08:00.0,class=dma",
                                  "\udcff", "m" * 300], ids=range(7))
def test_a_wrong_command_line(mlxk, word):
    run = info(mlxk, word, status=2)
    assert run.stdout == "" and run.stderr.startswith("mlxk-info: ")


def test_a_full_disk_is_reported(mlxk):
    run = info(mlxk, before=["sh", "-c", '"$@" >/dev/full', "sh"], status=1)
    assert "cannot write" in run.stderr
