# SPDX-License-Identifier: BSD-3-Clause

bus_map = meson.current_source_dir() / 'internal.map'
bus_sources = files('adapter.c', 'devargs.c', 'frontend.c', 'memory.c', 'mp.c', 'pci.c',
                    'removal.c')
if have_auxiliary_bus
  bus_sources += files('auxiliary.c')
endif
# Where buildtools/pmdinfo finds the PCI ids, and the arguments that all classes take.
bus_tables = [files('../../common/core/adapters.def', '../../common/core/sysfs.h'), bus_sources]
libmlxk_bus = shared_library('mlxk_bus', bus_sources,
                             dependencies: libmlxk_dep,
                             link_args: '-Wl,--version-script=' + bus_map,
                             link_depends: bus_map,
                             install: true,
                             install_dir: private_libdir,
                             install_rpath: '$ORIGIN/..')
libmlxk_bus_dep = declare_dependency(link_with: libmlxk_bus, dependencies: libmlxk_dep)
