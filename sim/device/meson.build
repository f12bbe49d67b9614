# SPDX-License-Identifier: BSD-3-Clause
sim_shared_sources += files('model.c')
sim_library_sources += files(
        'adapter.c',
        'bus.c',
        'caps.c',
        'clock.c',
        'command.c',
        'completion.c',
        'control.c',
        'cq.c',
        'engine.c',
        'event.c',
        'flow_counter.c',
        'flow_table.c',
        'hash.c',
        'layout.c',
        'match.c',
        'memory.c',
        'mkey.c',
        'object.c',
        'offload.c',
        'packet.c',
        'port.c',
        'receive.c',
        'root.c',
        'rq.c',
        'rss.c',
        'rule.c',
        'send.c',
        'sq.c',
        'steering.c',
        'transport.c',
        'uar.c',
        'wq.c',
)
sim_library_deps += [dependency('zlib'), mlxk_sim_api_dep]

subdir('rdma')
