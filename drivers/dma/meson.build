# SPDX-License-Identifier: BSD-3-Clause

dma_sources = files('dmadev.c')
