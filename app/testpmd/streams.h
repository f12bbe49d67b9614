/* SPDX-License-Identifier: BSD-3-Clause */
/* Lays out the streams that the options ask for, and moves packets along them. */
#ifndef MLXK_TESTPMD_STREAMS_H
#define MLXK_TESTPMD_STREAMS_H

#include "app/testpmd/mode.h"

struct streams {
	struct stream *all;
	unsigned int count;
};

int streams_create(struct streams *streams);
void streams_destroy(struct streams *streams);

/* Moves at most one burst. Returns whether anything moved. */
bool stream_serve(struct stream *stream);

void stream_send_generated(struct stream *stream);

/* Counts as dropped, and frees, what the Tx queue has not taken. */
void stream_drop_pending(struct stream *stream);

#endif
