# SPDX-License-Identifier: BSD-3-Clause

net_sources = files(
  'admit.c',
  'args.c',
  'config.c',
  'ethdev.c',
  'ethtool.c',
  'events.c',
  'link.c',
  'mp.c',
  'netdev.c',
  'netlink.c',
  'queue_guard.c',
  'secondary.c',
  'secondary_ops.c',
  'start.c',
  'stats.c',
  'xstats.c',
)
net_deps = [libmlxk_pci_dep, dependency('libmnl')]

subdir('rx')
subdir('tx')
subdir('steering')
