# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('compress.c', 'lz4.c')
unit_deps += [dependency('zlib'), dependency('liblz4'), dependency('libxxhash')]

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

if dpdk_dep.version().version_compare('>= 23.03')
  unit_runs += [
    {'suite': 'lz4_autotest', 'sim': ['--model', 'bf3']},
    {'suite': 'lz4_extras_autotest', 'sim': ['--strict', '--model', 'bf3']},
    {'suite': 'no_lz4_autotest', 'sim': ['--strict', '--model', 'bf2']},
  ]
  # The stock driver probes once in a process, and never resets its queue pair after an error.
  foreach name : ['blocks', 'damaged']
    unit_runs += {'suite': 'lz4_autotest', 'variant': 'stock-' + name,
                  'env': {'MLXK_SKIP': '0000:08:00.0,0000:08:00.1', 'MLXK_TEST_FILTER': name + '_*'},
                  'sim': ['--model', 'bf3', '--set', 'mmo_survives=1']}
  endforeach
else
  unit_runs += {'suite': 'no_lz4_autotest', 'sim': ['--strict', '--model', 'bf3']}
endif
