# SPDX-License-Identifier: BSD-3-Clause

datapath_sources = files('equivalence.c', 'garbled.c', 'mixes.c', 'paths.c', 'queues.c', 'receive.c',
                         'send.c')
unit_sources += datapath_sources + files('corners.c', 'edges.c', 'faults.c', 'lifecycle.c',
                                         'memory.c', 'stock_calls.c')
unit_sources += files('lro.c', 'rate.c', 'schedule.c', 'split.c', 'threshold.c')

# The driver as a machine with 128-byte cache lines builds it. Its name is the real one's, so
# LD_LIBRARY_PATH puts it in that one's place.
cqe128_args = ['-DMLXK_CQE_BYTES=128']
cqe128_kernels = []
foreach name, set : net_kernel_sets
  cqe128_kernels += static_library('net_cqe128_' + name, set[0], c_args: cqe128_args + set[1],
                                   dependencies: net_deps, gnu_symbol_visibility: 'hidden')
endforeach
cqe128 = shared_library('mlxk_net', net_queue_sources, c_args: cqe128_args,
                        link_whole: [net_common, cqe128_kernels], dependencies: net_deps,
                        gnu_symbol_visibility: 'hidden')
cqe128_run = {'variant': 'cqe128', 'depends': [cqe128],
              'env': {'LD_LIBRARY_PATH': meson.current_build_dir(), 'MLXK_TEST_CQE_BYTES': '128'}}

unit_runs += [
  {'suite': 'equivalence_autotest'},
  {'suite': 'equivalence_autotest'} + cqe128_run,
  {'suite': 'mixes_autotest'},
  {'suite': 'mixes_autotest'} + cqe128_run,
  {'suite': 'lifecycle_autotest'},
  {'suite': 'lifecycle_autotest', 'variant': 'lean',
   'sim': ['--strict', '--set', 'blueflame=0', '--set', 'q_counters=0', '--set', 'timestamps=real',
           '--set', 'flow_tables=0', '--set', 'cqe_compression=0']},
  {'suite': 'memory_autotest'},
  {'suite': 'memory_autotest', 'variant': 'hugepages', 'sim': ['--strict', '--hugepages', '256'],
   'eal': ['--in-memory', '--no-telemetry', '--log-level=lib.eal:warning'] + unit_ports},
  {'suite': 'corners_autotest'},
  {'suite': 'edges_autotest'},
  {'suite': 'stock_calls_autotest'},
  {'suite': 'few_offloads_autotest', 'sim': ['--strict', '--set', 'log_max_lso=0', '--set', 'swp=0']},
  {'suite': 'send_autotest', 'variant': 'inline-to-l4', 'sim': ['--strict', '--set', 'min_inline=l4']},
  {'suite': 'partial_checksum_autotest', 'sim': ['--strict', '--set', 'swp_l4_partial=1']},
  {'suite': 'shortage_autotest'},
  {'suite': 'lro_autotest'},
  {'suite': 'lro_autotest', 'variant': 'size-from-l2', 'sim': ['--strict', '--set', 'lro=l2']},
  {'suite': 'split_autotest'},
  {'suite': 'schedule_autotest', 'sim': ['--strict', '--model', 'cx7']},
  {'suite': 'schedule_autotest', 'variant': 'real-time',
   'sim': ['--strict', '--model', 'cx7', '--set', 'real_time_mode=1']},
  {'suite': 'no_schedule_autotest'},
  {'suite': 'threshold_autotest'},
  {'suite': 'rate_autotest', 'sim': ['--strict', '--model', 'cx7']},
  {'suite': 'no_rate_autotest', 'sim': ['--strict', '--model', 'cx4lx']},
  {'suite': 'missed_wrap_autotest', 'sim': ['--strict', '--set', 'speed_mbps=800000']},
  {'suite': 'decap_crc_autotest', 'sim': ['--set', 'vf=1', '--set', 'decap_loses_fcs=1']},
  {'suite': 'no_net_raw_autotest', 'sim': ['--strict', '--set', 'net_raw=0']},
  {'suite': 'inline_mode_autotest', 'sim': ['--set', 'min_inline=l2']},
  {'suite': 'inline_mode_autotest', 'variant': 'cx4lx', 'sim': ['--model', 'cx4lx']},
  {'suite': 'garbled_autotest', 'sim': []},
  {'suite': 'long_frame_autotest', 'sim': []},
  {'suite': 'tx_fault_autotest', 'sim': ['--strict', '--fault', 'tx=3', '--fault', 'tx=100']},
  {'suite': 'rx_fault_autotest',
   'sim': ['--strict', '--fault', 'rx=5', '--fault', 'rx=1005', '--fault', 'rx=2005',
           '--fault', 'rx=3005', '--fault', 'rx=4005', '--fault', 'rx=5005']},
]
foreach suite : ['receive_autotest', 'send_autotest', 'queues_autotest']
  unit_runs += {'suite': suite} + cqe128_run
  foreach model : unit_models
    unit_runs += {'suite': suite, 'variant': model, 'sim': ['--strict', '--model', model]}
  endforeach
endforeach
