# SPDX-License-Identifier: BSD-3-Clause

pci_map = meson.current_source_dir() / 'internal.map'
pci_sources = files('args.c', 'classes.c', 'driver.c', 'map.c', 'removal.c')
# Where buildtools/pmdinfo finds the PCI ids, and the arguments that all classes take.
pci_tables = [files('../device/adapters.def', '../device/sysfs.h'), pci_sources]
libmlxk_pci = shared_library('mlxk_pci', pci_sources,
                             dependencies: libmlxk_dep,
                             link_args: '-Wl,--version-script=' + pci_map,
                             link_depends: pci_map,
                             install: true,
                             install_dir: private_libdir,
                             install_rpath: '$ORIGIN/..')
libmlxk_pci_dep = declare_dependency(link_with: libmlxk_pci, dependencies: libmlxk_dep)
