# SPDX-License-Identifier: BSD-3-Clause
sim_library_sources += files('cq.c', 'kernel.c', 'qp.c', 'transfer.c', 'uar.c')
