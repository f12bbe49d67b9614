# SPDX-License-Identifier: BSD-3-Clause
"""We ask of the adapter what the stock crypto driver asks, when dpdk-test-crypto-perf runs on both.

Each difference between the two traces must stand here, under its reason.
"""

import copy

import pytest
from harness import Tree
from releases import by_dpdk
from test_crypto import OPERATIONS, crypto_perf, xts_vectors
from trace_comparison import last_part, trace_jobs, unexplained, unused
from trace_reader import read_trace

# Name: the operations' size, crypto-perf's options, and device arguments.
JOBS = {
    "encrypt": (512, ["--cipher-op", "encrypt"], ""),
    "decrypt out of place": (4096, ["--cipher-op", "decrypt", "--out-of-place", "--segment-sz",
                                    "8192"], ",keytag=0x0102030405060708"),
    "chains": (4096, ["--cipher-op", "encrypt", "--segment-sz", "1500"], ""),
}

# The fields that name an object which test_traces.py does not know, by its kind.
REFERS_TO = {"qpn": "qpn", "remote_qpn": "qpn", "cqn_snd": "cqn", "cqn_rcv": "cqn",
             "obj_id": "obj_id", "dek": "obj_id"}
HOLDS_AN_MKEY = {"imm", "rkey", "mkey", "lkey"}

OURS_ONLY, STOCK_ONLY = ("", "sent", "never"), ("", "never", "sent")
MKC = r"memory_key_mkey_entry\."
ANY = r"\w+"

DIFFERENCES = {
    "rdma-core makes our CQ and queue pair, so the kernel makes their umems, and a record has a "
    "page of its own. It names a receive CQ, which a queue pair that only sends never uses.": [
        ("CREATE_UMEM", *STOCK_ONLY),
        ("CREATE_(CQ|QP)", r".*_umem_id", ANY, "<>"),
        ("CREATE_(CQ|QP)", r".*\.dbr_addr", "0x0", ANY),
        ("CREATE_QP", "size", "0x110", "0x1d0"),
        ("CREATE_QP", r"qpc\.cqn_rcv", "its cqn", "0x0"),
    ],
    "The kernel asks for free-running timestamps wherever they are offered.": [
        ("CREATE_QP", r"qpc\.ts_format", "0x0", "0x1"),
    ],
    "Our rings are sized by WQEs, two to an operation, each of the largest size and each with "
    "room for two completions.": [
        ("CREATE_CQ", r"cq_context\.log_cq_size", "0x8", "0x6"),
        ("CREATE_QP", r"qpc\.log_sq_size", "0xa", "0x9"),
    ],
    "The offload library connects as SPDK does, with room for reads, and asks first whether RoCE "
    "allows a forced loopback.": [
        ("INIT2RTR_QP", r"qpc\.mtu", "0x5", "0x1"),
        ("INIT2RTR_QP", r"qpc\.min_rnr_nak", "0xc", "0x0"),
        ("INIT2RTR_QP|RTR2RTS_QP", r"qpc\.log_[rs]ra_max", "0x4", "0x0"),
        ("RTR2RTS_QP", r".*\.ack_timeout", "0xe", "0x10"),
        # So does the stock driver of later releases.
        *by_dpdk({"22.11": [("QUERY_NIC_VPORT_CONTEXT", *OURS_ONLY)], "24.11": []}),
    ],
    "As SPDK's, our mkeys start free, with mkey_7_0, no list and room for the longest. Each UMR "
    "then clears the free bit too.": [
        ("CREATE_MKEY crypto", MKC + "free", "0x1", "0x0"),
        ("CREATE_MKEY crypto", MKC + "mkey_7_0", "set", "0x0"),
        ("CREATE_MKEY crypto", MKC + "translations_octword_size", "0x30", "0x8"),
        ("CREATE_MKEY crypto", "translations_octword_actual_size", "0x0", "0x8"),
        ("CREATE_MKEY crypto", "size", "0x110", "0x190"),
        ("send UMR", r"umr\.mkey_mask", "0x20000001", "0x1"),
    ],
    "The stock driver registers whole pages, of every pool. Ours registers the bytes of the pools "
    "in use, with the remote rights that the DMA driver needs.": [
        ("CREATE_MKEY region", MKC + "len", ANY, r"0x1000\|\w+"),
        ("CREATE_MKEY region", MKC + "r[rw]", "0x1", "0x0"),
    ],
    "The stock driver pads each operation to one size. Our WQEs are as long as their lists.": [
        ("send UMR", r"ctrl\.ds", "0x10", "0x14"),
        ("send UMR", r"umr\.klm_octwords", "0x4", "0x8"),
        ("send NOP", *STOCK_ONLY),
    ],
    "Only the last WRITE of a burst asks for a completion.": [
        ("send WRITE", r"ctrl\.cqe_mode", r"0x0\|0x2", "0x2"),
    ],
    "We check that a new DEK is ready.": [
        ("QUERY_GENERAL_OBJECT", *OURS_ONLY),
    ],
    "The stock driver leaves its queues to the kernel at exit.": [
        ("2RST_QP|DESTROY_QP|DESTROY_CQ", *OURS_ONLY),
    ],
}


