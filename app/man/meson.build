# SPDX-License-Identifier: BSD-3-Clause
# A man page is its program's --help, and what NAME.h2m adds. So the program must run here.

# Not every machine can start a sanitized program, and nobody installs one.
if get_option('b_sanitize') != 'none' or ' '.join(get_option('c_args')).contains('-fsanitize')
  subdir_done()
endif

help2man = find_program('help2man', native: true, required: false)
if not help2man.found() or not meson.can_run_host_binaries()
  warning('no man pages: they need help2man, and programs that run on this machine')
  subdir_done()
endif

foreach name : ['mlxk-bench', 'mlxk-info', 'mlxk-sim', 'mlxk-testpmd']
  if not is_variable(name.underscorify())
    continue
  endif
  custom_target(name + '.1', input: name + '.h2m', output: name + '.1',
                command: [help2man, '--no-info', '--source', 'mlxkit ' + meson.project_version(),
                          '--version-string', meson.project_version(), '--include', '@INPUT@',
                          '--output', '@OUTPUT@', get_variable(name.underscorify())],
                install: true,
                install_dir: get_option('mandir') / 'man1')
endforeach
