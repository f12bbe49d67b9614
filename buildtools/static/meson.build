# SPDX-License-Identifier: BSD-3-Clause
# libmlxk, the bus and the drivers in one archive, from the objects of the shared libraries.

prelink = [find_program('prelink'), '@OUTPUT@', cc.cmd_array(), '--']
# objcopy cannot change the symbols of an object that is still to be optimised.
if cc.get_id() == 'gcc'
  prelink += '-flinker-output=nolto-rel'
endif

prelinked = []
foreach lib : [libmlxk, libmlxk_bus]
  prelinked += custom_target(lib.name() + '.o', output: lib.name() + '.o',
                             input: lib.extract_all_objects(recursive: false),
                             command: [prelink, '@INPUT@'], depends: glue_libs)
endforeach
foreach name, driver : drivers
  lib = get_variable(name + '_lib')
  prelinked += custom_target(lib.name() + '.o', output: lib.name() + '.o',
                             input: lib.extract_all_objects(recursive: false),
                             command: [prelink, '@INPUT@', '-Wl,--whole-archive',
                                       driver.get('parts', []), '-Wl,--no-whole-archive',
                                       offload_common])
endforeach

# Builds that collect DPDK's archives by name look for librte_*.a.
static_drivers = static_library('rte_mlxk', prelinked, dependencies: static_drivers_deps,
                                install: true, install_dir: static_libdir)
