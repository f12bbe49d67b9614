# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('devx.c', 'glue.c', 'mr_cache.c')
unit_runs += [
  {'suite': 'devx_autotest', 'sim': []},
  {'suite': 'devx_autotest', 'variant': 'no-eal', 'sim': [], 'eal': ['--no-eal']},
  {'suite': 'glue_autotest', 'sim': [], 'eal': ['--no-eal']},
  {'suite': 'mr_cache_autotest', 'eal': ['--no-eal']},
  {'suite': 'refused_mr_autotest', 'sim': [], 'eal': ['--no-eal']},
]

# These suites are in test/driver/net/memory.c.
unit_runs += [
  {'suite': 'refused_memory_autotest', 'sim': []},
  {'suite': 'locked_memory_autotest', 'sim': ['--strict', '--set', 'ipc_lock=0']},
  {'suite': 'secondary_memory_autotest', 'sim': ['--strict', '--hugepages', '128'],
   'eal': ['--no-telemetry', '--log-level=lib.eal:warning', '--base-virtaddr=0x300000000000'] +
          unit_ports,
   'env': {'-SRUNTIME_DIRECTORY': '${MLXK_SIM_RUN}'}},
]
