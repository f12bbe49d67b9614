# SPDX-License-Identifier: BSD-3-Clause

net_queue_sources += files(
  'complete.c',
  'txq.c',
  'offload.c',
  'path.c',
  'scalar.c',
  'setup.c',
  'single.c',
)
net_avx2_sources += files('avx2.c')
net_neon_sources += files('neon.c')
