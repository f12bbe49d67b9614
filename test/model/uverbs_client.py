# SPDX-License-Identifier: BSD-3-Clause
"""Asks the kernel for what it must refuse, and for what no stock program uses.

test_sim_kernel.py runs each scenario under mlxk-sim. They go through rdma-core, apart from the
malformed ioctls that it cannot be made to send.
"""

import ctypes as c
import errno
import fcntl
import mmap
import os
import select
import socket
import stat
import struct
import subprocess
import sys

verbs = c.CDLL("libibverbs.so.1", use_errno=True)
mlx5 = c.CDLL("libmlx5.so.1", use_errno=True)
SCENARIOS = {}
LOCAL_WRITE, REMOTE_WRITE = 1, 2
CONTEXT_CMD_FD = 264  # Its offset in struct ibv_context.
ALLOC_PD, ALLOC_TD, ALLOC_Q_COUNTER, QUERY_Q_COUNTER = 0x800, 0x816, 0x771, 0x773


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def make(function, *args):
    """Calls what returns a pointer. Gives that, or the errno."""
    function.restype = c.c_void_p
    pointer = function(*args)
    return c.c_void_p(pointer) if pointer else c.get_errno()


def open_device(index=0):
    devices = c.cast(make(verbs.ibv_get_device_list, None), c.POINTER(c.c_void_p))
    return make(verbs.ibv_open_device, c.c_void_p(devices[index]))


def command(opcode, *words):
    """The four arguments that carry a DevX command and its reply."""
    data = struct.pack(f"!HH{len(words)}I", opcode, 0, *words).ljust(32, b"\0")
    return data, c.c_size_t(len(data)), c.create_string_buffer(272), c.c_size_t(272)


def create(context, opcode):
    args = command(opcode)
    handle = make(mlx5.mlx5dv_devx_obj_create, context, *args)
    return handle, int.from_bytes(args[2][9:12], "big")


def address_of(memory):
    return c.c_void_p(c.addressof(c.c_char.from_buffer(memory)))


def match_param(data=b""):
    return c.create_string_buffer(struct.pack("N", 64) + data.ljust(64, b"\0"))


def make_matcher(context):
    mask = match_param()
    attr = struct.pack("IIHBPQI", 0, 0, 0, 1, c.addressof(mask), 0, 0)
    return make(mlx5.mlx5dv_create_flow_matcher, context, attr)


def make_flow(matcher, *actions):
    """Each action is its type and its value, as in struct mlx5dv_flow_action_attr."""
    attrs = b"".join(struct.pack("QQ", *action) for action in actions)
    return make(mlx5.mlx5dv_create_flow, matcher, match_param(), c.c_size_t(len(actions)), attrs)


DROP, DEFAULT_MISS, TAG, TO_DEVX = (1, 0), (7, 0), 4, 5


@scenario
def opcodes_belong_to_methods(context):
    for opcode in (0x755, 0x805, 0x109, 0x802, ALLOC_PD, QUERY_Q_COUNTER):
        assert mlx5.mlx5dv_devx_general_cmd(context, *command(opcode)) == errno.EINVAL, opcode
    for opcode in (0x100, 0x301, 0x802, 0x817):
        assert create(context, opcode)[0] == errno.EINVAL, opcode
    domain, number = create(context, ALLOC_TD)
    assert mlx5.mlx5dv_devx_obj_modify(domain, *command(0x817, 0, number)) == errno.EINVAL
    tunnelled = command(ALLOC_TD, 1 << 16)
    assert make(mlx5.mlx5dv_devx_obj_create, context, *tunnelled) == errno.EINVAL


@scenario
def command_must_name_its_handle(context):
    (first, first_id), (_, second_id) = (create(context, ALLOC_Q_COUNTER) for _ in range(2))
    for number, error in ((first_id, 0), (second_id, errno.EINVAL)):
        query = command(QUERY_Q_COUNTER, *[0] * 6, number)
        assert mlx5.mlx5dv_devx_obj_query(first, *query) == error


@scenario
def firmware_refusal_has_a_reply(context):
    args = command(0xcff)
    assert mlx5.mlx5dv_devx_general_cmd(context, *args) == errno.EREMOTEIO
    assert args[2][0] == b"\x02"


@scenario
def only_mapped_memory_is_registered(context):
    pd = make(verbs.ibv_alloc_pd, context)
    memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    start = address_of(memory)
    second_page = c.c_void_p(start.value + mmap.PAGESIZE)

    def errors(size, access):
        results = (make(verbs.ibv_reg_mr, pd, start, c.c_size_t(size), access),
                   make(mlx5.mlx5dv_devx_umem_reg, context, start, c.c_size_t(size), access))
        return {result if isinstance(result, int) else 0 for result in results}

    assert errors(0, LOCAL_WRITE) == errors(1, REMOTE_WRITE) == {errno.EINVAL}
    c.CDLL(None).mprotect(second_page, mmap.PAGESIZE, mmap.PROT_READ)
    assert errors(len(memory), LOCAL_WRITE) == {errno.EFAULT}
    assert errors(len(memory), 0) == errors(mmap.PAGESIZE, LOCAL_WRITE) == {0}
    c.CDLL(None).mprotect(second_page, mmap.PAGESIZE, 0)
    assert errors(len(memory), 0) == {errno.EFAULT}
    assert verbs.ibv_dealloc_pd(pd) == errno.EBUSY


@scenario
def root_rules(context):
    matcher = make_matcher(context)
    assert make_flow(matcher) == make_flow(matcher, (TAG, 1 << 24), DEFAULT_MISS) == errno.EINVAL
    flow = make_flow(matcher, DROP)
    assert mlx5.mlx5dv_destroy_flow_matcher(matcher) == errno.EBUSY
    assert mlx5.mlx5dv_destroy_flow_matcher(make_matcher(context)) == 0
    assert isinstance(flow, c.c_void_p)


