# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's stock crypto driver on the software adapter, and what the trace shows of offloads."""

import random
import re

import pytest
from adapter_keys import CREDENTIAL, wrap, xts
from harness import PORTS, eal
from trace_reader import read_trace

DEVICE = PORTS[0] + ",class=crypto"


def check_only_the_leak_is_answered(process):
    """The stock driver never frees its queues, so at exit its PD cannot go."""
    said = re.findall(r"^mlxk-sim: (.*)", process.stderr, re.M)
    assert [line for line in said if "DEALLOC_PD is refused" not in line] == []


def autotest(mlxk, device, *options):
    """The names of the cases that succeeded, and of those that failed."""
    process = mlxk.sim("dpdk-test", *eal(device, cores=1, memory_mb=512), strict=False, status=None,
                       options=["--wire", "loopback", *options],
                       env={"DPDK_TEST": "cryptodev_mlx5_autotest",
                            "LD_PRELOAD": str(mlxk.build / "test/model/libshort_queues.so")})
    assert "Probe PCI driver: mlx5_pci" in process.stderr, process
    check_only_the_leak_is_answered(process)
    return [re.findall(rf"TestCase \[ ?\d+\] : (.*) {result}$", process.stdout, re.M)
            for result in ("succeeded", "failed")]


def test_autotest_with_plain_deks(mlxk):
    """The stock driver itself refuses the lengths of all eight plain vectors."""
    succeeded, failed = autotest(mlxk, DEVICE)
    assert len(succeeded) == 3
    assert len(failed) == 8 and all(re.search(r"\((16|32|48)-byte", name) for name in failed)


def test_autotest_with_wrapped_deks(mlxk):
    """Four cases ask for 8192 bytes in one mbuf of 4288, and fail before they reach a driver."""
    credential = mlxk.scratch / "credential"
    credential.write_text(wrap(CREDENTIAL).hex())
    trace = mlxk.scratch / "trace"
    succeeded, failed = autotest(mlxk, f"{DEVICE},wcs_file={credential}",
                                 "--set", "wrapped_keys=1", "--trace", trace)
    assert len(succeeded) == 15
    assert len(failed) == 4 and all(re.search("4096-byte.*gather OOP", name) for name in failed)
    text = trace.read_text()
    assert text.count(" mkc.len=0x1000 ") == 4, "only the linear cases post 4096 bytes"
    assert "object.credential=secret" in text and wrap(CREDENTIAL).hex()[:8] not in text


@pytest.mark.parametrize("operation, tweaks, wrong", [
    ("encrypt", "le", "0"), ("decrypt", "le", "0"), ("encrypt", "be", "500")])
def test_plain_deks_give_standard_ciphertext(mlxk, operation, tweaks, wrong):
    """But not on a card with big-endian tweaks, which the stock driver ignores."""
    draw = random.Random(1).randbytes
    key, tweak, plain = draw(64), draw(16), draw(4096)
    values = {"plaintext": plain, "cipher_key": key, "cipher_iv": tweak,
              "ciphertext": xts(key, plain, int.from_bytes(tweak, "little"), 4096)}
    vectors = mlxk.scratch / "vectors"
    vectors.write_text("".join(f"{name} =\n{', '.join(map(hex, data))}\n"
                               for name, data in values.items()))
    process = mlxk.sim("dpdk-test-crypto-perf", *eal(DEVICE), "--", "--devtype", "mlx5_pci",
                       "--ptest", "verify", "--optype", "cipher-only", "--cipher-algo", "aes-xts",
                       "--cipher-op", operation, "--cipher-key-sz", "64", "--cipher-iv-sz", "16",
                       "--buffer-sz", "4096", "--total-ops", "500", "--pool-sz", "1024",
                       "--desc-nb", "64", "--test-file", vectors, "--silent", "--csv-friendly",
                       options=["--wire", "loopback", "--set", f"xts={tweaks}"], strict=False,
                       env=mlxk.crypto_perf_env)
    check_only_the_leak_is_answered(process)
    header, row = (line.split(",") for line in process.stdout.split("#")[-1].split("\n")[:2])
    result = dict(zip(header, row, strict=True))
    assert (result["Dequeued"], result["Failed Ops"]) == ("500", wrong), process


def traced(mlxk, case, *options):
    trace = mlxk.scratch / "trace"
    mlxk.sim(mlxk.build / "test/model/sim-cases", case, strict=False,
             options=["--wire", "loopback", "--trace", trace, *options])
    assert not re.findall(r"^send .*@.*", trace.read_text(), re.M)
    lines = [line.fields for line in read_trace(trace)]
    trace.unlink()
    return lambda op: [line for line in lines if line.get("op") == op]


def test_the_trace_decodes_offloads_and_hides_deks(mlxk):
    lines = traced(mlxk, "answer/xts/errors")
    dek, = lines("CREATE_GENERAL_OBJECT")
    assert dek["object.key"] == "secret"
    assert lines("UMR")[0].items() >= {
        "mkc.len": 496, "klm[0].byte_count": 496, "crypto.order": 2, "crypto.selector": 2,
        "crypto.dek": dek["out.obj_id"], "crypto.keytag": "secret"}.items()
    assert lines("READ")[0]["remote.rkey"] == lines("UMR")[0]["ctrl.imm"]

    lines = traced(mlxk, "good/crc/errors")
    assert lines("UMR")[0]["signature.wire_psv"] == lines("SET_PSV")[0]["psv.psv"]
    assert lines("SIGNATURE_ERROR")[0]["mkey"] == lines("UMR")[0]["ctrl.imm"]

    mmo, = traced(mlxk, "good/qp/dma", "--model", "bf2")("MMO")
    assert mmo.items() >= {"ctrl.opmod": 1, "gather.byte_count": 9, "scatter.byte_count": 9}.items()


def test_the_kernel_keeps_its_own_state_of_a_queue_pair(mlxk):
    process = mlxk.sim(mlxk.build / "test/model/sim-cases", "two-states", strict=False)
    assert "verbs state 0 cannot become 6" in process.stderr
