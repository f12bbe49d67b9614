# SPDX-License-Identifier: BSD-3-Clause
# The software adapter: the launcher, and the library that it preloads. Folders add to these lists.
sim_shared_sources = [] # In both: the run's state, the model table.
sim_library_sources = []
sim_library_deps = [dl_dep, threads_dep]
sim_library_includes = [root_inc]

subdir('device')
subdir('trace')
