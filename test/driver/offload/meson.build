# SPDX-License-Identifier: BSD-3-Clause

unit_sources += files('accel.c', 'crc.c', 'device.c', 'dif.c', 'errors.c', 'faults.c',
                      'internal.c', 'pool.c', 'queue.c', 'reference.c', 'rig.c', 'sleep.c', 'xts.c')
unit_deps += [dependency('libcrypto'), dependency('libisal')]

no_eal = {'eal': ['--no-eal']}
foreach suite : ['device', 'queue', 'crc', 'pool', 'xts', 'accel']
  unit_runs += [{'suite': 'offload_@0@_autotest'.format(suite)} + no_eal,
                {'suite': 'offload_@0@_autotest'.format(suite), 'variant': 'eal'}]
endforeach
# The default model takes many blocks with a little-endian tweak.
foreach suite : ['offload_xts_autotest', 'offload_accel_autotest']
  unit_runs += [
    {'suite': suite, 'variant': 'big-endian', 'sim': ['--strict', '--model', 'bf2']} + no_eal,
    {'suite': suite, 'variant': 'one-block', 'sim': ['--strict', '--set', 'xts=single']} + no_eal,
  ]
endforeach
# Firmware that is stricter than the default, or tells less.
foreach suite : ['crc', 'xts', 'accel']
  foreach setting : ['relaxed_order_only=1', 'umr_fence=strong']
    unit_runs += {'suite': 'offload_@0@_autotest'.format(suite), 'variant': setting.split('=')[0],
                  'sim': ['--strict', '--set', setting]} + no_eal
  endforeach
endforeach
# These provoke error completions.
foreach suite : ['offload_error_autotest', 'offload_accel_error_autotest', 'offload_fault_autotest']
  unit_runs += {'suite': suite, 'sim': []} + no_eal
endforeach
# rdma-core keeps a handle that the kernel will not destroy.
sleep_failure = {'suite': 'offload_sleep_failure_autotest', 'env': {'LSAN_OPTIONS': 'detect_leaks=0'}}
unit_runs += [
  {'suite': 'offload_dif_autotest'} + no_eal,
  {'suite': 'offload_sleep_autotest'} + no_eal,
  sleep_failure + {'sim': []} + no_eal,
  sleep_failure + {'variant': 'late-reset', 'sim': ['--set', 'late_reset=1']} + no_eal,
  {'suite': 'offload_internal_autotest', 'sim': ['--strict', '--model', 'bf2']} + no_eal,
  {'suite': 'offload_wrapped_autotest', 'sim': ['--strict', '--set', 'wrapped_keys=1']} + no_eal,
]
foreach variant, row : {
  'cx4lx': [['--model', 'cx4lx'], 'has'],
  'cx5': [['--model', 'cx5'], 'has loopback'],
  'cx6dx': [[], 'has loopback crc32c crypto single le'],
  'bf3': [['--model', 'bf3'], 'has loopback crc32c crypto single be'],
  'one-block': [['--set', 'xts=single', '--set', 'crc32c=0'], 'has loopback crypto single'],
  'wrapped': [['--set', 'wrapped_keys=1'], 'has loopback crc32c crypto single le wrapped'],
  'untold-loopback': [['--set', 'loopback_caps=0'], 'has loopback crc32c crypto single le'],
  'no-umr': [['--set', 'umr_indirect=0'], 'has loopback crypto'],
  'no-roce': [['--set', 'roce=0'], 'has loopback crc32c crypto single le'],
}
  unit_runs += {'suite': 'offload_caps_autotest', 'variant': variant, 'sim': ['--strict'] + row[0],
                'env': {'MLXK_TEST_CAPS': row[1]}} + no_eal
endforeach

# It brings ThreadSanitizer, unless the whole build has a sanitizer.
sanitized = get_option('b_sanitize') != 'none' or ' '.join(get_option('c_args')).contains('-fsanitize')
stress_args = sanitized ? [] : ['-fsanitize=thread']
pool_stress = executable('pool-stress', 'pool_stress.c', '../../../common/offload/mkey.c',
                         c_args: stress_args, link_args: stress_args, dependencies: libmlxk_dep)
test('offload_pool_stress', mlxk_sim,
     args: ['--strict', '--', files('../../../buildtools/unrandomised'), pool_stress], timeout: 600)
