# SPDX-License-Identifier: BSD-3-Clause

dpdk_dep = dependency('libdpdk', version: '>= 22.11', include_type: 'system')
