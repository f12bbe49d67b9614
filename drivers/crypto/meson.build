# SPDX-License-Identifier: BSD-3-Clause

crypto_sources = files('cryptodev.c', 'dek.c', 'gcm.c', 'xts.c')
