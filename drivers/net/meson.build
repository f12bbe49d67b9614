# SPDX-License-Identifier: BSD-3-Clause

net_sources = files(
  'args.c',
  'clock.c',
  'config.c',
  'ethdev.c',
  'events.c',
  'queue.c',
  'rate.c',
  'representor.c',
  'start.c',
  'stats.c',
  'threshold.c',
  'xstats.c',
  'kernel/ethtool.c',
  'kernel/link.c',
  'kernel/netdev.c',
  'kernel/netlink.c',
  'kernel/vf_filter.c',
  'mp/primary.c',
  'mp/queue_guard.c',
  'mp/secondary.c',
  'mp/secondary_ops.c',
)
# What depends on the size of a completion; the tests build it for the other size too.
net_queue_sources = files(
  'rx/cqe.c',
  'rx/extras.c',
  'rx/lro.c',
  'rx/mprq.c',
  'rx/rxq.c',
  'rx/scalar.c',
  'rx/scatter.c',
  'rx/single.c',
  'rx/split.c',
  'rx/wait.c',
  'tx/complete.c',
  'tx/scalar.c',
  'tx/schedule.c',
  'tx/single.c',
  'tx/txq.c',
  'tx/wqe.c',
)
net_avx2_sources = files('rx/avx2.c', 'tx/avx2.c')
net_neon_sources = files('rx/neon.c', 'tx/neon.c')
net_deps = [libmlxk_bus_dep, dependency('libmnl')]

subdir('flow')
