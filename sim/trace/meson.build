# SPDX-License-Identifier: BSD-3-Clause

sim_library_sources += files('command.c', 'fields.c', 'queue.c', 'trace.c')