def name_objects(lines):
    """Puts a name in place of each object's number, and tells the two kinds of mkey apart."""
    names = {}
    for line in lines:
        fields = line.fields
        for kind in "qpn", "cqn", "obj_id":
            if f"out.{kind}" in fields:
                names[kind, fields[f"out.{kind}"]] = f"its {kind}"
        if "out.mkey_index" in fields:
            role = "crypto" if "memory_key_mkey_entry.crypto_en" in fields else "region"
            fields["op"] += f" {role}"
            mkey = fields["out.mkey_index"] << 8 | fields.get("memory_key_mkey_entry.mkey_7_0", 0)
            names["mkey", mkey] = f"a {role} mkey"
        for field, value in fields.items():
            part = last_part(field)
            kind = "mkey" if part in HOLDS_AN_MKEY else REFERS_TO.get(part)
            if part == "address":
                fields[field] = "set"
            elif part == "lkey":  # The comparison sees only whether an lkey is set.
                assert names[kind, value] == "a region mkey"
            elif not field.startswith("out."):
                fields[field] = names.get((kind, value), value)
    return lines


def run_job(mlxk, job, ours):
    size, words, arguments = JOBS[job]
    trace = mlxk.scratch / f"{job}-{'ours' if ours else 'stock'}.trace"
    (row,) = crypto_perf(mlxk, [*xts_vectors(mlxk, size), "--desc-nb", "64", *words], arguments,
                         ["--trace", trace], ours)
    assert (row["Dequeued"], row["Failed Ops"]) == (OPERATIONS, 0)
    return name_objects(read_trace(trace))


@pytest.fixture(scope="module")
def traces(build, tmp_path_factory):
    return trace_jobs(Tree(build, tmp_path_factory.mktemp("traces")), JOBS, run_job)


@pytest.mark.parametrize("job", JOBS)
def test_every_difference_has_a_reason(traces, job):
    found = unexplained(*traces[job], DIFFERENCES)
    assert not found, "(subject, field, ours, stock)\n" + "\n".join(map(str, found))


def test_every_listed_difference_still_occurs(traces):
    assert unused(traces, DIFFERENCES) == []


@pytest.mark.parametrize("op, field, value", [
    ("UMR", "crypto.order", 2),
    ("UMR", "crypto.tweak", "00"),
    ("WRITE", "ctrl.fence", 0),
    ("WRITE", "remote.rkey", "a region mkey"),
])
def test_one_wrong_field_in_one_wqe_is_found(traces, op, field, value):
    ours, stock = copy.deepcopy(traces["encrypt"])
    next(line for line in ours if line.fields.get("op") == op).fields[field] = value
    assert [difference[1] for difference in unexplained(ours, stock, DIFFERENCES)] == [field]


def test_a_queue_takes_no_more_commands(traces):
    """With 64 descriptors, where both make an mkey for each."""
    def set_up(lines):
        ops = [line.fields["op"] for line in lines if line.kind == "cmd"]
        last_mkey = len(ops) - ops[::-1].index("CREATE_MKEY crypto")
        return ops[ops.index("CREATE_CQ"):last_mkey]

    ours, stock = map(set_up, traces["encrypt"])
    assert 64 < len(ours) <= len(stock)
