# SPDX-License-Identifier: BSD-3-Clause

subdir('sweep')
subdir('walk')
subdir('compare')
subdir('fuzz')
subdir('sanitize')
