# SPDX-License-Identifier: BSD-3-Clause

compress_sources = files('burst.c', 'compressdev.c', 'piece.c')
