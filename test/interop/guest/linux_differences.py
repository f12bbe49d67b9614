# SPDX-License-Identifier: BSD-3-Clause
"""Where sim/kernel/ may answer otherwise than Linux, and why."""

# (question, the model's answer, Linux's answer)
IN_LEGACY_MODE = [
    # The model's removal follows a firmware failure, which raises one more. It is the harder case.
    ("removal: fatal events", "2", "1"),
    # The model's channels are pipes, and a pipe whose writer has gone reads 0 bytes.
    ("removal: event", "EINVAL", "EAGAIN"),
    ("removal: CQ event", "no errno", "EIO"),
    # Linux gives the id where the function manages an e-switch, and a guest's does not.
    ("netlink: has a switch id", "1", None),
    ("verbs ports: only port, has a switch id", "1", None),
]
# 6.1 has no verbs port for a BlueField's own function.
IN_SWITCHDEV_ON_6_1 = [("verbs ports: count", "12", "11")]

# Where the two kernels differ, the model can follow only one.
ON_6_12 = [
    # It allows for four blocks a request, where 6.1 counts blocks.
    ("device: device.max_qp_wr", "0x8000", "0x2000"),
]
ON_6_1 = [
    ("memory: MR, on demand", "EOPNOTSUPP", "EINVAL"),
    ("devx: past the last vector", "EINVAL", "ENOENT"),
    *((f"memory: {kind}, {case}", ours, linux) for kind in ("MR", "umem") for case, ours, linux in [
        # 6.1 pins every page for writing, by force if the mapping forbids it.
        ("reading a forbidden page", "EFAULT", "ok"),
        ("reading a shared file", "ok", "EFAULT")]),
]


def answers(text):
    pairs = [line.split(" = ", 1) for line in text.splitlines() if " = " in line]
    assert len(dict(pairs)) == len(pairs), "a question is asked twice"
    return dict(pairs)


def unexplained(ours, linux, series, in_this_mode):
    """Also each explanation that no longer applies."""
    ours, linux = answers(ours), answers(linux)
    found = {(question, ours.get(question), linux.get(question))
             for question in {*ours, *linux} if ours.get(question) != linux.get(question)}
    subjects = {question.split(":")[0] for question in ours}
    of_series = [row for row in (ON_6_1 if series == "6.1" else ON_6_12)
                 if row[0].split(":")[0] in subjects]
    return sorted(found ^ {*in_this_mode, *of_series}, key=str)
