# SPDX-License-Identifier: BSD-3-Clause
# mlxk-test. Each folder adds its files to unit_sources, and to unit_runs one dictionary a run:
#
#   suite     its name
#   variant   tells several runs of one suite apart
#   sim       options for mlxk-sim, in place of --strict
#   eal       EAL's options, in place of unit_eal and both ports; ['--no-eal'] starts none
#   program   another than mlxk-test, with the same main()
#   env, depends

cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

frame_sources = files('main.c', 'support/frame.c', 'support/no_fork.c', 'support/port.c')
unit_sources = frame_sources
unit_deps = [cmocka_dep, libmlxk_bus_dep, mlxk_sim_api_dep, mlxk_drivers_dep]
unit_deps += declare_dependency(link_args: '-Wl,--export-dynamic-symbol=ibv_fork_init')
unit_runs = []
unit_eal = ['--no-huge', '-m', '256', '--no-shconf', '--no-telemetry', '--log-level=lib.eal:warning']
unit_ports = ['-a', '0000:08:00.0', '-a', '0000:08:00.1']
unit_models = ['cx4lx', 'cx5', 'cx6dx', 'cx7', 'bf2', 'bf3']

subdir('common')
subdir('crypto')
subdir('net')

subdir('steering')

subdir('compress')
subdir('dma')

subdir('control')

subdir('offload')
subdir('sweep')
subdir('walk')
subdir('failure')
subdir('limits')
subdir('card')

mlxk_test = executable('mlxk-test', unit_sources, dependencies: unit_deps)
# What is worth cross-building: the suites of the code that differs by instruction set.
if meson.is_cross_build()
  executable('mlxk-test-datapath', frame_sources, datapath_sources, 'steering/rig.c',
             link_with: net_lib,
             link_args: ['-Wl,--push-state,--no-as-needed', net_lib.full_path(), '-Wl,--pop-state'],
             dependencies: [cmocka_dep, libmlxk_bus_dep, mlxk_sim_api_dep])
endif

foreach run : unit_runs
  eal = run.get('eal', unit_eal + unit_ports)
  # Not through meson's own env, where it puts its folders first in LD_LIBRARY_PATH.
  env = ['env']
  foreach name, value : run.get('env', {})
    env += name + '=' + value
  endforeach
  test(run['suite'] + ('variant' in run ? '.' + run['variant'] : ''), mlxk_sim,
       args: [run.get('sim', ['--strict']), '--', env, run.get('program', mlxk_test), eal,
              eal == ['--no-eal'] ? [] : '--', run['suite']],
       env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
       depends: run.get('depends', []),
       protocol: 'tap',
       timeout: 600)
endforeach
