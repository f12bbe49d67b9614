# SPDX-License-Identifier: BSD-3-Clause

net_sources += files('../queue_state.c', '../simd.c')
# What depends on the size of a completion; the tests build it for the other size too.
net_queue_sources = files(
  'buffers.c',
  'chained.c',
  'fields.c',
  'flat.c',
  'interrupt.c',
  'rxq.c',
  'path.c',
  'peek.c',
  'scalar.c',
  'setup.c',
  'strided.c',
)
net_avx2_sources = files('avx2.c')
net_neon_sources = files('neon.c')
