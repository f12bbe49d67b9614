# SPDX-License-Identifier: BSD-3-Clause
sim_shared_sources += files('model.c')
