# SPDX-License-Identifier: BSD-3-Clause
"""buildtools/check --pci, with the software adapter standing in for a card."""

import json
import re
import signal

import pytest
from harness import PORTS, SOURCE

CHECK = SOURCE / "buildtools/check"
# Shows the interface before and after, and keeps the exit status.
WATCHED = ["sh", "-c", 'ip -j link show enp8s0f0 >before; "$@"; status=$?; '
           'ip -j link show enp8s0f0 >after; exit $status', "sh"]


class Report:
    def __init__(self, mlxk, run):
        self.text = (mlxk.scratch / "report").read_text()
        self.parts = dict(re.findall(r"(?ms)^== (.*?)\n(.*?)(?=^== |\Z)", self.text))
        self.results = [line.split(None, 1) for line in self.parts["Results"].split("\n") if line]
        assert self.parts["Total"].strip() == run.stdout.splitlines()[-1]
        assert self.parts["Total"].startswith(
            f"{len(self.named('passed'))} passed, {len(self.named('FAILED'))} failed")

    def named(self, wanted):
        return [name for outcome, name in self.results if outcome == wanted]


def check(mlxk, options, *arguments, status=0):
    # Not strict: some suites provoke error answers.
    run = mlxk.sim(*WATCHED, CHECK, "--report", "report", "--pci", PORTS[0], *arguments,
                   options=options.split(), strict=False, status=status, timeout=900,
                   env={"MLXK_SKIP": PORTS[0], "A_SECRET": "hunter2"})
    assert (mlxk.scratch / "before").read_text() == (mlxk.scratch / "after").read_text()
    return run, Report(mlxk, run)


def test_a_card_with_a_plug_passes_and_is_left_as_it_was(mlxk):
    run, report = check(mlxk, "--wire loopback --set link=down --set mtu=4000")
    assert re.search("SENDS .* frames on enp8s0f0.*\n.* restores", run.stderr)
    assert {name.split(":")[0] for name in report.named("passed")} == {
        "mlxk-info", "info_autotest", "card_autotest", "xts_autotest", "dma_autotest",
        "dpdk-test cryptodev_mlx5_autotest", "dpdk-test dmadev_autotest",
        *(f"offload_{suite}_autotest"
          for suite in ("queue", "crc", "xts", "accel", "dif", "sleep"))}
    skipped = report.named("skipped")
    assert {name for name in skipped if "card_" in name} == {
        "card_autotest: broadcasts_do_not_come_back", "card_autotest: a_stamped_packet_waits"}
    assert any(name.startswith("compress: this class is not available") for name in skipped)
    # That case needs the model, so the suites did not find it.
    assert "offload_accel_autotest: submit_starts_the_work_without_a_poll" in skipped
    assert json.loads(report.parts["mlxk-info --json"])["adapters"][0]["address"] == PORTS[0]
    assert re.search(r"NOT a card\nversion: .*DPDK.*\nkernel: \d", report.text)

    cases = re.findall(r"card_autotest: (\w+)", report.text)
    manual = (SOURCE / "doc/hardware.md").read_text()
    named = re.findall(r"`([a-z]+(?:_[a-z]+){3,})`", manual.split("## What no judge covers")[1])
    assert len(named) > 10 and {name for name in named if "mlxk" not in name} <= set(cases)


def test_two_cabled_ports_are_tested_both_ways(mlxk):
    _, report = check(mlxk, "--model cx4lx", PORTS[1], "--only", "card_")
    assert {name.split(": ")[1] for name in report.named("skipped")} == {
        "a_stamped_packet_waits", "a_rate_limit_outlasts_a_restart"}
    for sender, receiver in PORTS, PORTS[::-1]:
        assert (f"card_autotest, {sender} to {receiver}: broadcasts_do_not_come_back"
                in report.named("passed"))


def test_a_connectx_7_with_a_plug_passes_every_case_of_its_own(mlxk):
    _, report = check(mlxk, "--model cx7 --wire loopback --set real_time_mode=1", "--only", "card_")
    assert report.named("skipped") == ["card_autotest: broadcasts_do_not_come_back"]


def test_with_no_cable_it_says_what_is_untested(mlxk):
    _, report = check(mlxk, "--set link=unplugged", "--only", "card_")
    assert "card_autotest: bursts_of_one_complete" in report.named("passed")
    assert "card_autotest: bursts_of_one_arrive" in report.named("skipped")
    assert "receiving is UNTESTED" in report.text


def test_engines_are_tested_on_the_named_adapter_alone(mlxk):
    run = mlxk.sim(CHECK, "--report", "report", "--pci", "08:00.1", "--only", "decompress",
                   "--only", "offload_crc", "--only", "gcm",
                   options=["--model", "bf3", "--trace", "trace"], strict=False, timeout=900)
    assert {name.split(":")[0] for name in Report(mlxk, run).named("passed")} == {
        "mlxk-info", "gcm_autotest", "decompress_only_autotest", "offload_crc_autotest"}
    assert set(re.findall(r" port=(\d)", (mlxk.scratch / "trace").read_text())) == {"1"}


def test_a_fault_shows_as_a_failure_with_its_log(mlxk):
    _, report = check(mlxk, "--set link=unplugged --fault tx=500", "--only", "card_", status=1)
    assert report.named("FAILED") == ["card_autotest: bursts_of_one_complete"]
    assert f"mlxk: {PORTS[0]}: " in report.parts["Log of card_autotest"]
    assert [word for word in ("hunter2", str(mlxk.build), str(SOURCE)) if word in report.text] == []


def test_an_adapter_that_does_not_probe_is_a_failure(mlxk):
    _, report = check(mlxk, "--set devx=0", status=1)
    (outcome, text), = report.results
    assert outcome == "FAILED" and "UCTX_EN=1" in text


def test_an_interrupted_run_restores_and_reports(mlxk):
    pid = mlxk.scratch / "pid"
    run = mlxk.start_sim(*WATCHED, "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", CHECK, "--pci",
                         PORTS[0], "--report", "report", strict=False,
                         options="--wire loopback --set link=down --set mtu=4000".split())
    run.wait_until(lambda: "info_autotest" in run.stdout, "a first result", timeout=900)
    mlxk.run("sh", "-c", f"kill -{signal.SIGTERM:d} {pid.read_text()}")
    assert Report(mlxk, run.finish(1)).named("FAILED") == ["interrupted"]
    assert (mlxk.scratch / "before").read_text() == (mlxk.scratch / "after").read_text()


@pytest.mark.parametrize("words", [["--pci"], ["--pci", "eth0"], ["--pci", PORTS[0], "08:00.0"],
                                   ["--report", "report"]], ids=" ".join)
def test_a_wrong_command_line(mlxk, words):
    assert "buildtools/check: error: " in mlxk.sim(CHECK, *words, status=2).stderr
