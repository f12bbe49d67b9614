# SPDX-License-Identifier: BSD-3-Clause
"""UCX, unmodified, on the software adapter: one process that talks to itself."""

import pytest
from releases import only_on_debian_12

pytestmark = only_on_debian_12


@pytest.mark.parametrize("words", [
    "-t am_bw -x rc_verbs -d mlx5_0:1",
    "-t am_bw -x ud_verbs -d mlx5_0:1",
    "-t tag_bw -s 65536",
    "-t ucp_get -s 4096",
])
def test_its_verbs_transports_carry_messages(mlxk, words):
    done = mlxk.sim("ucx_perftest", "-l", "-n", "20", "-w", "2", *words.split(),
                    env={"UCX_TLS": "rc_verbs,ud_verbs", "UCX_MODULES": "ib"})
    assert "Final:" in done.stdout and "ERROR" not in done.output
