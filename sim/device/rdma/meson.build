# SPDX-License-Identifier: BSD-3-Clause
sim_library_sources += files(
        'access.c',
        'adapter.c',
        'block_signature.c',
        'caps.c',
        'completion.c',
        'deflate.c',
        'dek.c',
        'dma.c',
        'gcm.c',
        'lz4.c',
        'mmo.c',
        'psv.c',
        'qp.c',
        'requester.c',
        'responder.c',
        'signature.c',
        'transfer.c',
        'umr.c',
        'xts.c',
)
sim_library_deps += [dependency('libcrypto'), dependency('libisal'), dependency('liblz4'),
                     dependency('libxxhash')]
