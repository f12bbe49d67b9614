# SPDX-License-Identifier: BSD-3-Clause
"""rdma-core's own tests, unmodified, on the software adapter.

They exit with 0 after skipping everything, so each run counts what passed.
"""

import gzip
import json
import os
import re
import struct
from pathlib import Path

import pytest
from adapter_keys import CREDENTIAL, wrap, xts
from harness import SOURCE
from releases import by_rdma_core, only_on_debian_12

# Parts of the names of the cases that must pass on every release.
PLAIN = """.DeviceTest. .PDTest. ForkAPITest CQAPITest CQEXAPITest test_rc_traffic_cq_ex
    cq_events_rc create_rc_qp query_rc_qp test_reg_mr_bad_flags ro_rc_traffic""".split()
CORE = PLAIN + """qp_ex_rc_send qp_ex_rc_rdma allocators_rc mem_align_rc dv_cq_traffic
    dv_cq_cqe_size test_mlx5_devx. test_mlx5_uar test_mlx5_raw_wqe test_mkey_list mkey_remote_inv
    _dek mkey_old_api test_mlx5_dma_memcpy""".split()
KEYED = ["_dek", "mkey_old_api"]
FURTHER = """test_mkey_interleaved test_mkey_sig_crc test_mkey_sig_err test_mkey_sig_t10dif
    crypto_signature_mkey dv_cq_padding dv_cq_compression_flags""".split()

# Whole names, since later releases add cases whose names start with these.
ROOT_RULES = [f"*.test_{name}" for name in """eth_spec_flow_traffic ipv4_spec_flow_traffic
    ipv6_spec_flow_traffic tcp_spec_flow_traffic udp_spec_flow_traffic create_empty_matcher
    create_smac_matcher smac_matcher_to_qp_flow tx_packet_reformat root_tbl_drop_action""".split()]
SOFTWARE_STEERING = [f"*.Mlx5DrTest.test_{name}" for name in """dest_array dest_tir flow_sampler
    packet_reformat pop_vlan prevent_duplicate_rule push_vlan tbl_counter_action tbl_qp_rule
    tbl_modify_header_rule tbl_qp_tag_rule tx_def_miss_action""".split()]

# How many cases those names select, and how many of them are skipped for good. Later releases ask
# for ODP, queue pairs with no doorbell record, bounce buffers and dmabuf, which the model lacks;
# and for a port's speed, which Linux's mlx4 does not tell.
CORE_CASES, CORE_SKIPS = by_rdma_core({44: (64, 0), 56: (67, 2), 65: (73, 4)})
MLX4_CASES, MLX4_SKIPS = by_rdma_core({44: (32, 0), 56: (33, 0), 65: (34, 1)})

# These draw their creation flags at random, and skip if the model does not offer one.
BY_CHANCE = {f"tests.test_qp.QPTest.test_{name}" for name in """create_ud_qp_ex_no_attr
    create_ud_qp_ex_with_attr create_raw_qp_ex_no_attr create_raw_qp_ex_with_attr query_ud_qp
    query_raw_qp modify_ud_qp""".split()}

# Cases with raw packets skip themselves unless their user id is 0.
AS_ROOT = ["unshare", "-Ur"] if os.geteuid() else []


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Debian installs the cases among the documents, and compresses the longer ones."""
    places = Path("/usr/share/doc/rdma-core/tests"), SOURCE / ".deps/rdma-core-tests"
    found = [place for place in places if (place / "run_tests.py").exists()]
    assert found, "rdma-core's tests are missing: run buildtools/setup"
    copy = tmp_path_factory.mktemp("rdma-core") / "tests"
    copy.mkdir()
    for path in found[0].glob("*.py*"):
        unpack = gzip.decompress if path.suffix == ".gz" else bytes
        (copy / path.name.removesuffix(".gz")).write_bytes(unpack(path.read_bytes()))
    return copy


def key_file(path):
    """With the ciphertexts given, the cases compare their data."""
    def words(data):
        return struct.unpack(f">{len(data) // 8}Q", data)

    key = bytes(range(32))
    path.write_text(json.dumps([{
        "credential": words(wrap(CREDENTIAL)),
        "wrapped_key": words(wrap(key)),
        "plaintext_key": struct.unpack("8I", key),
        "encrypted_data_for_512_c": words(xts(key, b"c" * 512)),
        "encrypted_data_for_1024_c": words(xts(key, b"c" * 1024)),
    }]))


def passed(mlxk, suite, names, total, *options, model="bf2", device="mlx5_0", before=()):
    """The cases provoke error answers on purpose, so the run is not strict."""
    # Later releases ask `rdma link` for the netdev, then sysfs.
    (mlxk.scratch / "rdma").write_text("#!/bin/sh\necho []\n")
    (mlxk.scratch / "rdma").chmod(0o755)
    selection = [word for name in names for word in ("-k", name)]
    process = mlxk.sim(*before, "/usr/bin/python3", suite / "run_tests.py", "-v", "--dev",
                       device, "--port", "1", "--gid", "0", *selection, strict=False,
                       timeout=900, options=["--model", model, "--wire", "loopback", *options],
                       env={"MLX5_CRYPTO_TEST_INFO": str(mlxk.scratch / "keys.json"),
                            "PATH": f"{mlxk.scratch}:{mlxk.env['PATH']}"})
    _, *reports = re.split(r"^\w+ \((tests\.[\w.]+)\)", process.stderr, flags=re.M)
    cases = dict(zip(reports[::2], reports[1::2], strict=True))
    assert len(cases) == total, str(process)
    return {case for case, report in cases.items() if re.search(r"(^|\.\.\. )ok$", report, re.M)}


def test_the_core_cases(mlxk, suite):
    keyless = passed(mlxk, suite, CORE, CORE_CASES)
    key_file(mlxk.scratch / "keys.json")
    plain = passed(mlxk, suite, KEYED, 6)
    wrapped = passed(mlxk, suite, KEYED, 6, "--set", "wrapped_keys=1")
    assert (len(keyless), len(plain), len(wrapped)) == (CORE_CASES - CORE_SKIPS - 6, 2, 4)
    assert len(keyless | plain | wrapped) == CORE_CASES - CORE_SKIPS


def test_interleaved_mkeys_and_signatures(mlxk, suite):
    key_file(mlxk.scratch / "keys.json")
    assert len(passed(mlxk, suite, FURTHER, 9, "--set", "wrapped_keys=1")) == 9


@only_on_debian_12
def test_the_whole_suite_ends_with_no_error_or_failure(mlxk, suite):
    assert len(passed(mlxk, suite, [], 273, before=AS_ROOT) - BY_CHANCE) >= 123


def steering_cases(mlxk, suite, names, *options, model):
    return len(passed(mlxk, suite, names, len(names), *options, model=model, before=AS_ROOT))


@pytest.mark.parametrize("model", ["cx6dx", "cx7"])
def test_raw_packets_and_steering(mlxk, suite, model):
    assert steering_cases(mlxk, suite, ROOT_RULES + SOFTWARE_STEERING, model=model) == 22


def test_root_rules_need_no_software_steering(mlxk, suite):
    assert steering_cases(mlxk, suite, ROOT_RULES, model="cx5") == 10


def test_the_cases_that_libmlx4_can_run(mlxk, suite):
    cases = passed(mlxk, suite, PLAIN, MLX4_CASES, model="cx3", device="mlx4_0")
    assert len(cases) == MLX4_CASES - MLX4_SKIPS
