# SPDX-License-Identifier: BSD-3-Clause

sim_trace_lib = static_library('mlxk_sim_trace', 'command.c', 'fields.c', 'queue.c', 'trace.c',
                               include_directories: root_inc,
                               gnu_symbol_visibility: 'hidden',
                               pic: true)
sim_trace_dep = declare_dependency(link_with: sim_trace_lib, include_directories: root_inc)
sim_library_deps += sim_trace_dep
