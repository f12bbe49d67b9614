# SPDX-License-Identifier: BSD-3-Clause
"""Every way in which our commands and WQEs differ from the stock driver's, under its reason.

A row is four regular expressions: subject, field, our values, the stock driver's values.
"""

from releases import DPDK

STOCK_ONLY = "", "never", "sent"
RULE = "SET_FLOW_TABLE_ENTRY"
MATCH = r"flow_context\.match_value\.outer_headers\."

DIFFERENCES = {
    "Through rdma-core's extended device query, the stock driver asks about atomics and device "
    "memory. This job needs neither.": [
        ("QUERY_HCA_CAP page (0x3|0xf)", *STOCK_ONLY),
    ],
    "The stock driver, and rdma-core's steering for it, ask about RoCE, which we do not need.": [
        ("QUERY_HCA_CAP page 0x4|QUERY_NIC_VPORT_CONTEXT", *STOCK_ONLY),
    ],
    "The stock driver keeps a queue that only drops, and tries a drop rule when it probes.": [
        (r"\w+ (1 )?drop.*", *STOCK_ONLY),
        (RULE, r"flow_context\.action", "0x4", r"0x2\|0x4"),
    ],
    "Our Tx CQ also has room for a flush and an error, which takes it to the next power of two.": [
        ("CREATE_CQ Tx", r"cq_context\.log_cq_size", "0x6", "0x5"),
        ("CREATE_CQ Tx", r"cq_context\.dbr_addr", "0x1000", "0x800"),
        ("CREATE_UMEM", r"umem\.num_of_mtt", r"0x2\|0x3\|0x9", r"0x1\|0x3\|0x9"),
    ],
    "We keep room for one WQE between the SQ's ring and its doorbell record.": [
        ("CREATE_SQ", r"ctx\.wq\.dbr_addr", "0x83c0", "0x8000"),
    ],
    "We double the SQ of a queue that takes chains, since one may fill several blocks.": [
        ("CREATE_SQ", r"ctx\.wq\.log_wq_sz", "0xa", "0x9"),
        ("CREATE_SQ", r"ctx\.wq\.dbr_addr", "0x103c0", "0x8000"),
        ("CREATE_UMEM", r"umem\.num_of_mtt", r"0x11\|0x2\|0x3\|0x9", r"0x1\|0x3\|0x9"),
    ],
    "Our scattered Rx has a CQE for each WQE, and returns them packet by packet. The stock driver "
    "has one for each buffer, and twice that because it returns whole compressed runs.": [
        ("CREATE_CQ Rx", r"cq_context\.log_cq_size", "0x7", "0xa"),
        ("CREATE_CQ Rx", r"cq_context\.dbr_addr", "0x2000", "0x10000"),
        ("CREATE_UMEM", r"umem\.num_of_mtt", r"0x2\|0x3\|0x9", r"0x1\|0x11\|0x3\|0x9"),
    ],
    "As Linux does, we name the timestamps' format, where the stock driver takes the default.": [
        ("CREATE_(RQ Rx|SQ)", r"ctx\.ts_format", "0x0", "0x1"),
    ],
    "We allow the software parser only on queues whose offloads need it.": [
        ("CREATE_SQ", r"ctx\.allow_swp", "0x0", "0x1"),
    ],
    "We register a pool's own bytes; the stock driver rounds them to pages.": [
        ("CREATE_MKEY", r"memory_key_mkey_entry\.len", r"0x\w+", r"0x\w+000"),
    ],
    "One MR cache serves all our drivers, and the others read and write by loopback.": [
        ("CREATE_MKEY", r"memory_key_mkey_entry\.r[rw]", "0x1", "0x0"),
    ],
    "Frames that are not hashed go to the first entry of the same RQT, not to an RQT of their "
    "own.": [
        (r"\w+_(RQT|TIR) 1 Rx.*", *STOCK_ONLY),
        (r"\w+_TIR 2 Rx, no hash", "", "sent", "never"),
    ],
    "We keep a rule for every kind of packet, so that the hash types can change with no loss.": [
        (RULE, MATCH + "ip_protocol", r"0x0\|0x11\|0x32\|0x6", r"0x0(\|0x11)?"),
    ],
}

if DPDK == (24, 11):
    DIFFERENCES["That release's stock driver makes no rule for a PF's own address."] = [
        (RULE, MATCH + "dmac_15_0", r"0x0\|0x800\|0xffff", r"0x0\|0xffff"),
        (RULE, MATCH + "dmac_47_16", r"0x0\|0x2000000\|0x33330000\|0xffffffff",
         r"0x0\|0x33330000\|0xffffffff"),
    ]
