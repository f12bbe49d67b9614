# SPDX-License-Identifier: BSD-3-Clause

walk_program = executable('mlxk-walk', frame_sources, sweep_tools, 'classes.c', 'faults.c',
                          'filters.c', 'flows.c', 'lifecycle.c', 'memory.c', 'packets.c', 'port.c',
                          'receive.c', 'send.c', 'walk.c',
                          dependencies: unit_deps, export_dynamic: true)

# A BlueField-2 has all four classes. A ConnectX-4 Lx wants headers inline, and has no eMPW.
# A ConnectX-7 waits on time.
# Like the sweeps, these are not strict and leave rdma-core's lost handles aside.
foreach model, steps : {'bf2': '40000', 'cx4lx': '10000', 'cx7': '10000'}
  unit_runs += {'suite': 'walk', 'variant': model, 'sim': ['--model', model],
                'program': walk_program, 'eal': unit_eal + ['-a', '0000:08:00.0'],
                'env': {'MLXK_WALK_STEPS': steps, 'LSAN_OPTIONS': 'detect_leaks=0'}}
endforeach
