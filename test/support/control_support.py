# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own dpdk-testpmd at its prompt, with either driver."""

import re

from harness import PORTS, eal
from sim_session import Prompt, Session, stock_command

OURS, STOCK = "mlxk_pci", "mlx5_pci"
CPUS = eal()[0].partition("@")[2]


def shared_eal(mlxk, *more, lcores="(0,1)", devices=PORTS):
    """EAL's arguments for one of several processes that use our driver."""
    return [*mlxk.load_drivers(), f"--lcores={lcores}@{CPUS}", *more,
            *(word for device in devices for word in ("-a", device))]


class DpdkTestpmd(Prompt):
    """Starts a run of mlxk-sim, and asserts that `driver` has its first port."""

    def __init__(self, mlxk, *args, driver=OURS, options=(), eal_args=None):
        load = mlxk.load_drivers() if driver == OURS else []
        command = stock_command(eal_args or [*load, *eal(PORTS[0])], *args)
        self.session = Session(mlxk, *command, options=options)
        super().__init__(self.session.process)
        assert re.search(rf"08:00.0 +{driver} ", self.ask("show port summary 0")), str(self.process)

    def shell(self, script):
        """Runs a script beside it, in which $IF is the first port's interface."""
        return self.session.run("sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin IF=enp8s0f0; {script}")
