# SPDX-License-Identifier: BSD-3-Clause

import('pkgconfig').generate(name: 'mlxk',
                             description: 'Drivers and storage offloads for ConnectX adapters',
                             libraries: ['-L${libdir}', '-lmlxk'],
                             variables: ['pmddir=${libdir}/mlxk/pmds', 'dpdkpcdir=${libdir}/mlxk'])

# Our libdpdk.pc is a copy of DPDK's, since a file cannot require another of its own name. DPDK's
# is found through its neighbour: ours may already be first in PKG_CONFIG_PATH.
stock_pcdir = dependency('libdpdk-libs').get_variable('pcfiledir')
# Not fs.read(), which refuses a cross-build's root inside the build folder.
stock_pc = run_command('cat', stock_pcdir / 'libdpdk.pc', check: true).stdout()
stock_pc = stock_pc.replace('${pcfiledir}', stock_pcdir)
archives_start = '-Wl,--whole-archive'
archives_end = '-Wl,--no-whole-archive'
if not stock_pc.contains(archives_start) or not stock_pc.contains(archives_end)
  error('@0@/libdpdk.pc lists no static libraries'.format(stock_pcdir))
endif
# The file lies beside the archive and the glue, which the program finds through its run path.
our_pc = stock_pc.replace(archives_start, archives_start + ' -L${pcfiledir} -l:librte_mlxk.a')
our_pc = our_pc.replace(archives_end, archives_end + ' -Wl,-rpath,${pcfiledir} -lmnl -lz')
configure_file(input: 'libdpdk.pc.in', output: 'libdpdk.pc',
               configuration: {'TEXT': our_pc.strip()}, install_dir: private_libdir)
