# SPDX-License-Identifier: BSD-3-Clause

# Not cc.get_define(), whose cached answer would outlast a change of the header.
glue_abi = fs.read('glue.h').split('#define MLXK_GLUE_ABI ')[1].split()[0]
glue_libs = []
if not have_rdma_core
  subdir_done()
endif

glue_map = meson.current_source_dir() / 'version.map'
foreach provider, provider_dep : {'mlx5': mlx5_dep, 'mlx4': mlx4_dep}
  glue_libs += shared_library('mlxk_glue_' + provider, 'verbs.c', provider + '.c',
                              soversion: glue_abi,
                              include_directories: root_inc,
                              dependencies: [ibverbs_dep, provider_dep],
                              link_args: '-Wl,--version-script=' + glue_map,
                              link_depends: glue_map,
                              install: true,
                              install_dir: private_libdir)
endforeach
