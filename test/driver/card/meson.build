# SPDX-License-Identifier: BSD-3-Clause
# Suites that never ask for the model. test/driver/card/test_check_card.py runs card_autotest.

if not jansson_dep.found()
  subdir_done()
endif

unit_sources += files('ethernet.c', 'info.c', 'link.c', 'no_model.c')
unit_deps += jansson_dep
mlxk_test_args += '-Ddlsym=dlsym_but_for_the_model'

info_variants = {
  'vf': ['--set', 'vf=1'],
  'wrapped': ['--set', 'wrapped_keys=1'],
  'lean': ['--model', 'bf2', '--set', 'log_max_lso=0', '--set', 'scatter_fcs=0',
           '--set', 'striding_rq=0', '--set', 'crc32c=0', '--set', 'dma=0', '--set', 'inflate=none'],
  'gcm-only': ['--model', 'bf3', '--set', 'xts=none'],
  'no-loopback': ['--model', 'bf3', '--set', 'force_loopback=0'],
}
foreach model : unit_models
  info_variants += {model: ['--model', model]}
endforeach
foreach variant, options : info_variants
  unit_runs += {'suite': 'info_autotest', 'variant': variant, 'sim': ['--strict'] + options,
                'env': {'MLXK_TEST_INFO': mlxk_info.full_path()}, 'depends': [mlxk_info]}
endforeach
