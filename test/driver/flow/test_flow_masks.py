# SPDX-License-Identifier: BSD-3-Clause
"""Masks that the model would take in several forms have the form that Linux gives them."""

from harness import PORTS, eal
from trace_reader import read_trace


def test_only_the_customer_bit_says_that_there_is_no_tag(mlxk):
    trace = mlxk.scratch / "trace"
    patterns = ["eth has_vlan is 0 / ipv4 / udp / vxlan / eth has_vlan is 0",
                "eth / vlan has_more_vlan is 0"]
    rules = [f"flow create 0 group 1 ingress pattern {pattern} / end actions drop / end\n"
             for pattern in patterns]
    mlxk.sim(mlxk.testpmd, *eal(PORTS[0]), "--", "-i", input="".join(rules) + "quit\n",
             options=["--wire", "loopback", "--trace", trace, "--set", "sw_steering=none"])
    bits = {field for line in read_trace(trace) if line.fields.get("op") == "CREATE_FLOW_GROUP"
            for field in line.fields if field.endswith("vlan_tag")}
    assert bits == {"match_criteria.outer_headers.cvlan_tag",
                    "match_criteria.inner_headers.cvlan_tag",
                    "match_criteria.misc_parameters.outer_second_cvlan_tag"}
