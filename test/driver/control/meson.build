# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files(
  'features.c',
  'limits.c',
  'link.c',
  'outside.c',
  'peer.c',
  'probe.c',
  'removal.c',
  'representors.c',
  'secondary.c',
  'stats.c',
  'tolerance.c',
  'virtual.c',
)

# Not strict: one test has the adapter answer a frame with a length error.
container = ['--set', 'net_admin=0', '--set', 'mtu=4000']
loopback = ['--wire', 'loopback']
unit_runs += [
  {'suite': 'features_autotest',
   'env': {'MLXK_TEST_DOC': meson.project_source_root() / 'doc'}},
  {'suite': 'fast_link_autotest', 'sim': ['--strict', '--set', 'speed_mbps=800000']},
  {'suite': 'foreign_link_autotest', 'sim': container},
  {'suite': 'foreign_link_autotest', 'variant': 'vf', 'sim': ['--strict', '--set', 'vf=1']},
  {'suite': 'shared_port_autotest',
   'sim': ['--strict', '--set', 'vf_multicast=1', '--set', 'multi_pf=1']},
  {'suite': 'limits_autotest'},
  {'suite': 'tolerance_autotest'},
  {'suite': 'link_autotest'},
  {'suite': 'link_autotest', 'variant': 'real-time-mode',
   'sim': ['--strict', '--set', 'real_time_mode=1'], 'env': {'MLXK_TEST_FILTER': '*timestamp*'}},
  {'suite': 'probe_autotest'},
  {'suite': 'real_time_autotest', 'sim': ['--strict', '--set', 'timestamps=real']},
  {'suite': 'real_time_autotest', 'variant': 'by-mode', 'sim': ['--strict', '--set', 'real_time_mode=1']},
  {'suite': 'removal_autotest', 'sim': ['--strict', loopback, loopback, loopback],
   'eal': unit_eal + unit_ports + ['-a', '0000:08:00.2'],
   'env': {'LSAN_OPTIONS': 'detect_leaks=0'}},
  {'suite': 'removal_autotest', 'variant': 'destroy-eio',
   'sim': ['--strict', '--set', 'destroy_eio=1', loopback, loopback, loopback],
   'eal': unit_eal + unit_ports + ['-a', '0000:08:00.2'],
   # rdma-core does not free a handle that the kernel will not destroy.
   'env': {'LSAN_OPTIONS': 'detect_leaks=0'}},
  {'suite': 'late_reset_autotest', 'sim': ['--strict', '--set', 'late_reset=1'],
   'env': {'LSAN_OPTIONS': 'detect_leaks=0'}},
  # env's -S expands the variable, so EAL's sockets lie in the run's own folder.
  {'suite': 'secondary_autotest', 'sim': ['--strict', '--hugepages', '128'],
   # EAL's own choice of address lies in AddressSanitizer's shadow.
   'eal': ['--no-telemetry', '--log-level=lib.eal:warning', '--base-virtaddr=0x300000000000'] +
          unit_ports,
   'env': {'-SRUNTIME_DIRECTORY': '${MLXK_SIM_RUN}'}},
  {'suite': 'secondary_schedule_autotest', 'sim': ['--strict', '--hugepages', '128',
   '--model', 'cx7'],
   'eal': ['--no-telemetry', '--log-level=lib.eal:warning', '--base-virtaddr=0x300000000000'] +
          unit_ports,
   'env': {'-SRUNTIME_DIRECTORY': '${MLXK_SIM_RUN}'}},
  {'suite': 'stats_autotest', 'sim': ['--strict', '--set', 'missing_counter=tx_packets_phy']},
  {'suite': 'stats_autotest', 'variant': 'vf', 'sim': ['--strict', '--set', 'vf=1'],
   'env': {'MLXK_TEST_FILTER': '*trex*'}},
  {'suite': 'unprivileged_autotest', 'sim': container},
  {'suite': 'unprivileged_autotest', 'variant': 'vf', 'sim': container + ['--set', 'vf=1']},
  {'suite': 'virtual_autotest', 'sim': ['--strict', '--set', 'vf=1', '--set', 'trusted=1']},
]

switchdev = ['--strict', '--set', 'eswitch=switchdev', '--wire', 'pcap:']
vf = ['--vf', 'none']
ten_vfs = [vf, vf, vf, vf, vf, vf, vf, vf, vf, vf]
unit_runs += [
  {'suite': 'representor_autotest',
   'sim': [switchdev, vf, vf, vf, '--sf', 'none', '--wire', 'pcap:', '--hugepages', '128'],
   'eal': ['--no-telemetry', '--log-level=lib.eal:warning', '--base-virtaddr=0x300000000000'] +
          unit_ports,
   'env': {'-SRUNTIME_DIRECTORY': '${MLXK_SIM_RUN}'}},
  {'suite': 'representor_removal_autotest', 'sim': [switchdev, vf, vf, vf, '--wire', 'pcap:'],
   'env': {'LSAN_OPTIONS': 'detect_leaks=0'}},
  {'suite': 'representor_limits',
   'sim': [switchdev, ten_vfs, ten_vfs, ten_vfs, vf, '--wire', 'pcap:']},
]
foreach mode : ['legacy', 'switchdev']
  unit_runs += {'suite': 'bond_autotest', 'variant': mode, 'eal': unit_eal + ['-a', '0000:08:00.0'],
                'sim': ['--strict', '--set', 'lag=1', '--set', 'eswitch=' + mode,
                        '--wire', 'pcap:', '--wire', 'pcap:']}
endforeach

foreach model : unit_models
  foreach kind, vf : {'pf': 'vf=0', 'vf': 'vf=1'}
    unit_runs += {'suite': 'forward_autotest', 'variant': model + '.' + kind,
                  'sim': ['--strict', '--model', model, '--set', vf]}
  endforeach
endforeach
