# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('devx.c', 'glue.c', 'keys.c')
unit_runs += [
  {'suite': 'devx_autotest', 'sim': []},
  {'suite': 'devx_autotest', 'variant': 'no-eal', 'sim': [], 'eal': ['--no-eal']},
  {'suite': 'glue_autotest', 'sim': [], 'eal': ['--no-eal']},
  {'suite': 'keys_autotest', 'eal': ['--no-eal']},
  {'suite': 'refused_keys_autotest', 'sim': [], 'eal': ['--no-eal']},
]
