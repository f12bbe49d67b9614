# SPDX-License-Identifier: BSD-3-Clause
"""An installed tree, as the `installed` fixture gives it."""

import subprocess
from pathlib import Path


def quietly(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    return result.stdout


class Installed:
    def __init__(self, prefix):
        def folder(variable):
            return Path(quietly("pkg-config", f"--define-variable=prefix={prefix}",
                                f"--variable={variable}", pc_file).strip())

        self.bin = prefix / "bin"
        pc_file, = prefix.rglob("mlxk.pc")
        self.lib = pc_file.parents[1]
        self.glue = next(self.lib.rglob("libmlxk_glue_mlx5.so.*"), None)
        self.pmddir = folder("pmddir")
        self.dpdkpcdir = folder("dpdkpcdir")

    def static_env(self, env):
        """What adds our drivers to a static program's build."""
        return {"PKG_CONFIG_PATH": f"{self.dpdkpcdir}:{env.get('PKG_CONFIG_PATH', '')}"}
