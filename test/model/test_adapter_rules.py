# SPDX-License-Identifier: BSD-3-Clause
"""The software adapter's rules and error answers, through the cases of test/model/cases."""

import re

import pytest
from harness import SOURCE, VIOLATION

RULES = re.findall(r'^RULE\(\w+,\s*"([^"]+)"', (SOURCE / "sim/device/rules.def").read_text(), re.M)
CASES = [name for path in sorted((SOURCE / "test/model/cases").glob("*.c"))
         for name in re.findall(r'^\t\{ "([^"]+)", \w+ \},$', path.read_text(), re.M)]
OPTIONS = {
    "rule/wqe-capability/empw": ["--set", "empw=0"],
    "rule/wqe-capability/vlan": ["--set", "vlan_insert=0"],
    "rule/min-inline": ["--model", "cx4lx"],
    "rule/wqe-capability/one-unit": ["--set", "xts=single"],
    "rule/wqe-capability/umr-on-mmo": ["--model", "bf2", "--set", "mmo_with_umr=0"],
    "rule/mmo-opaque": ["--model", "bf2"],
    "good/qp/fences": ["--model", "bf2"],
    "good/qp/dma": ["--model", "bf2"],
    "good/qp/fault": ["--fault", "qp=2"],
    "good/ste/no-rights": ["--set", "sys_rawio=0"],
    "good/ste/not-offered": ["--set", "sw_steering=none"],
    "good/eswitch/firmware-fdb": ["--set", "sw_steering=none"],
    "good/eswitch/scoped-verbs-without-metadata": ["--set", "port_metadata=0"],
    "good/xts/be": ["--set", "xts=be"],
    "good/xts/both": ["--set", "xts=both"],
    "answer/qp/dma-fatal": ["--model", "bf2"],
    "answer/qp/dma-survived": ["--model", "bf2", "--set", "mmo_survives=1"],
    "answer/xts/no-short-units": ["--set", "xts_short_units=0"],
    "answer/xts/wrapped": ["--set", "wrapped_keys=1"],
}


def named(kind):
    return [case for case in CASES if case.startswith(kind + "/")]


def run(mlxk, case, *options, strict=True, status=0):
    options += ("--model", "cx3") if case.endswith("/cx3") else ()
    options += ("--set=eswitch=switchdev", "--vf=none", "--vf=none") if "/eswitch/" in case else ()
    process = mlxk.sim(mlxk.build / "test/model/sim-cases", case, strict=strict, status=status,
                       options=["--wire", "loopback", *OPTIONS.get(case, []), *options])
    assert process.stdout.endswith("done\n"), process
    return process


def broken(process):
    return set(re.findall(r"broken rule ([\w-]+): port 0", process.stderr))


def run_lengths(mlxk, *options, case="compressed-runs"):
    return run(mlxk, case, *options).stdout.splitlines()[0].split()


def test_every_rule_has_a_case_and_is_documented(mlxk):
    assert sorted(mlxk.run(mlxk.build / "test/model/sim-cases").stdout.split()) == sorted(CASES)
    assert {case.split("/")[1] for case in named("rule")} == set(RULES)
    manual = (SOURCE / "doc/adapter-rules.md").read_text()
    assert [rule for rule in RULES if f"| `{rule}` |" not in manual] == []


@pytest.mark.parametrize("case", named("rule"))
def test_a_broken_rule_is_named(mlxk, case):
    rule = case.split("/")[1]
    assert broken(run(mlxk, case, strict=rule == "error-answer", status=VIOLATION)) == {rule}


def test_a_report_names_the_object_and_decodes_the_entry(mlxk):
    report = run(mlxk, "rule/short-frame", status=VIOLATION).stderr
    assert re.search(r"short-frame: port 0, sq 0x\w+: a frame has 13 bytes", report)
    assert re.search(r"the entry: .*SEND", report)


@pytest.mark.parametrize("case", named("good"))
def test_right_use_breaks_no_rule(mlxk, case):
    run(mlxk, case)


@pytest.mark.parametrize("case", named("answer"))
def test_an_error_answer_is_a_violation_only_under_strict(mlxk, case):
    assert "mlxk-sim: port 0" in run(mlxk, case, strict=False).stderr
    assert broken(run(mlxk, case, status=VIOLATION)) == {"error-answer"}


def test_an_injected_fault_hits_one_command_and_is_no_violation(mlxk):
    output = run(mlxk, "fault").stdout
    assert "refused" not in output
    second = int(re.search(r"after (\d+)", output)[1]) + 2
    output = run(mlxk, "fault", "--fault", f"cmd={second}").stdout
    assert re.findall(r"refused (\d)", output) == ["2"]


def test_the_seed_varies_the_uplinks_port_and_the_vports_metadata(mlxk):
    words = [run(mlxk, "good/eswitch/ports", f"--seed={seed}").stdout.split() for seed in range(4)]
    uplink_ports, _, _, first_vf_metadata, *_ = zip(*words)
    assert len(set(uplink_ports)) > 1 and len(set(first_vf_metadata)) == 4
    assert int(run(mlxk, "good/eswitch/ports", "--set=spare_vfs=300").stdout.split()[0]) > 300


def test_the_default_mix_of_compressed_runs(mlxk):
    words = run_lengths(mlxk)
    lengths = [int(word) for word in words if word != "|"]
    assert {1, 2, 8, 9, 16, 17, 33, 64} <= set(lengths)
    assert lengths.count(1) < sum(lengths) / 20
    assert words.count("|") == sum(lengths) // 256


def test_the_seed_decides_the_compressed_runs(mlxk):
    one, two = ["--seed", "1"], ["--seed", "2"]
    assert run_lengths(mlxk, *one) == run_lengths(mlxk, *one) != run_lengths(mlxk, *two)
    assert run_lengths(mlxk, *one, case="reseeded-compressed-runs") == \
        run_lengths(mlxk, *two, case="reseeded-compressed-runs")


def test_settings_choose_the_compressed_runs(mlxk):
    full = ["--set", "compression=full"]
    assert set(run_lengths(mlxk, "--set", "compression=never")) == {"1", "|"}
    assert run_lengths(mlxk, *full)[:6] == ["100", "100", "56", "|", "44", "100"]
    assert set(run_lengths(mlxk, *full, "--set", "wrap_sessions=1")) == {"100", "|"}


def test_the_stepping_api_fails_cleanly_outside_the_adapter(mlxk):
    process = mlxk.run(mlxk.build / "test/model/sim-cases", "good/unbroken", status=1)
    assert "failed: !mlxk_sim_park()" in process.stderr
