# SPDX-License-Identifier: BSD-3-Clause
sim_library_sources += files('channel.c', 'cq.c', 'qp.c', 'qp_state.c', 'raw_qp.c', 'verbs.c',
                             'wq.c')
