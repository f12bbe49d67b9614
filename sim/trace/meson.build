# SPDX-License-Identifier: BSD-3-Clause

sim_library_sources += files('command.c', 'fields.c', 'mlx4.c', 'offload.c', 'queue.c', 'trace.c')
