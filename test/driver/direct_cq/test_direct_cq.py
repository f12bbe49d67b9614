# SPDX-License-Identifier: BSD-3-Clause
"""<mlxk/direct_cq.h> on both providers, and the mlx4 glue, by the programs in this folder."""

import re
import shutil

import pytest
from harness import SOURCE

ADAPTERS = {
    "cx3": (["--model=cx3"], {}, "mlx4, 32 entries of 64 bytes"),
    "cx3-32": (["--model=cx3", "--set=mlx4_cqe_bytes=32"], {}, "mlx4, 32 entries of 32 bytes"),
    "cx6dx": (["--model=cx6dx"], {"MLX5_CQE_SIZE": "64"}, "mlx5, 32 entries of 64 bytes"),
    "cx6dx-128": (["--model=cx6dx"], {"MLX5_CQE_SIZE": "128"}, "mlx5, 32 entries of 128 bytes"),
}


def run(mlxk, adapter, case, **how):
    options, env, _ = ADAPTERS[adapter]
    process = mlxk.sim(mlxk.build / "test/driver/direct_cq/direct-cq-cases", case, options=options,
                       env=env, **how)
    assert process.returncode or process.stdout.endswith("done\n"), process
    return process


def glue_of(mlxk, provider):
    library, = (mlxk.build / "glue").glob(f"libmlxk_glue_{provider}.so.[0-9]")
    return library


@pytest.mark.parametrize("model", ["cx3", "cx6dx"])
@pytest.mark.parametrize("mode, count", [("stepped", 100000), ("racing", 2000)])
def test_a_sleeper_gets_every_event(mlxk, model, mode, count):
    output = mlxk.sim(mlxk.build / "test/driver/direct_cq/direct-cq-wake", mode, count,
                      options=["--model", model]).stdout
    woken, slept = map(int, re.match(r"woke (\d+) times, slept (\d+) times", output).groups())
    # An event that is there before the program reads saves it the sleep.
    assert woken == count and slept > 0


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_fields_are_those_of_rdma_core(mlxk, adapter):
    assert run(mlxk, adapter, "fields").stdout.startswith(ADAPTERS[adapter][2])


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize("case", ["mask", "same-stores", "entries", "events", "solicited",
                                  "used-queue"])
def test_case(mlxk, adapter, case):
    run(mlxk, adapter, case, strict=case != "entries")


def test_the_offload_library_says_why_it_refuses_a_cx3(mlxk):
    assert run(mlxk, "cx3", "no-offloads").stderr.count("it is a ConnectX-3") == 2


@pytest.mark.parametrize("model, verdict", [("cx3", r"mlx4_\d is supported"),
                                            ("cx6dx", r"mlx5_\d is another's")])
def test_the_mlx4_glue(mlxk, model, verdict):
    process = mlxk.sim(mlxk.build / "test/driver/direct_cq/mlx4-glue-check", glue_of(mlxk, "mlx4"),
                       options=["--model", model])
    assert re.match(verdict, process.stdout)


@pytest.mark.parametrize("adapter, needed, other", [("cx3", "mlx4", "mlx5"),
                                                    ("cx6dx", "mlx5", "mlx4")])
def test_only_the_glue_of_the_device_is_needed(mlxk, adapter, needed, other):
    library = next((mlxk.build / "common").glob("libmlxk.so.[0-9]"))
    shutil.copy(library, mlxk.scratch)
    (mlxk.scratch / "mlxk").mkdir()
    mlxk.env["LD_LIBRARY_PATH"] = str(mlxk.scratch)
    copy = shutil.copy(glue_of(mlxk, other), mlxk.scratch / "mlxk")
    errors = run(mlxk, adapter, "fields", status=1).stderr
    assert re.search(rf"libmlxk_glue_{needed}\.so\.\d+ is missing", errors)
    shutil.move(copy, mlxk.scratch)
    shutil.copy(glue_of(mlxk, needed), mlxk.scratch / "mlxk")
    assert run(mlxk, adapter, "fields").stderr == ""


def test_the_header_stands_alone(mlxk):
    source = "#include <mlxk/direct_cq.h>\n"
    included = mlxk.run("cc", "-xc", "-std=c99", "-I", SOURCE / "common/include", "-Wall",
                        "-Wextra", "-Wpedantic", "-Werror", "-H", "-fsyntax-only", "-",
                        input=source).stderr
    assert "direct_cq.h" in included and not re.search("rte_|infiniband|rdma/", included)
