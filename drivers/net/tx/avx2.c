/* SPDX-License-Identifier: BSD-3-Clause */
/* The Tx bursts' kernels for AVX2. Each half of a vector holds one packet. */

#include <immintrin.h>

#include "drivers/net/tx/txq.h"

#define TX_LANES 2
#include "drivers/net/tx/vector.h"

#define X (-1) /* In a shuffle: zero. */
#define BOTH(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

static __rte_always_inline tx_vector tx_spread(const uint64_t lane[2])
{
	return (tx_vector)_mm256_broadcastsi128_si256(_mm_load_si128((const void *)lane));
}

static __rte_always_inline bool tx_is_zero(tx_vector value)
{
	return _mm256_testz_si256((__m256i)value, (__m256i)value);
}

static __rte_always_inline tx_vector tx_previous(tx_vector before, tx_vector now)
{
	return (tx_vector)_mm256_permute2x128_si256((__m256i)before, (__m256i)now, 0x21);
}

/* buf_addr and data_len in the low half; data_off, nb_segs and ol_flags in the high one. */
static __rte_always_inline __m256i load_mbuf(const struct rte_mbuf *mbuf)
{
	const __m256i *words = (const void *)mbuf;

	return _mm256_blend_epi32(_mm256_loadu_si256(words), _mm256_loadu_si256(words + 1), 0x04);
}

static __rte_always_inline struct tx_view tx_gather(const struct rte_mbuf *first,
						    const struct rte_mbuf *last, tx_vector key)
{
	const __m256i pick = BOTH(0, 1, X, X, X, X, X, X, X, X, 4, 5, X, X, X, X);
	__m256i a = load_mbuf(first), b = load_mbuf(last);
	__m256i buffers = _mm256_permute2x128_si256(a, b, 0x20);
	__m256i flags = _mm256_permute2x128_si256(a, b, 0x31);

	return (struct tx_view){
		.buffers =
			(tx_vector)_mm256_add_epi64(_mm256_blend_epi16(buffers, (__m256i)key, 0xe0),
						    _mm256_shuffle_epi8(flags, pick)),
		.flags = (tx_vector)flags,
	};
}

static __rte_always_inline tx_vector tx_segments(tx_vector buffers)
{
	return (tx_vector)_mm256_shuffle_epi8(
		(__m256i)buffers, BOTH(X, X, 9, 8, 12, 13, 14, 15, 7, 6, 5, 4, 3, 2, 1, 0));
}

#include "drivers/net/tx/schedule.h"

uint16_t mlxk_tx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst(queue, packets, count);
}

uint16_t mlxk_tx_burst_scheduled_avx2(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst_scheduled(queue, packets, count, mlxk_tx_burst_avx2);
}
