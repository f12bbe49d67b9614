# SPDX-License-Identifier: BSD-3-Clause
"""A pytest plugin that prints TAP, so that `meson test` sees each case as it does cmocka's."""

cases = 0


def print_case(report):
    global cases
    cases += 1
    # TAP takes "#" as the start of a directive.
    name = report.nodeid.replace("#", "_")
    if report.skipped:
        reason = getattr(report, "wasxfail", None) or report.longrepr[2]
        print(f"ok {cases} - {name} # SKIP {reason.removeprefix('Skipped: ')}", flush=True)
        return
    print(f"{'not ok' if report.failed else 'ok'} {cases} - {name}", flush=True)
    for line in report.longreprtext.splitlines():
        print("#", line, flush=True)


def pytest_configure(config):
    # Failed assertions read these options, which go missing with the terminal plugin.
    config.option.verbose = 0
    config.option.tbstyle = "short"


def pytest_collectreport(report):
    if not report.passed:
        print_case(report)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        print_case(report)


def pytest_unconfigure():
    print(f"1..{cases}", flush=True)
