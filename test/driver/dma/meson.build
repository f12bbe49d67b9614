# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('dma.c')
foreach model : ['cx5', 'cx6dx', 'cx7', 'bf2', 'bf3']
  unit_runs += {'suite': 'dma_autotest', 'variant': model, 'sim': ['--strict', '--model', model]}
endforeach
unit_runs += [
  {'suite': 'dma_autotest', 'variant': 'hugepages', 'sim': ['--strict', '--hugepages', '256'],
   'eal': ['--in-memory', '--iova-mode=va', '--no-telemetry', '--log-level=lib.eal:warning'] + unit_ports},
  {'suite': 'dma_fault_autotest', 'sim': ['--strict', '--fault', 'qp=2']},
  {'suite': 'dma_fill_fault_autotest', 'sim': ['--strict', '--fault', 'qp=2']},
  {'suite': 'dma_late_reset_autotest', 'sim': ['--set', 'late_reset=1'],
   'env': {'LSAN_OPTIONS': 'detect_leaks=0'}},
  {'suite': 'no_loopback_autotest',
   'sim': ['--strict', '--model', 'bf2', '--set', 'force_loopback=0']},
]
