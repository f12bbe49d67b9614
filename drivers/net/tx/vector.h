/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The vectors of the Tx bursts. A vector has TX_LANES lanes, and a lane has two words for one
 * packet. A file for each instruction set defines TX_LANES, includes this, and defines:
 *
 *   tx_gather     reads a tx_view from the mbufs of the first and the last lane
 *   tx_segments   turns its buffers into data segments
 *
 * With more than one lane it also defines the three functions at the end.
 */
#ifndef MLXK_NET_TX_VECTOR_H
#define MLXK_NET_TX_VECTOR_H

#include "drivers/net/tx/txq.h"

typedef uint64_t tx_vector
	__attribute__((vector_size(TX_LANES * MLXK_SEG_BYTES), aligned(8), may_alias));
typedef int64_t tx_signed __attribute__((vector_size(sizeof(tx_vector))));

struct tx_view {
	tx_vector buffers; /* As struct mlxk_tx_buffer. */
	tx_vector flags; /* ol_flags, in the second word. */
};

/* A word of ones for each word that is outside a window. */
static __rte_always_inline tx_vector tx_outside(tx_vector buffers, tx_vector low, tx_vector span)
{
	return (tx_vector)((tx_signed)(buffers - low) > (tx_signed)span);
}

/* gcc would add up an unrolled loop's vectors only at its end, and spill them meanwhile. */
static __rte_always_inline tx_vector tx_now(tx_vector value)
{
#ifdef RTE_ARCH_X86
	__asm__("" : "+x"(value));
#endif
	return value;
}

/* The sum of one word over all lanes. */
static __rte_always_inline uint64_t tx_fold(tx_vector value, unsigned int word)
{
	return value[word] + (TX_LANES > 1 ? value[2 * TX_LANES - 2 + word] : 0);
}

#if TX_LANES == 1
/* The same in every lane. */
static __rte_always_inline tx_vector tx_spread(const uint64_t lane[2])
{
	return *(const tx_vector *)lane;
}

static __rte_always_inline bool tx_is_zero(tx_vector value)
{
	return !(value[0] | value[1]);
}

/* For each packet of `now`, the lane of the packet before it. */
static __rte_always_inline tx_vector tx_previous(tx_vector before, tx_vector now __rte_unused)
{
	return before;
}
#endif

#endif
