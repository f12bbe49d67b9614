# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('counters.c', 'edits.c', 'faults.c', 'filters.c', 'flows.c', 'isolation.c',
                      'random.c', 'random_edits.c', 'reference.c', 'refusals.c', 'rig.c',
                      'root_table.c', 'rss.c', 'scale.c', 'switch.c', 'templates.c', 'transfer.c')

lesser_adapter = {'suite': 'random_flows_autotest', 'env': {'MLXK_TEST_LESSER_ADAPTER': '1'}}
firmware_tables = {'variant': 'firmware', 'sim': ['--strict', '--set', 'sw_steering=none']}
unit_runs += [
  {'suite': 'flow_counters_autotest'},
  {'suite': 'flow_edits_autotest'},
  {'suite': 'flow_edits_autotest', 'variant': 'cx7', 'sim': ['--strict', '--model', 'cx7']},
  {'suite': 'late_steering_autotest', 'sim': ['--strict', '--set', 'ste_writes=late']},
  {'suite': 'firmware_tables_autotest', 'variant': 'rights', 'sim': ['--set', 'sys_rawio=0'],
   'env': {'MLXK_TEST_CURE': 'CAP_SYS_RAWIO'}},
  firmware_tables + {'suite': 'firmware_tables_autotest', 'env': {'MLXK_TEST_CURE': 'ConnectX-5'}},
  firmware_tables + {'suite': 'flows_autotest'},
  firmware_tables + {'suite': 'firmware_scale_autotest'},
  firmware_tables + {'suite': 'flow_refusals_autotest'},
  {'suite': 'random_flows_autotest', 'variant': 'firmware',
   'sim': ['--strict', '--set', 'sys_rawio=0'], 'env': {'MLXK_TEST_FIRMWARE_TABLES': '1'}},
  firmware_tables + {'suite': 'steering_faults_autotest'},
  {'suite': 'flows_autotest'},
  {'suite': 'many_flows_autotest'},
  {'suite': 'random_flows_autotest'},
  lesser_adapter + {'variant': 'cx4lx', 'sim': ['--strict', '--model', 'cx4lx']},
  lesser_adapter + {'variant': 'root', 'sim': ['--strict', '--set', 'flow_tables=0']},
  {'suite': 'refused_queue_autotest', 'sim': ['--strict', '--fault', 'rq=1']},
  {'suite': 'root_table_autotest', 'sim': ['--strict', '--set', 'flow_tables=0']},
  # Perturbing would fill the 270 MB of each new domain of rdma-core's.
  {'suite': 'steering_faults_autotest', 'env': {'MALLOC_PERTURB_': '0'}},
  {'suite': 'flow_templates_autotest', 'sim': ['--strict', '--set', 'ste_writes=late']},
  {'suite': 'flow_queues_autotest', 'sim': ['--strict', '--set', 'ste_writes=late']},
  firmware_tables + {'suite': 'flow_queues_autotest'},
  {'suite': 'untrusted_vf_autotest', 'sim': ['--strict', '--set', 'vf=1']},
]
foreach suite : ['filters_autotest', 'rss_autotest']
  foreach model : unit_models
    unit_runs += {'suite': suite, 'variant': model, 'sim': ['--strict', '--model', model]}
  endforeach
endforeach

three_vfs = ['--set', 'eswitch=switchdev', '--wire', 'pcap:', '--vf', 'none', '--vf', 'none',
             '--vf', 'none']
own_representor = {'MLXK_TEST_OWN_REPRESENTOR': '1'}
foreach run : [['isolation_autotest', 'cx6dx', [], {}],
               ['isolation_autotest', 'bf2', ['--model', 'bf2'], {'MLXK_TEST_SEED': '2'}],
               ['isolation_autotest', 'firmware', ['--set', 'sw_steering=none'], own_representor],
               ['isolation_autotest', 'no_metadata', ['--set', 'port_metadata=0'], own_representor],
               ['switch_threads_autotest', 'cx6dx', [], {}],
               ['transfer_autotest', 'cx6dx', [], {}],
               ['transfer_life_autotest', 'late', ['--set', 'ste_writes=late'], {}],
               ['transfer_life_autotest', 'firmware', ['--set', 'sys_rawio=0'], {}]]
  unit_runs += {'suite': run[0], 'variant': run[1], 'sim': ['--strict'] + three_vfs + run[2],
                'eal': unit_eal + ['-a', '0000:08:00.0'], 'env': run[3] + {'MALLOC_PERTURB_': '0'}}
endforeach
