# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('compress.c', 'crypto.c', 'dma.c', 'ethernet.c', 'flow.c', 'library.c')

# Where the adapter has the last word, it answers with an error, so those runs are not strict.
one_device = {'eal': unit_eal + ['-a', '0000:08:00.0']}
unit_runs += [
  one_device + {'suite': 'ethernet_limits'},
  one_device + {'suite': 'steering_limits', 'sim': []},
  one_device + {'suite': 'group_limits', 'sim': ['--strict', '--set', 'log_max_ft_size=12',
                                                 '--set', 'sw_steering=none']},
  one_device + {'suite': 'crypto_limits', 'sim': ['--strict', '--model', 'bf3']},
  one_device + {'suite': 'session_limits', 'sim': ['--set', 'log_max_objects=5']},
  one_device + {'suite': 'compress_limits', 'sim': ['--strict', '--model', 'bf2']},
  one_device + {'suite': 'dma_limits'},
  one_device + {'suite': 'heap_limits'},
  {'suite': 'library_limits', 'sim': [], 'eal': ['--no-eal']},
]
