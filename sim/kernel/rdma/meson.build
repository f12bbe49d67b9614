# SPDX-License-Identifier: BSD-3-Clause
sim_library_sources += files('ah.c', 'channel.c', 'cq.c', 'qp.c', 'qp_state.c', 'raw_qp.c', 'rss.c', 'srq.c', 'verbs.c',
                             'wq.c')
