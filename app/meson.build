# SPDX-License-Identifier: BSD-3-Clause
# But for mlxk-info, the programs use DPDK's public API and <mlxk/...>, and nothing else of ours.

app_common = files('common/cli.c', 'common/pool.c')
app_settings = {
  'c_args': ['-DALLOW_EXPERIMENTAL_API'],
  'include_directories': root_inc,
  'install': true,
  'install_rpath': mlxk_drivers_rpath,
}
app_deps = [dpdk_dep, mlxk_sim_api_dep, mlxk_drivers_dep]

testpmd_sources = files(
  'testpmd/command.c',
  'testpmd/csum.c',
  'testpmd/flow.c',
  'testpmd/flow_pattern.c',
  'testpmd/flow_rule.c',
  'testpmd/forward.c',
  'testpmd/forward_commands.c',
  'testpmd/generate.c',
  'testpmd/icmpecho.c',
  'testpmd/layers.c',
  'testpmd/main.c',
  'testpmd/mode.c',
  'testpmd/options.c',
  'testpmd/parser.c',
  'testpmd/port_commands.c',
  'testpmd/port_info.c',
  'testpmd/ports.c',
  'testpmd/prompt.c',
  'testpmd/rss.c',
  'testpmd/script.c',
  'testpmd/stats.c',
  'testpmd/streams.c',
)
mlxk_testpmd = executable('mlxk-testpmd', testpmd_sources, app_common, dependencies: app_deps,
                          kwargs: app_settings)

# It asks libmlxk's internal functions, so that its verdicts are those of a probe.
jansson_dep = dependency('jansson', required: not meson.is_cross_build())
info_sources = files('info/adapter.c', 'info/main.c', 'info/table.c', 'info/words.c')
if jansson_dep.found()
  mlxk_info = executable('mlxk-info', info_sources, 'common/cli.c',
                         dependencies: [libmlxk_dep, jansson_dep],
                         install: true,
                         install_rpath: '$ORIGIN/..' / get_option('libdir'))
endif

bench_sources = files(
  'bench/crypto.c',
  'bench/compress.c',
  'bench/flow.c',
  'bench/flow_cost.c',
  'bench/forward.c',
  'bench/frames.c',
  'bench/launch.c',
  'bench/main.c',
  'bench/measure.c',
  'bench/offload/accel.c',
  'bench/offload/isal.c',
  'bench/mix.c',
  'bench/offload/ours.c',
  'bench/offload/verbs.c',
  'bench/offload/workload.c',
  'bench/ports.c',
  'bench/report.c',
  'bench/scenarios.c',
  'bench/threaded.c',
)
openssl_dep = dependency('libcrypto', required: get_option('tests').enabled())
if (have_rdma_core and jansson_dep.found() and openssl_dep.found() and
    dependency('valgrind', required: get_option('tests').enabled()).found())
  bench_deps = [app_deps, jansson_dep, openssl_dep, dependency('zlib'), libmlxk_public_dep,
                dependency('libisal'), mlx5_dep.partial_dependency(compile_args: true, includes: true)]
  # callgrind finds the measured functions by name, also in a stripped program.
  mlxk_bench = executable('mlxk-bench', bench_sources, app_common, dependencies: bench_deps,
                          link_args: '-Wl,--export-dynamic-symbol=measured_*', kwargs: app_settings)
endif

subdir('man')
