# SPDX-License-Identifier: BSD-3-Clause
# test_compare.py runs it.

executable('mlxk-compare', frame_sources, 'compare.c', 'filters.c', 'flows.c', 'port.c', 'queries.c',
           'receive.c', 'send.c', dependencies: unit_deps)
