# SPDX-License-Identifier: BSD-3-Clause

if get_option('tests').disabled() or not have_rdma_core
  subdir_done()
endif

verbs_side_source = files('verbs/side.c')

subdir('unit')
subdir('direct_cq')
subdir('sim')
subdir('e2e')
subdir('fuzz')
subdir('sanitize')
