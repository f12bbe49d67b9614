# SPDX-License-Identifier: BSD-3-Clause
"""Which DPDK and rdma-core the tests meet, for the values that depend on those."""

import platform
import subprocess

import pytest


def version_of(package):
    text = subprocess.check_output(["pkg-config", "--modversion", package], text=True)
    return tuple(map(int, text.split(".")))


DPDK = version_of("libdpdk")[:2]
RDMA_CORE = version_of("libibverbs")[2]

only_on_debian_12 = pytest.mark.skipif(
    platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm",
    reason="its tools are installed only on Debian 12")


def latest(values, installed):
    return values[max(release for release in values if release <= installed)]


def by_dpdk(values):
    """Of {"22.11": a, "25.11": b}, the value of the installed release, or of the last before it."""
    return latest({tuple(map(int, name.split("."))): each for name, each in values.items()}, DPDK)


def by_rdma_core(values):
    """The same, of {44: a, 56: b}."""
    return latest(values, RDMA_CORE)


# The model's settings under which the stock driver filters by address. That of 24.11.8 marks an
# address as its own only on a VF, so a PF that is not promiscuous gets no unicast.
FILTERING = by_dpdk({"22.11": [], "24.11": ["vf=1", "trusted=1"], "25.11": []})
