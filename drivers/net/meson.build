# SPDX-License-Identifier: BSD-3-Clause

net_sources = files(
  'args.c',
  'config.c',
  'ethdev.c',
  'events.c',
  'kernel/ethtool.c',
  'kernel/link.c',
  'kernel/netdev.c',
  'kernel/netlink.c',
  'kernel/vf_filter.c',
  'kernel/xstats.c',
  'mp/primary.c',
  'mp/queue_guard.c',
  'mp/secondary.c',
  'mp/secondary_ops.c',
  'start.c',
  'stats.c',
)
net_deps = [libmlxk_bus_dep, dependency('libmnl')]

subdir('rx')
subdir('tx')
subdir('flow')
