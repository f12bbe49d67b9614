# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('equivalence.c')

# The driver as a machine with 128-byte cache lines builds it. Its name is the real one's, so
# LD_LIBRARY_PATH puts it in that one's place.
cqe128_args = ['-DMLXK_CQE_BYTES=128']
cqe128_kernels = []
foreach name, set : net_kernel_sets
  cqe128_kernels += static_library('net_cqe128_' + name, set[0], c_args: cqe128_args + set[1],
                                   dependencies: net_deps, gnu_symbol_visibility: 'hidden')
endforeach
cqe128 = shared_library('mlxk_net', net_queue_sources, c_args: cqe128_args,
                        link_whole: [net_common, cqe128_kernels], dependencies: net_deps,
                        gnu_symbol_visibility: 'hidden')
cqe128_run = {'variant': 'cqe128', 'depends': [cqe128],
              'env': {'LD_LIBRARY_PATH': meson.current_build_dir(), 'MLXK_TEST_CQE_BYTES': '128'}}

unit_runs += [
  {'suite': 'equivalence_autotest'},
  {'suite': 'equivalence_autotest'} + cqe128_run,
]
