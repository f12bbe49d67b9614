# SPDX-License-Identifier: BSD-3-Clause
sim_library_sources += files('action.c', 'icm.c', 'lookup.c', 'walk.c', 'writer.c')
