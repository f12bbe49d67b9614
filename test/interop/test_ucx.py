# SPDX-License-Identifier: BSD-3-Clause
"""UCX, unmodified, on the software adapter: one process that talks to itself."""

import pytest
from releases import only_on_debian_12

pytestmark = only_on_debian_12


# 10,000 messages go round the shared receive queue twice.
@pytest.mark.parametrize("transports, words", [
    ("ib", "-n 20 -t am_bw -x rc_verbs -d mlx5_0:1"),
    ("ib", "-n 20 -t am_bw -x ud_verbs -d mlx5_0:1"),
    ("ib", "-n 10000 -t am_bw -x rc_mlx5 -d mlx5_0:1"),
    ("ib", "-n 20 -t am_bw -x ud_mlx5 -d mlx5_0:1"),
    *[(transports, words) for transports in ("ib", "rc_verbs,ud_verbs")
      for words in ("-n 20 -t tag_bw -s 65536", "-n 20 -t ucp_get -s 4096")],
])
def test_its_transports_carry_messages(mlxk, transports, words):
    done = mlxk.sim("ucx_perftest", "-l", "-w", "2", *words.split(),
                    env={"UCX_TLS": transports, "UCX_MODULES": "ib"})
    assert "Final:" in done.stdout and "ERROR" not in done.output
