# SPDX-License-Identifier: BSD-3-Clause

net_sources += files(
  'actions.c',
  'age.c',
  'backend/dr.c',
  'backend/firmware.c',
  'backend/root.c',
  'backend/watchdog.c',
  'counters.c',
  'domain.c',
  'edits.c',
  'filters.c',
  'flow.c',
  'hash.c',
  'indirect.c',
  'items.c',
  'match.c',
  'resources.c',
  'rewrite.c',
  'slab.c',
  'steering.c',
  'table.c',
)
