# SPDX-License-Identifier: BSD-3-Clause
install_headers('mlxk/sim.h', subdir: 'mlxk')
mlxk_sim_api_dep = declare_dependency(include_directories: include_directories('.'),
                                      dependencies: dl_dep)
