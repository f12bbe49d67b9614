# SPDX-License-Identifier: BSD-3-Clause
"""The crypto driver before outside judges: DPDK's own programs, and the stock driver's trace."""

import json
import random
import re

import pytest
from adapter_keys import CREDENTIAL, wrap
from control_support import DpdkTestpmd, shared_eal
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from harness import PORTS, eal
from releases import by_dpdk

XTS = ["--optype", "cipher-only", "--cipher-algo", "aes-xts", "--cipher-iv-sz", "16"]
GCM = ["--optype", "aead", "--aead-algo", "aes-gcm", "--aead-iv-sz", "12", "--aead-aad-sz", "20",
       "--digest-sz", "16"]
OPERATIONS = 96


def autotest(mlxk, arguments="", **how):
    """How many cases of DPDK's suite pass, and the names of those that fail."""
    run = mlxk.sim("dpdk-test", *eal(f"{PORTS[0]},class=crypto{arguments}", memory_mb=512),
                   *mlxk.load_drivers(), env={"DPDK_TEST": "cryptodev_mlx5_autotest"}, status=None,
                   **how)
    failed = re.findall(r"TestCase \[ *\d+\] : (.*) failed", run.stdout)
    assert "Probe PCI driver: mlxk_pci" in run.stderr and run.returncode == (255 if failed else 0)
    return int(re.findall(r"Tests Passed : +(\d+)", run.stdout)[-1]), failed


def test_dpdks_suite_with_plain_deks(mlxk):
    assert autotest(mlxk) == (11, [])


def test_dpdks_suite_with_gcm(mlxk):
    """Not strict: some of its cases have a wrong tag. Later releases have more cases."""
    cases = by_dpdk({"22.11": 55, "24.11": 59})
    assert autotest(mlxk, ",algo=1", options=["--model", "bf3"], strict=False) == (cases, [])


def test_dpdks_suite_with_wrapped_deks(mlxk):
    """Four cases cannot build their destination, 8192 bytes in one mbuf, and reach no driver."""
    (mlxk.scratch / "credential").write_text(wrap(CREDENTIAL).hex())
    passed, failed = autotest(mlxk, ",wcs_file=credential",
                              options=["--set", "wrapped_keys=1", "--trace", "trace"])
    assert passed + len(failed) == 19
    assert all(re.search(r"4096-byte .* Scatter gather OOP", name) for name in failed)
    # Each case that reaches the driver makes a DEK.
    trace = (mlxk.scratch / "trace").read_text()
    deks = re.findall(r"op=CREATE_GENERAL_OBJECT .*obj_type=0xc ", trace)
    assert passed >= 15 and len(deks) == passed - 3


def crypto_perf(mlxk, words, arguments="", options=(), ours=True):
    """Runs dpdk-test-crypto-perf, and gives its rows of figures."""
    driver = "mlxk_pci" if ours else "mlx5_pci"
    run = mlxk.sim("dpdk-test-crypto-perf", *eal(f"{PORTS[0]},class=crypto{arguments}"),
                   *(mlxk.load_drivers() if ours else []), "--", "--devtype", driver, "--silent",
                   "--csv-friendly", "--pool-sz", "1024", "--total-ops", OPERATIONS, *words,
                   options=options, env=mlxk.crypto_perf_env)
    assert f"Probe PCI driver: {driver}" in run.stderr and "mlxk: " not in run.stderr
    lines = [line.lstrip("# ").split(",") for line in run.stdout.splitlines() if "," in line]
    heading, *rows = [line for line in lines if len(line) > 5]
    return [dict(zip(map(str.strip, heading), map(float, row))) for row in rows]


def write_vectors(mlxk, **fields):
    entries = (f"{name} =\n" + ", ".join(f"{byte:#04x}" for byte in value) + "\n"
               for name, value in fields.items())
    (mlxk.scratch / "vectors").write_text("".join(entries).replace("digest", "[job]\ndigest"))
    return ["--ptest", "verify", "--test-file", "vectors"]


def xts_vectors(mlxk, size, spoilt=False):
    key, tweak, plain = map(random.Random(size).randbytes, (64, 16, size))
    secret = Cipher(algorithms.AES(key), modes.XTS(tweak)).encryptor().update(plain)
    return [*XTS, "--cipher-key-sz", "64", "--buffer-sz", size,
            *write_vectors(mlxk, plaintext=plain, ciphertext=plain if spoilt else secret,
                           cipher_key=key, cipher_iv=tweak)]


@pytest.mark.parametrize("size, words, spoilt", [
    (4096, ["--cipher-op", "encrypt"], False),
    (512, ["--cipher-op", "decrypt", "--out-of-place", "--segment-sz", "1024"], False),
    (512, ["--cipher-op", "encrypt"], True),
])
def test_crypto_perf_verifies_xts(mlxk, size, words, spoilt):
    (row,) = crypto_perf(mlxk, [*xts_vectors(mlxk, size, spoilt), *words])
    assert (row["Dequeued"], row["Failed Ops"]) == (OPERATIONS, OPERATIONS if spoilt else 0)


@pytest.mark.parametrize("direction", ["encrypt", "decrypt"])
def test_crypto_perf_verifies_gcm(mlxk, direction):
    key, iv, aad, plain = map(random.Random(0).randbytes, (32, 12, 20, 1024))
    secret = AESGCM(key).encrypt(iv, plain, aad)
    vectors = write_vectors(mlxk, plaintext=plain, ciphertext=secret[:-16], aead_key=key,
                            aead_iv=iv, aad=aad, digest=secret[-16:])
    (row,) = crypto_perf(mlxk, [*GCM, "--aead-key-sz", "32", "--aead-op", direction, "--buffer-sz",
                                "1024", *vectors, "--test-name", "job"], ",algo=1",
                         ["--model", "bf3"])
    assert (row["Dequeued"], row["Failed Ops"]) == (OPERATIONS, 0)


def test_crypto_perf_measures_throughput(mlxk):
    rows = crypto_perf(mlxk, [*XTS, "--cipher-key-sz", "32", "--cipher-op", "encrypt", "--ptest",
                              "throughput", "--buffer-sz", "64,512,4096"])
    assert [row["Dequeued"] for row in rows] == [OPERATIONS] * 3


def test_a_secondary_gets_the_port_and_no_cryptodev(mlxk):
    device = f"{PORTS[0]},class=eth:crypto"
    primary = DpdkTestpmd(mlxk, options=["--hugepages", "256"],
                          eal_args=shared_eal(mlxk, devices=[device]))
    run = primary.session.run("dpdk-proc-info", *mlxk.load_drivers(), "-a", device, "--",
                              "--show-port", "--show-crypto")
    assert "driver mlxk_pci" in run.stdout and "mlx5_0" not in run.stdout
    assert "only the primary process has its cryptodev" in run.stderr
    assert "mlxk:" not in primary.quit().stderr


def test_at_most_six_tenths_of_the_stock_drivers_instructions(mlxk):
    report = json.loads(mlxk.run(mlxk.bench, "--json", "--only=instructions", "xts").stdout)
    (row,) = report["scenarios"]
    ours, stock = (row[side]["ran"]["instructions"] for side in ("ours", "stock"))
    assert (ours["driver"], stock["driver"]) == ("mlxk_pci", "mlx5_pci")
    assert row["ratio"]["total"]["instructions"] <= 0.6
    # The stock driver's count is known: one far from it would include the model's work.
    assert 150 < row["stock"]["total"]["instructions"] < 250
    assert 0 < ours["setup_commands"] <= stock["setup_commands"]
