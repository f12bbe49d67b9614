# SPDX-License-Identifier: BSD-3-Clause

net_sources += files(
  'actions.c',
  'backend/firmware.c',
  'backend/root.c',
  'domain.c',
  'filters.c',
  'flow.c',
  'items.c',
  'match.c',
  'resources.c',
  'steering.c',
  'table.c',
)
