# SPDX-License-Identifier: BSD-3-Clause
# Built here so that they stay correct. Each says how to build it against the installed library.

executable('seal', 'seal.c', dependencies: libmlxk_public_dep)
