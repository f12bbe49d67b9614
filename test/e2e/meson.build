# SPDX-License-Identifier: BSD-3-Clause

# Debian's own interpreter, because pytest and scapy are Debian's packages.
python = find_program('/usr/bin/python3', required: get_option('tests'))
if not python.found()
  subdir_done()
endif

# They spend most of their time waiting, so the files are dealt out to several runs.
shares = 4
foreach share : range(shares)
  test('e2e.@0@'.format(share + 1), python,
       args: ['-B', '-m', 'pytest', '-o', 'addopts=', '-p', 'no:cacheprovider', '-p', 'no:terminal',
              '-p', 'pytest_as_tap', '--continue-on-collection-errors'],
       env: {'MLXK_BUILD': meson.project_build_root(), 'PYTHONPATH': meson.current_source_dir(),
             'MLXK_TEST_SHARE': '@0@/@1@'.format(share + 1, shares)},
       workdir: meson.current_source_dir(),
       protocol: 'tap',
       priority: 1,
       timeout: 1200)
endforeach
