# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('faults.c', 'gcm.c', 'job.c', 'lifecycle.c', 'rig.c', 'xts.c')
unit_deps += dependency('libcrypto')

# Runs that provoke the adapter's error answers are not strict.
unit_runs += [
  {'suite': 'xts_autotest'},
  {'suite': 'xts_autotest', 'variant': 'reversed-tweak', 'sim': ['--strict', '--model', 'bf3']},
  {'suite': 'xts_autotest', 'variant': 'one-unit', 'sim': ['--strict', '--set', 'xts=single']},
  {'suite': 'xts_autotest', 'variant': 'wrapped', 'sim': ['--set', 'wrapped_keys=1']},
  {'suite': 'xts_autotest', 'variant': 'strict-firmware',
   'sim': ['--strict', '--set', 'umr_fence=strong', '--set', 'relaxed_order_only=1',
           '--set', 'loopback_caps=0']},
  {'suite': 'crypto_memory_autotest', 'sim': ['--strict', '--hugepages', '256'],
   'eal': ['--in-memory', '--no-telemetry', '--log-level=lib.eal:warning'] + unit_ports},
  {'suite': 'gcm_autotest', 'sim': ['--strict', '--model', 'bf3']},
  {'suite': 'gcm_tag_autotest', 'sim': ['--model', 'bf3']},
  {'suite': 'gcm_tag_autotest', 'variant': 'queue-survives',
   'sim': ['--model', 'bf3', '--set', 'mmo_survives=1']},
  {'suite': 'gcm_tag_autotest', 'variant': 'quiet',
   'sim': ['--strict', '--model', 'bf3', '--set', 'gcm_quiet_tags=1']},
  {'suite': 'crypto_lifecycle_autotest'},
  {'suite': 'crypto_pipeline_autotest'},
  {'suite': 'crypto_login_autotest', 'sim': ['--set', 'wrapped_keys=1']},
  {'suite': 'no_crypto_autotest', 'sim': ['--strict', '--model', 'cx5']},
  {'suite': 'no_umr_autotest', 'sim': ['--strict', '--set', 'umr_indirect=0']},
]

# The first WQE, neighbours, and both an operation's UMR and its WRITE.
wqe_faults = []
foreach nth : [1, 2, 3, 51, 100, 301, 302, 555]
  wqe_faults += ['--fault', 'qp=@0@'.format(nth)]
endforeach
command_faults = []
foreach nth : range(200, 3201, 200)
  command_faults += ['--fault', 'cmd=@0@'.format(nth)]
endforeach
unit_runs += [
  {'suite': 'xts_fault_autotest', 'sim': ['--strict'] + wqe_faults},
  {'suite': 'gcm_fault_autotest', 'sim': ['--strict', '--model', 'bf3'] + wqe_faults},
  {'suite': 'xts_command_fault_autotest', 'sim': ['--strict'] + command_faults},
  {'suite': 'gcm_command_fault_autotest', 'sim': ['--model', 'bf3'] + command_faults},
]
