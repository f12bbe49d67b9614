# SPDX-License-Identifier: BSD-3-Clause
# dpdk_dep is for applications; dpdk_sdk_dep adds what only drivers may use.

dpdk_dep = dependency('libdpdk', version: '>= 22.11', include_type: 'system')

sdk_args = ['-DALLOW_INTERNAL_API', '-DALLOW_EXPERIMENTAL_API']
sdk_dir = get_option('dpdk_sdk')
sdk_cure = 'run buildtools/setup, or give -Ddpdk_sdk= the source tree of DPDK ' + dpdk_dep.version()

# A DPDK built with -Denable_driver_sdk=true installs the driver headers itself.
if sdk_dir != '' or not cc.has_header('ethdev_driver.h', dependencies: dpdk_dep)
  sdk_dir = meson.project_source_root() / (sdk_dir != '' ? fs.expanduser(sdk_dir) : '.deps/dpdk-sdk')

  # Copied, so that a source tree's other headers cannot hide the installed ones.
  foreach header : fs.read('dpdk-sdk-headers').split()
    # Which of them libdpdk-dev has depends on the release.
    if cc.has_header(fs.name(header), dependencies: dpdk_dep)
      continue
    endif
    path = fs.is_file(sdk_dir / header) ? sdk_dir / header : sdk_dir / fs.name(header)
    if not fs.is_file(path)
      error('DPDK\'s driver header @0@ is not in @1@: @2@'.format(fs.name(header), sdk_dir, sdk_cure))
    endif
    configure_file(input: path, output: fs.name(header), copy: true)
  endforeach
  sdk_args += ['-isystem', meson.current_build_dir()]

  # Headers of another point release compile cleanly, and read the wrong fields.
  if not fs.is_file(sdk_dir / 'VERSION')
    warning('@0@ has no VERSION file: make sure that its headers are those of DPDK @1@'.format(
            sdk_dir, dpdk_dep.version()))
  elif fs.read(sdk_dir / 'VERSION').strip() != dpdk_dep.version()
    error('The driver headers in @0@ are those of DPDK @1@, but @2@ is installed: @3@'.format(
          sdk_dir, fs.read(sdk_dir / 'VERSION').strip(), dpdk_dep.version(), sdk_cure))
  endif
endif

# pkg-config names every device library, but no bus.
dpdk_bus_pci_dep = cc.find_library('rte_bus_pci', dirs: dpdk_dep.get_variable('libdir'))
dpdk_bus_auxiliary_dep = cc.find_library('rte_bus_auxiliary', dirs: dpdk_dep.get_variable('libdir'),
                                         required: false)
have_auxiliary_bus = dpdk_bus_auxiliary_dep.found()
dpdk_sdk_dep = declare_dependency(compile_args: sdk_args,
                                  dependencies: [dpdk_dep, dpdk_bus_pci_dep, dpdk_bus_auxiliary_dep])
