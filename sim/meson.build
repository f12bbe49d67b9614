# SPDX-License-Identifier: BSD-3-Clause
# The software adapter: the launcher, and the library that it preloads. Folders add to these lists.
sim_shared_sources = files('kernel/interface.c', 'kernel/statistics.c', 'kernel/switchdev.c',
                           'kernel/sysfs.c', 'kernel/verbs_device.c', 'run/fault.c', 'run/port.c',
                           'run/run.c', 'wire/ring.c')
sim_library_sources = files(
        'kernel/answer.c',
        'kernel/call.c',
        'kernel/context.c',
        'kernel/devx.c',
        'kernel/dm.c',
        'kernel/ethtool.c',
        'kernel/event.c',
        'kernel/event_fifo.c',
        'kernel/file.c',
        'kernel/flow.c',
        'kernel/flow_action.c',
        'kernel/flow_spec.c',
        'kernel/flow_vport.c',
        'kernel/handle.c',
        'kernel/hugepage.c',
        'kernel/ioctl.c',
        'kernel/memory.c',
        'kernel/netdev.c',
        'kernel/netlink.c',
        'kernel/nldev.c',
        'kernel/pacing.c',
        'kernel/path.c',
        'kernel/query.c',
        'kernel/route.c',
        'kernel/uar.c',
        'preload/descriptor.c',
        'preload/memory.c',
        'preload/network.c',
        'preload/path.c',
        'wire/wire.c')
sim_library_deps = [dl_dep, threads_dep, dependency('libmnl')]
sim_library_includes = [root_inc]

subdir('include')
subdir('trace')
subdir('device')
subdir('kernel/rdma')
subdir('mlx4')

# It is loaded into programs that have no sanitizer's runtime, so it must not need one.
mlxk_sim_library = shared_library('mlxk_sim', sim_shared_sources, sim_library_sources,
                                  dependencies: [sim_library_deps, mlxk_sim_api_dep],
                                  include_directories: sim_library_includes,
                                  gnu_symbol_visibility: 'hidden',
                                  override_options: ['b_sanitize=none'],
                                  install: true,
                                  install_dir: private_libdir)

# For programs that hold the model themselves.
model_sources = sim_shared_sources
foreach source : sim_library_sources
  if fs.name(fs.parent(source)) != 'preload'
    model_sources += source
  endif
endforeach
subdir('guest')

mlxk_sim = executable('mlxk-sim', sim_shared_sources,
                      'launcher/broken_install.c',
                      'launcher/die.c',
                      'launcher/environment.c',
                      'launcher/guest.c',
                      'launcher/main.c',
                      'launcher/options.c',
                      'launcher/supervise.c',
                      'wire/far_end.c',
                      'wire/input.c',
                      'wire/pcap.c',
                      'wire/socket.c',
                      'wire/tap.c',
                      c_args: ['-DSIM_GLUE_ABI=' + glue_abi,
                               '-DSIM_LIBDIR="@0@"'.format(private_libdir),
                               '-DSIM_INSTALLED_LIBDIR="@0@"'.format(
                                       get_option('prefix') / private_libdir)],
                      dependencies: [threads_dep, dependency('libpcap')],
                      include_directories: root_inc,
                      link_depends: mlxk_sim_library,
                      install: true)

executable('capture-size', 'wire/capture_size.c', 'wire/input.c', include_directories: root_inc,
           dependencies: dependency('libpcap'))
