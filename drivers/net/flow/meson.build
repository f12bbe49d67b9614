# SPDX-License-Identifier: BSD-3-Clause

net_sources += files(
  'actions.c',
  'dump.c',
  'filter_ops.c',
  'filters.c',
  'flow.c',
  'group.c',
  'items.c',
  'match.c',
  'root.c',
  'rss.c',
  'rule.c',
  'steering.c',
  'table.c',
  'target.c',
  'trash.c',
)
