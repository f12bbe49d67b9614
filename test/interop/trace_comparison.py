# SPDX-License-Identifier: BSD-3-Clause
"""Compares the traces that our driver and the stock one leave for the same job.

Each trace is reduced to {subject: {field: values}}. A subject is a command or WQE with the role of
its object, such as "CREATE_CQ Rx", and an object's number gives way to that role. Order and
repetition are left to the model's rules.
"""

import re
from collections import defaultdict
from contextlib import closing

# The field of a reply that holds a new object's number, and the fields that refer to it.
OBJECTS = {
    "cqn": ["cqn"], "rqn": ["rqn", "rq_num", "inline_rqn"], "sqn": ["sqn", "qpn"],
    "rqtn": ["rqtn", "indirect_table"], "tirn": ["tirn"], "tisn": ["tisn", "tis_num_0"],
    "pd": ["pd"], "uar": ["uar", "uar_page"], "transport_domain": ["transport_domain"],
    "counter_set_id": ["counter_set_id"], "mkey_index": ["mkey_index"],
    "umem_id": ["umem_id", "dbr_umem_id", "cq_umem_id", "wq_umem_id", "mkey_umem_id"],
}
REFERS_TO = {field: kind for kind, fields in OBJECTS.items() for field in fields}

# Fields that differ from run to run: only whether they are set counts.
VARIABLE = {"uid", "addr", "lkey", "start_addr", "mkey_7_0", "c_eqn_or_apu_element", "inline"}
# Places in a ring, and the numbers of the kernel's own flow tables and entries.
IGNORED = {"port", "op", "opcode", "queue", "index", "table_id", "flow_index", "group_id"}


def last_part(name):
    return name.rpartition(".")[2]


def role_of_new(op, fields, refer):
    """Tells apart the objects of one kind that a job has, by what they are made of."""
    if op == "CREATE_RQ":
        return "Rx" if fields.get("ctx.wq.log_wq_sz") else "drop"
    if op == "CREATE_RQT":
        queues = [refer(name) for name in fields if last_part(name) == "rq_num"]
        return f"{len(queues)} {queues[0]}"
    if op == "CREATE_TIR":
        table = refer("ctx.indirect_table") if "ctx.indirect_table" in fields else "direct"
        selector = "ctx.rx_hash_field_selector_outer."
        hashed = "IPv6" if selector + "l3_prot_type" in fields else "IPv4"
        return f"{table}, {hashed if selector + 'selected_fields' in fields else 'no hash'}"
    return ""


class Summary:
    def __init__(self, lines):
        self.entries = []
        self.objects = {}
        for line in lines:
            if line.kind in ("cmd", "send", "recv"):
                self.add(line)

    def add(self, line):
        fields = line.fields
        op = fields.get("op", "")

        def referent(name):
            return self.objects.get((REFERS_TO.get(last_part(name)), fields[name]))

        role = [role_of_new(op, fields, lambda name: referent(name)[0])]
        values = {}
        for name, value in fields.items():
            if name.startswith("out.") and name[4:] in OBJECTS:
                self.objects[name[4:], value] = role
            elif name == "out.status" or not (name.startswith("out.") or
                                              last_part(name) in IGNORED):
                values[name] = referent(name) or ("set" if last_part(name) in VARIABLE else value)
        # A CQ's role shows only when a queue takes it.
        if op in ("CREATE_RQ", "CREATE_SQ"):
            referent("ctx.cqn")[0] = role[0] or "Tx"
        elif not op.startswith(("CREATE", "ALLOC")):
            role = next((referent(name) for name in fields if "." not in name and referent(name)),
                        role)
        if op == "QUERY_HCA_CAP":
            role = [f"page {fields.get('op_mod', 0) >> 1:#x}"]
        self.entries.append((op if line.kind == "cmd" else f"{line.kind} {op}".strip(), role,
                             values))

    def subjects(self):
        groups = defaultdict(list)
        for op, role, values in self.entries:
            groups[f"{op} {role[0]}".strip()].append(values)
        return {subject: merge(group) for subject, group in groups.items()}


def as_text(value):
    if isinstance(value, list):
        return f"<{value[0]}>"
    return hex(value) if isinstance(value, int) else value


def merge(group):
    """Each field's values over like entries, as text. A list's elements count as one field."""
    values = defaultdict(set)
    for name in {name for entry in group for name in entry}:
        for entry in group:
            value = entry.get(name, 0)
            if name in entry or "[" not in name:
                values[re.sub(r"\[\d+\]", "[]", name)].add(as_text(value))
    return {name: "|".join(sorted(texts)) for name, texts in values.items()}


def differences(ours, stock):
    """Yields (subject, field, our values, the stock driver's)."""
    ours, stock = Summary(ours).subjects(), Summary(stock).subjects()
    for subject in sorted(ours.keys() | stock.keys()):
        if subject not in stock or subject not in ours:
            yield subject, "", *("sent" if subject in side else "never" for side in (ours, stock))
            continue
        for field in sorted(ours[subject].keys() | stock[subject].keys()):
            values = ours[subject].get(field, "0x0"), stock[subject].get(field, "0x0")
            if values[0] != values[1]:
                yield subject, field, *values


def explains(pattern, difference):
    return all(re.fullmatch(*pair) for pair in zip(pattern, difference, strict=True))


def patterns_of(reasons):
    return [pattern for patterns in reasons.values() for pattern in patterns]


def unexplained(ours, stock, reasons):
    return [difference for difference in differences(ours, stock)
            if not any(explains(pattern, difference) for pattern in patterns_of(reasons))]


def unused(traces, reasons):
    found = [difference for pair in traces.values() for difference in differences(*pair)]
    return [pattern for pattern in patterns_of(reasons)
            if not any(explains(pattern, difference) for difference in found)]


def trace_jobs(mlxk, jobs, run_job):
    """{job: (our trace, the stock driver's)}"""
    with closing(mlxk):
        return {job: (run_job(mlxk, job, True), run_job(mlxk, job, False)) for job in jobs}
