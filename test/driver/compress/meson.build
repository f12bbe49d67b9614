# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('compress.c')
unit_deps += dependency('zlib')

# Corrupt streams and full buffers are error answers, so these are not strict.
unit_runs += [
  {'suite': 'compress_autotest', 'variant': 'bf2', 'sim': ['--model', 'bf2']},
  {'suite': 'compress_autotest', 'variant': 'queue-survives',
   'sim': ['--model', 'bf2', '--set', 'mmo_survives=1', '--hugepages', '256'],
   'eal': ['--in-memory', '--no-telemetry', '--log-level=lib.eal:warning'] + unit_ports},
  {'suite': 'compress_memory_autotest', 'sim': ['--model', 'bf2']},
  {'suite': 'decompress_only_autotest', 'sim': ['--strict', '--model', 'bf3']},
  {'suite': 'no_compress_autotest'},
]
