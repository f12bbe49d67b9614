# SPDX-License-Identifier: BSD-3-Clause
# libFuzzer targets. Only the build of buildtools/fuzz can link them; lint reads them in any.

prompt_sources = app_common
foreach source : testpmd_sources
  if fs.name(source) != 'main.c'
    prompt_sources += source
  endif
endforeach

fuzz_library = static_library('fuzz', 'eal.c', 'recording.c', 'scene.c',
                              '../../driver/flow/reference.c', '../../driver/flow/rig.c',
                              '../../driver/offload/reference.c', '../../driver/offload/rig.c',
                              '../../support/frame.c', '../../support/port.c',
                              dependencies: [cmocka_dep, libmlxk_dep, mlxk_sim_api_dep],
                              build_by_default: false)
on_model = {'objects': mlxk_sim_library.extract_objects(model_sources),
            'deps': [sim_library_deps, cmocka_dep, dpdk_dep]}
guard_library = static_library('fuzz_guard', 'guard.c', '../sanitize/no_smaps.c',
                               dependencies: dpdk_dep, build_by_default: false)
on_drivers = {'objects': mlxk_sim_library.extract_objects('run/run.c'),
              'deps': [cmocka_dep, libmlxk_dep, mlxk_sim_api_dep, mlxk_drivers_dep,
                       declare_dependency(link_whole: guard_library)]}

fuzzers = []
foreach name, target : {
  'accel': on_drivers + {'deps': [on_drivers['deps'], dependency('libcrypto'),
                                  dependency('libisal')]},
  'arguments': on_drivers,
  'commands': on_model,
  'completions': on_drivers,
  'flows': on_drivers,
  'launcher': {'objects': [mlxk_sim.extract_objects('launcher/options.c', 'wire/input.c',
                                                    'wire/pcap.c'),
                           mlxk_sim.extract_objects(sim_shared_sources)],
               'deps': [threads_dep, dependency('libpcap')], 'wraps': ['exit', 'sim_say']},
  'prompt': {'objects': [on_drivers['objects'], mlxk_testpmd.extract_objects(prompt_sources)],
             'deps': on_drivers['deps'],
             'wraps': ['cli_fail', 'command_run', 'fopen64', 'forward_request_quit',
                       'forward_wait', 'tcgetattr']},
  'wqes': on_model,
}
  link_args = ['-fsanitize=fuzzer', '-lm']
  foreach function : target.get('wraps', [])
    link_args += '-Wl,--wrap=' + function
  endforeach
  fuzzers += executable('fuzz-' + name, name + '.c', 'fuzz.c', objects: target['objects'],
                        link_with: fuzz_library, link_args: link_args,
                        dependencies: target['deps'], include_directories: root_inc,
                        build_by_default: false)
endforeach
alias_target('fuzzers', fuzzers, mlxk_sim)
