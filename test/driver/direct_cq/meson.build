# SPDX-License-Identifier: BSD-3-Clause
# Programs that test/driver/direct_cq/test_direct_cq.py runs under mlxk-sim.

direct_cq_deps = [libmlxk_public_dep, ibverbs_dep, mlx4_dep, mlx5_dep, mlxk_sim_api_dep, threads_dep]

executable('direct-cq-cases', 'cases.c', verbs_side_source,
           dependencies: direct_cq_deps, include_directories: root_inc)

executable('direct-cq-wake', 'wake.c', 'ring.c', verbs_side_source,
           dependencies: direct_cq_deps, include_directories: root_inc)

executable('mlx4-glue-check', 'glue.c', dependencies: [dl_dep, ibverbs_dep],
           include_directories: root_inc)
