# SPDX-License-Identifier: BSD-3-Clause

net_sources = files(
  'args.c',
  'config.c',
  'ethdev.c',
  'link.c',
  'netdev.c',
  'start.c',
  'stats.c',
)
net_deps = [libmlxk_pci_dep]

subdir('rx')
subdir('tx')
subdir('steering')
