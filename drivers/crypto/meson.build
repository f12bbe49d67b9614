# SPDX-License-Identifier: BSD-3-Clause

crypto_sources = files(
  'args.c',
  'cryptodev.c',
  'gcm.c',
  'gcm_burst.c',
  'keys.c',
  'queue.c',
  'xts.c',
  'xts_burst.c',
)
