# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('library.c', 'processes.c')
# Those that look for leaks need the sweeps' allocators.
failure_program = executable('mlxk-failure', frame_sources, sweep_tools, 'classes.c', 'engines.c',
                             'port.c', 'twice.c', 'watch.c', '../control/outside.c',
                             '../net/paths.c',
                             dependencies: unit_deps, export_dynamic: true)

# rdma-core keeps a handle that the kernel will not destroy.
handles_leak = {'LSAN_OPTIONS': 'detect_leaks=0'}
no_software_steering = ['--set', 'sw_steering=none']
foreach suite, model : {'port': 'cx6dx', 'xts': 'cx6dx', 'gcm': 'bf3', 'compress': 'bf2',
                        'dma': 'cx6dx'}
  unit_runs += {'suite': suite + '_failure_autotest',
                'sim': ['--model', model] + (suite == 'port' ? no_software_steering : []),
                'env': handles_leak, 'program': failure_program,
                'eal': unit_eal + ['--log-level=*.mlxk:info', '-a', '0000:08:00.0']}
endforeach
eio = ['--set', 'destroy_eio=1']
# Perturbing would fill the 270 MB of each new domain of rdma-core's.
foreach variant, options : {'cx6dx': [], 'destroy-eio': eio}
  unit_runs += {'suite': 'steering_failure_autotest', 'variant': variant, 'sim': options,
                'env': handles_leak + {'MALLOC_PERTURB_': '0'}, 'program': failure_program,
                'eal': unit_eal + ['-a', '0000:08:00.0']}
endforeach
unit_runs += [
  {'suite': 'removal_twice_autotest', 'sim': ['--strict'], 'env': handles_leak,
   'program': failure_program},
  {'suite': 'xts_failure_autotest', 'variant': 'destroy-eio', 'sim': eio, 'env': handles_leak,
   'program': failure_program,
   'eal': unit_eal + ['--log-level=*.mlxk:info', '-a', '0000:08:00.0']},
  {'suite': 'port_failure_autotest', 'variant': 'destroy-eio', 'sim': eio + no_software_steering,
   'env': handles_leak,
   'program': failure_program,
   'eal': unit_eal + ['--log-level=*.mlxk:info', '-a', '0000:08:00.0']},
  {'suite': 'library_failure_autotest', 'variant': 'destroy-eio', 'sim': eio, 'eal': ['--no-eal'],
   'env': handles_leak},
  {'suite': 'library_failure_autotest', 'sim': [], 'eal': ['--no-eal'], 'env': handles_leak},
  {'suite': 'process_failure_autotest', 'sim': ['--strict', '--hugepages', '128'],
   'eal': ['--no-telemetry', '--log-level=lib.eal:warning', '--base-virtaddr=0x300000000000'] +
          unit_ports,
   'env': {'-SRUNTIME_DIRECTORY': '${MLXK_SIM_RUN}'} + handles_leak},
]
