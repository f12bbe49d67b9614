# SPDX-License-Identifier: BSD-3-Clause

net_sources = files(
  'admit.c',
  'args.c',
  'config.c',
  'ethdev.c',
  'ethtool.c',
  'events.c',
  'lanes.c',
  'link.c',
  'netdev.c',
  'netlink.c',
  'secondary.c',
  'share.c',
  'start.c',
  'stats.c',
  'xstats.c',
)
net_deps = [libmlxk_pci_dep, dependency('libmnl')]

subdir('rx')
subdir('tx')
subdir('steering')
