# SPDX-License-Identifier: BSD-3-Clause
# mlxk-sim --guest. The guest runs the host's own programs, and is an x86-64 machine.

foreach script : ['apt.sh', 'common.sh', 'setup-guest']
  configure_file(input: meson.project_source_root() / 'buildtools' / script, output: script,
                 copy: true, install_dir: private_libdir / 'guest')
endforeach
if host_machine.cpu_family() != 'x86_64'
  subdir_done()
endif

executable('mlxk-sim-guest',
           files('bar.c', 'caps.c', 'config.c', 'eq.c', 'eswitch.c', 'firmware.c', 'initrd.c',
                 'main.c', 'memory.c', 'port.c', 'proxy.c', 'qemu.c', 'queue.c', 'relay.c',
                 'steering.c', '../launcher/die.c'),
           objects: mlxk_sim_library.extract_objects(model_sources),
           dependencies: sim_library_deps,
           include_directories: sim_library_includes,
           override_options: ['b_sanitize=none'],
           install: true,
           install_dir: private_libdir / 'guest')

# A sanitizer's runtime is a shared library, which init cannot load.
unsanitized = ['-fno-sanitize=all',
               cc.get_supported_arguments('-Wno-unused-command-line-argument')]
executable('mlxk-sim-init', 'init/main.c', 'init/system.c',
           c_args: unsanitized,
           link_args: [unsanitized, '-static-pie'],
           include_directories: root_inc,
           override_options: ['b_sanitize=none'],
           pie: true,
           install: true,
           install_dir: private_libdir / 'guest')
