# SPDX-License-Identifier: BSD-3-Clause

frame_sources = files('main.c', 'frame.c', 'no_fork.c', 'port.c')
unit_sources = frame_sources
unit_deps = [cmocka_dep, libmlxk_bus_dep, mlxk_sim_api_dep, mlxk_drivers_dep]
unit_deps += declare_dependency(link_args: '-Wl,--export-dynamic-symbol=ibv_fork_init')
unit_runs = []
unit_eal = ['--no-huge', '-m', '256', '--no-shconf', '--no-telemetry', '--log-level=lib.eal:warning']
unit_ports = ['-a', '0000:08:00.0', '-a', '0000:08:00.1']
unit_models = ['cx4lx', 'cx5', 'cx6dx', 'cx7', 'bf2', 'bf3']

verbs_side_source = files('verbs/side.c')
# For programs that replace the allocators, to fail them or to look for leaks.
sweep_tools = files('allocator.c', 'pause.c', 'sweep.c', '../driver/crypto/job.c',
                    '../driver/crypto/rig.c', '../driver/flow/rig.c')
