# SPDX-License-Identifier: BSD-3-Clause
# A program of its own, since it replaces the allocators.

sweep_program = executable('mlxk-sweep', frame_sources, sweep_tools, 'classes.c', 'ethernet.c',
                           'library.c', 'representors.c', 'templates.c', 'transfer.c',
                           dependencies: unit_deps, export_dynamic: true)

# Not strict: what a refused destroy leaves in use is refused too, until the second try. Where
# there is none, the kernel cleans up and rdma-core's handle leaks, so only our own blocks count.
foreach run : [['ethernet_sweep', 'cx6dx', ['--set', 'sw_steering=none']],
               ['steering_sweep', 'cx6dx', []], ['xts_sweep', 'cx6dx', []],
               ['xts_sweep', 'cx7', ['--set', 'wrapped_keys=1']], ['gcm_sweep', 'bf3', []],
               ['compress_sweep', 'bf2', []], ['dma_sweep', 'bf2', []],
               ['representor_sweep', 'cx6dx',
                ['--set', 'sw_steering=none', '--set', 'eswitch=switchdev', '--set', 'lag=1',
                 '--wire', 'pcap:', '--vf', 'none', '--wire', 'pcap:', '--vf', 'none']],
               ['pacing_sweep', 'cx7', []],
               ['templates_sweep', 'cx6dx', ['--set', 'sw_steering=none']],
               ['library_sweep', 'cx6dx', ['--wire', 'loopback']]]
  unit_runs += {'suite': run[0], 'variant': run[1], 'sim': ['--model', run[1]] + run[2],
                'program': sweep_program, 'eal': unit_eal + ['-a', '0000:08:00.0'],
                'env': {'LSAN_OPTIONS': 'detect_leaks=0'} +
                       (run[0] == 'steering_sweep' ? {'MALLOC_PERTURB_': '0'} : {})}
endforeach
foreach suite, sim : {'transfer_sweep': ['--set', 'sw_steering=none'], 'transfer_steering_sweep': []}
  unit_runs += {'suite': suite, 'sim': three_vfs + sim,
                'program': sweep_program, 'eal': unit_eal + ['-a', '0000:08:00.0'],
                'env': {'LSAN_OPTIONS': 'detect_leaks=0', 'MALLOC_PERTURB_': '0'}}
endforeach
