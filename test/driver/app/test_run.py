# SPDX-License-Identifier: BSD-3-Clause
"""buildtools/run, from a capture through our driver and the software adapter to a capture."""

import os
import random
import re
import signal

import pytest
from app_support import padded, read_capture, totals, write_capture
from harness import PORTS

NOT_ETHERNET = "tcp-handshake-nano.pcap"
LONGEST = 9992


def run(mlxk, *words, before=(), **how):
    return mlxk.run(*before, mlxk.source / "buildtools/run", *words, **how)


def random_frames(sizes):
    generator = random.Random(1)
    return [generator.randbytes(size) for size in sizes]


def assert_our_vector_path(output, ports=1):
    assert output.count("driver mlxk_pci") == ports
    assert len(re.findall(r"[RT]x burst mode: Vector", output)) == 2 * ports


def assert_forwards(mlxk, source, target, **how):
    assert_our_vector_path(run(mlxk, source, target, **how).stdout)
    assert read_capture(mlxk.scratch / target) == padded(read_capture(mlxk.scratch / source))


def test_real_captures_come_out_unchanged(mlxk, captures):
    sources = [path for path in sorted(captures.glob("*.pcap*")) if path.name != NOT_ETHERNET]
    assert sources
    for source in sources:
        assert_forwards(mlxk, source, "out.pcap")


@pytest.mark.parametrize("sizes", [
    [14],
    range(14, 1519),
    [60, LONGEST, 1514, 2047, 2048, 2049, 9000] * 200,
], ids=["one-runt", "every-size", "jumbo"])
def test_generated_capture_comes_out_unchanged(mlxk, sizes):
    write_capture(mlxk.scratch / "in.pcap", random_frames(sizes))
    assert_forwards(mlxk, "in.pcap", "out.pcap")


def test_long_capture_on_one_cpu_with_awkward_names(mlxk):
    source, target = "a b,out=c\\.pcap", "-d e,in=f,.pcap"
    write_capture(mlxk.scratch / source, random_frames([64, 61, 300] * 23000))
    assert_forwards(mlxk, source, target, before=["taskset", "-c", max(os.sched_getaffinity(0))])


BAD_CAPTURES = {
    "no-frames": (lambda path: write_capture(path, []), "is empty"),
    "no-bytes": (lambda path: path.write_bytes(b""), "is empty"),
    "truncated": (lambda path: os.truncate(write_capture(path, [bytes(99)] * 3), 300),
                  "is truncated"),
    "cooked": (lambda path: write_capture(path, [bytes(99)], link_type=113), "not Ethernet"),
    "text": (lambda path: path.write_text("These are no packets at all.\n"), "not a capture"),
    "absent": (lambda path: None, "No such file"),
    "too-long": (lambda path: write_capture(path, [bytes(60), bytes(LONGEST + 1)]),
                 f"frame 2 has {LONGEST + 1} bytes"),
    "far-too-long": (lambda path: write_capture(path, [bytes(65000)]), "frame 1 has 65000 bytes"),
}


@pytest.mark.parametrize("make, cause", BAD_CAPTURES.values(), ids=BAD_CAPTURES)
def test_bad_capture_gives_one_line_and_keeps_the_output(mlxk, make, cause):
    make(mlxk.scratch / "in.pcap")
    (mlxk.scratch / "out.pcap").write_text("precious")
    done = run(mlxk, "in.pcap", "out.pcap", status=1)
    (line,) = done.output.splitlines()
    assert "in.pcap" in line and cause in line and "; " in line
    assert (mlxk.scratch / "out.pcap").read_text() == "precious"


def test_failed_probe_keeps_the_output(mlxk):
    write_capture(mlxk.scratch / "in.pcap", [bytes(60)])
    (mlxk.scratch / "out.pcap").write_text("precious")
    (mlxk.scratch / "libmlxk_glue_mlx5.so.2").write_text("no library")
    done = run(mlxk, "in.pcap", "out.pcap", status=1, env={"MLXK_GLUE_PATH": str(mlxk.scratch)})
    assert "no port was found" in done.stderr
    assert (mlxk.scratch / "out.pcap").read_text() == "precious"


def test_input_is_never_the_output(mlxk):
    source = write_capture(mlxk.scratch / "in.pcap", [bytes(60)])
    assert run(mlxk, "in.pcap", source, status=None).returncode != 0
    assert read_capture(source) == [bytes(60)]


@pytest.mark.parametrize("words", ["one.pcap", "a b c", "--fast", "--pci", "--pci eth0"])
def test_bad_usage(mlxk, words):
    (line,) = run(mlxk, *words.split(), status=2).output.splitlines()
    assert line.endswith("see --help")


def test_no_argument_forwards_generated_traffic(mlxk):
    output = run(mlxk).stdout
    assert_our_vector_path(output, ports=2)
    assert "model's, not a card's" in output and totals(output)["Rx-pps"] > 0


def test_pci_uses_that_device_and_ends_on_a_signal(mlxk):
    process = mlxk.start_sim(mlxk.source / "buildtools/run", "--pci", PORTS[1],
                             options=["--wire", "loopback"] * 2)
    process.wait_until(lambda: "Forwarding started" in process.stdout, "the start")
    process.signal(signal.SIGTERM)
    output = process.finish().stdout
    assert_our_vector_path(output)
    assert f"Port 0: {PORTS[1]}" in output and totals(output)["TX-packets"] >= 128


def test_address_with_no_adapter_gives_one_line(mlxk):
    done = mlxk.sim(mlxk.source / "buildtools/run", "--pci", "0000:3b:00.0", status=1)
    (line,) = done.stderr.splitlines()
    assert "no port was found at 0000:3b:00.0" in line and "lspci" in line
