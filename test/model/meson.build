# SPDX-License-Identifier: BSD-3-Clause
# Programs that test_adapter_*.py run under mlxk-sim.

executable('sim-script',
           'script/flow.c',
           'script/main.c',
           'script/port.c',
           'script/traffic.c',
           c_args: '-DALLOW_EXPERIMENTAL_API',
           dependencies: [dpdk_dep, mlxk_sim_api_dep],
           include_directories: root_inc)

executable('sim-cases',
           'cases/answers.c',
           'cases/cx3_rules.c',
           'cases/cx3_verbs.c',
           'cases/datapath.c',
           'cases/eswitch.c',
           'cases/faults.c',
           'cases/main.c',
           'cases/qp_offloads.c',
           'cases/qp_rig.c',
           'cases/qp_rules.c',
           'cases/qp_transfers.c',
           'cases/queues.c',
           'cases/raw_qp.c',
           'cases/rig.c',
           'cases/rules.c',
           'cases/ste.c',
           'cases/steering.c',
           verbs_side_source,
           dependencies: [ibverbs_dep, mlx4_dep, mlx5_dep, mlxk_sim_api_dep,
                          dependency('libcrypto'), dependency('zlib')],
           include_directories: root_inc)

foreach name : ['no_data_unit', 'short_queues', 'stepped_sleep']
  shared_module(name, name + '.c',
                dependencies: [dl_dep, mlxk_sim_api_dep,
                               dpdk_dep.partial_dependency(compile_args: true, includes: true)],
                gnu_symbol_visibility: 'default',
                override_options: ['b_sanitize=none'])
endforeach

executable('sim-answers',
           'cases/rig.c',
           'cases/datapath.c',
           'linux/devx.c',
           'linux/interface.c',
           'linux/main.c',
           'linux/rules.c',
           'linux/verbs.c',
           dependencies: [ibverbs_dep, mlx5_dep, mlxk_sim_api_dep, dependency('libmnl')],
           include_directories: root_inc)
