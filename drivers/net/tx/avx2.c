/* SPDX-License-Identifier: BSD-3-Clause */
/* The Tx fast path's kernel for AVX2. Each half of a vector holds one packet (mlxk_tx_window). */

#include <immintrin.h>

#include "drivers/net/tx/txq.h"

#define X (-1) /* In a shuffle: zero. */

struct bounds {
	__m256i pick; /* data_off, nb_segs and, if the queue heeds them, the flags. */
	__m256i low;
	__m256i span;
	__m256i lkey;
};

struct sums {
	__m256i outside;
	__m256i lengths;
};

#define BOTH(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

static __rte_always_inline __m256i both(const void *half)
{
	return _mm256_broadcastsi128_si256(_mm_load_si128(half));
}

/* buf_addr and data_len in the low half; data_off, nb_segs and ol_flags in the high one. */
static __rte_always_inline __m256i gather(const struct rte_mbuf *mbuf)
{
	const __m256i *words = (const void *)mbuf;

	return _mm256_blend_epi32(_mm256_loadu_si256(words), _mm256_loadu_si256(words + 1), 0x04);
}

static __rte_always_inline __m256i describe(const struct rte_mbuf *first,
					    const struct rte_mbuf *second,
					    const struct bounds *bounds)
{
	__m256i a = gather(first), b = gather(second);
	__m256i buffer = _mm256_and_si256(_mm256_permute2x128_si256(a, b, 0x20),
					  _mm256_setr_epi64x(-1, UINT16_MAX, -1, UINT16_MAX));

	return _mm256_add_epi64(
		buffer, _mm256_shuffle_epi8(_mm256_permute2x128_si256(a, b, 0x31), bounds->pick));
}

static __rte_always_inline __m256i to_segments(__m256i pair, const struct bounds *bounds,
					       struct sums *sums)
{
	const __m256i swap = BOTH(X, X, 9, 8, X, X, X, X, 7, 6, 5, 4, 3, 2, 1, 0);

	sums->outside = _mm256_or_si256(
		sums->outside,
		_mm256_cmpgt_epi64(_mm256_sub_epi64(pair, bounds->low), bounds->span));
	return _mm256_or_si256(_mm256_shuffle_epi8(pair, swap), bounds->lkey);
}

static __rte_always_inline void point_two(struct rte_mbuf *const *packets,
					  struct mlxk_data_seg *segs, const struct bounds *bounds,
					  struct sums *sums)
{
	__m256i pair = describe(packets[0], packets[1], bounds);

	sums->lengths = _mm256_add_epi32(sums->lengths, pair);
	_mm256_storeu_si256((void *)segs, to_segments(pair, bounds, sums));
}

static __rte_always_inline void point_one(const struct rte_mbuf *packet, struct mlxk_data_seg *seg,
					  const struct bounds *bounds, struct sums *sums)
{
	__m256i pair = describe(packet, packet, bounds);

	sums->lengths = _mm256_add_epi32(sums->lengths,
					 _mm256_zextsi128_si256(_mm256_castsi256_si128(pair)));
	_mm_storeu_si128((void *)seg, _mm256_castsi256_si128(to_segments(pair, bounds, sums)));
}

static __rte_always_inline struct bounds bounds_of(const struct mlxk_txq *txq,
						   const struct rte_mbuf *first)
{
	struct bounds bounds = {
		.pick = BOTH(0, 1, X, X, X, X, X, X, X, X, 4, 5, X, X, X, X),
		.low = both(txq->window.low),
		.span = both(txq->window.span),
		.lkey = both(&txq->window.segment),
	};

	if (txq->flags) {
		int64_t flags = (int64_t)(first->ol_flags & MLXK_TX_FLAG_BYTES);

		bounds.pick = BOTH(0, 1, X, X, X, X, X, X, X, X, 4, 5, X, 13, 14, 15);
		bounds.low = _mm256_add_epi64(bounds.low, _mm256_setr_epi64x(0, flags, 0, flags));
	}
	return bounds;
}

static __rte_always_inline int32_t tx_point(const struct mlxk_txq *txq,
					    struct rte_mbuf *const *packets, size_t count,
					    struct rte_mbuf **kept, struct mlxk_data_seg *segs)
{
	const struct bounds bounds = bounds_of(txq, packets[0]);
	struct sums sums = { _mm256_setzero_si256(), _mm256_setzero_si256() };

	if (likely(count == MLXK_TX_PACKETS_PER_WQE)) {
#pragma GCC unroll 16
		for (size_t i = 0; i < MLXK_TX_PACKETS_PER_WQE; i += 2)
			point_two(packets + i, segs + i, &bounds, &sums);
		mlxk_copy_wide(kept, packets, MLXK_TX_PACKETS_PER_WQE * sizeof(void *));
	} else {
		if (count % 2) {
			point_one(packets[0], segs, &bounds, &sums);
			kept[0] = packets[0];
		}
		for (size_t i = count % 2; i < count; i += 2) {
			point_two(packets + i, segs + i, &bounds, &sums);
			memcpy(kept + i, packets + i, 2 * sizeof(void *));
		}
	}
	if (!_mm256_testz_si256(sums.outside, sums.outside))
		return -1;
	return (int32_t)(_mm256_extract_epi32(sums.lengths, 2) +
			 _mm256_extract_epi32(sums.lengths, 6) - count * MLXK_TX_ONE_SEGMENT);
}

#include "drivers/net/tx/burst.h"

uint16_t mlxk_tx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst(queue, packets, count);
}
