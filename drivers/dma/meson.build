# SPDX-License-Identifier: BSD-3-Clause

dma_sources = files('copy.c', 'dmadev.c')
