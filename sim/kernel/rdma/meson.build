# SPDX-License-Identifier: BSD-3-Clause
sim_library_sources += files('channel.c', 'cq.c', 'qp.c', 'qp_state.c', 'verbs.c')
