# SPDX-License-Identifier: BSD-3-Clause

net_sources += files('filters.c')