@scenario
def root_rule_leads_to_a_table(context):
    def table_at(level):
        args = command(0x930, *[0] * 5, level << 16 | 8, *[0] * 9)
        return make(mlx5.mlx5dv_devx_obj_create, context, *args)

    table = table_at(2)
    matcher = make_matcher(context)
    # Priority 0 of the root lies at level 1.
    assert make_flow(matcher, (TO_DEVX, table_at(1).value)) == errno.EINVAL
    assert make_flow(matcher, (TO_DEVX, create(context, ALLOC_TD)[0].value)) == errno.EINVAL
    assert isinstance(make_flow(matcher, (TO_DEVX, table.value)), c.c_void_p)
    assert mlx5.mlx5dv_devx_obj_destroy(table) == errno.EBUSY


@scenario
def malformed_ioctls(_):
    fd = os.open("/dev/infiniband/uverbs1", os.O_RDWR)
    status = os.fstat(fd)
    assert stat.S_ISCHR(status.st_mode) and status.st_rdev == os.makedev(231, 193)
    reply = c.create_string_buffer(64)
    port, out = (0, 8, 1, 1), (1, 48, 1, c.addressof(reply))

    def error(*attrs, method=2, driver=1, slack=0):
        header = struct.pack("HHHHQII", 24 + 16 * len(attrs) + slack, 0, method, len(attrs), 0,
                             driver, 0)
        request = header + b"".join(struct.pack("HHHxxQ", *attr) for attr in attrs)
        try:
            return fcntl.ioctl(fd, 0xc0181b01, bytearray(request))
        except OSError as failure:
            return failure.errno

    assert error(port, out) == error(out, port, (77, 0, 0, 0)) == 0
    assert error(port, out, (77, 0, 1, 0)) == error(method=99) == errno.EPROTONOSUPPORT
    assert error(port) == error(port, port, out) == error((0, 4, 1, 1), out) == errno.EINVAL
    assert error(port, out, driver=2) == error(port, out, slack=16) == errno.EINVAL
    assert error((0, 8, 1, 2), out) == errno.EINVAL
    assert error(port, (1, 48, 1, 0)) == errno.EFAULT


@scenario
def without_net_raw(context):
    assert make_flow(make_matcher(context), DROP) == errno.EPERM


@scenario
def without_blueflame(context):
    assert make(mlx5.mlx5dv_devx_alloc_uar, context, 0) == errno.EOPNOTSUPP
    assert isinstance(make(mlx5.mlx5dv_devx_alloc_uar, context, 1), c.c_void_p)


@scenario
def asynchronous_query(context):
    counter, number = create(context, ALLOC_Q_COUNTER)
    completions = make(mlx5.mlx5dv_devx_create_cmd_comp, context)
    data, size, _, room = command(QUERY_Q_COUNTER, *[0] * 6, number)
    for request in range(40):
        assert mlx5.mlx5dv_devx_obj_query_async(counter, data, size, room, c.c_uint64(request),
                                                completions) == 0
    for request in range(40):
        record = os.read(c.cast(completions, c.POINTER(c.c_int))[0], 4096)
        assert (len(record), *struct.unpack_from("QB", record)) == (8 + room.value, request, 0)


@scenario
def close_frees_everything(context):
    def cycle():
        other = open_device(1)
        create(other, ALLOC_TD)
        make_flow(make_matcher(other), DROP)
        mlx5.mlx5dv_devx_destroy_event_channel(
            make(mlx5.mlx5dv_devx_create_event_channel, other, 1))
        verbs.ibv_close_device(other)
        with open("/proc/self/maps") as maps:
            return len(os.listdir("/proc/self/fd")), maps.read().count("uverbs")

    assert cycle() == cycle()
    # The dropping rule would conflict with this one if it were still there.
    assert isinstance(make_flow(make_matcher(open_device(1)), DEFAULT_MISS), c.c_void_p)


def next_event(context):
    event = c.create_string_buffer(16)
    assert verbs.ibv_get_async_event(context, event) == 0
    return struct.unpack_from("I", event, 8)[0]


@scenario
def port_events_and_removal(context):
    fatal, active, error = 8, 9, 10
    domain = make(verbs.ibv_alloc_pd, context)
    subprocess.run("ip link set enp8s0f1 down; ip link set enp8s0f1 up; ip link delete enp8s0f0",
                   shell=True, check=True)
    assert [next_event(context) for _ in range(4)] == [error, active, fatal, fatal]
    assert make(verbs.ibv_alloc_pd, context) == errno.EIO
    assert verbs.ibv_dealloc_pd(domain) == 0
    assert verbs.ibv_close_device(context) == 0


@scenario
def imported_context(context):
    command_fd = c.c_int.from_address(context.value + CONTEXT_CMD_FD).value
    imported = make(verbs.ibv_import_device, os.dup(command_fd))
    assert verbs.ibv_dealloc_pd(make(verbs.ibv_alloc_pd, imported)) == 0


@scenario
def link_events_stop_with_the_socket(_):
    threads = len(os.listdir("/proc/self/task"))
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as route:
        route.bind((0, 1))
        subprocess.run("ip link set enp8s0f1 mtu 2000".split(), check=True)
        while b"enp8s0f1" not in (message := route.recv(8192)):
            pass
        assert struct.pack("HHI", 8, 4, 2000) in message
    while len(os.listdir("/proc/self/task")) > threads:
        select.select([], [], [], 0.01)


if __name__ == "__main__":
    SCENARIOS[sys.argv[1]](open_device())
    print("passed")
