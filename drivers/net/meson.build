# SPDX-License-Identifier: BSD-3-Clause

net_sources = files(
  'admit.c',
  'args.c',
  'config.c',
  'ethdev.c',
  'link.c',
  'netdev.c',
  'netlink.c',
  'start.c',
  'stats.c',
)
net_deps = [libmlxk_pci_dep, dependency('libmnl')]

subdir('rx')
subdir('tx')
subdir('steering')
