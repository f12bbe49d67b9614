# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('faults.c', 'filters.c', 'flows.c', 'random.c', 'reference.c', 'refusals.c',
                      'rig.c', 'root_table.c', 'rss.c', 'scale.c')

lesser_adapter = {'suite': 'random_flows_autotest', 'env': {'MLXK_TEST_LESSER_ADAPTER': '1'}}
unit_runs += [
  {'suite': 'flows_autotest'},
  {'suite': 'flow_refusals_autotest'},
  {'suite': 'many_flows_autotest'},
  {'suite': 'random_flows_autotest'},
  lesser_adapter + {'variant': 'cx4lx', 'sim': ['--strict', '--model', 'cx4lx']},
  lesser_adapter + {'variant': 'root', 'sim': ['--strict', '--set', 'flow_tables=0']},
  {'suite': 'refused_queue_autotest', 'sim': ['--strict', '--fault', 'rq=1']},
  {'suite': 'root_table_autotest', 'sim': ['--strict', '--set', 'flow_tables=0']},
  {'suite': 'steering_faults_autotest'},
  {'suite': 'untrusted_vf_autotest', 'sim': ['--strict', '--set', 'vf=1']},
]
foreach suite : ['filters_autotest', 'rss_autotest']
  foreach model : unit_models
    unit_runs += {'suite': suite, 'variant': model, 'sim': ['--strict', '--model', model]}
  endforeach
endforeach
