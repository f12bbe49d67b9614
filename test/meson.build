# SPDX-License-Identifier: BSD-3-Clause
# A folder of cmocka suites adds mlxk-test's files to unit_sources, and to unit_runs one
# dictionary a run:
#
#   suite     its name
#   variant   tells several runs of one suite apart
#   sim       options for mlxk-sim, in place of --strict
#   eal       EAL's options, in place of unit_eal and both ports; ['--no-eal'] starts none
#   program   another than mlxk-test, with the same main()
#   env, depends

if get_option('tests').disabled() or not have_rdma_core
  subdir_done()
endif
cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

subdir('support')
subdir('driver')
subdir('model')
subdir('stress')

foreach run : unit_runs
  eal = run.get('eal', unit_eal + unit_ports)
  # Not through meson's own env, where it puts its folders first in LD_LIBRARY_PATH.
  env = ['env']
  foreach name, value : run.get('env', {})
    env += name + '=' + value
  endforeach
  test(run['suite'] + ('variant' in run ? '.' + run['variant'] : ''), mlxk_sim,
       args: [run.get('sim', ['--strict']), '--', env, run.get('program', mlxk_test), eal,
              eal == ['--no-eal'] ? [] : '--', run['suite']],
       env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
       depends: run.get('depends', []),
       protocol: 'tap',
       timeout: 600)
endforeach

# Debian's own interpreter, because pytest and scapy are Debian's packages.
python = find_program('/usr/bin/python3', required: get_option('tests'))
if not python.found()
  subdir_done()
endif

# The pytest files spend most of their time waiting, so they are dealt out to several runs.
shares = 4
foreach share : range(shares)
  test('e2e.@0@'.format(share + 1), python,
       args: ['-B', '-m', 'pytest', '-o', 'addopts=', '-p', 'no:cacheprovider', '-p', 'no:terminal',
              '-p', 'pytest_as_tap', '--continue-on-collection-errors'],
       env: {'MLXK_BUILD': meson.project_build_root(),
             'PYTHONPATH': meson.current_source_dir() / 'support',
             'MLXK_TEST_SHARE': '@0@/@1@'.format(share + 1, shares)},
       workdir: meson.current_source_dir(),
       protocol: 'tap',
       priority: 1,
       timeout: 1200)
endforeach
