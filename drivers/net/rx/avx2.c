/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The Rx fast path's kernels for AVX2. Each packet is one 32-byte store to its mbuf.
 *
 * A completion is shuffled into the words of struct mlxk_rx_fields. Words 5 to 7 (lengths, VLAN,
 * hash) go to the mbuf, beside five from the table. Word 0 is then free to carry half of the hash,
 * which the ceiling cuts to 1, and words 2 and 3 the flow tag and the tunnel bits. So one sum
 * counts bytes and hashes, and notices those. It adds 64 bits at a time, or many tags could wrap to
 * 0.
 */

#include <immintrin.h>

#include "drivers/net/rx/cqe.h"

#define X (-1) /* In a shuffle: zero. */
#define PKT_LEN_WORD 5
#define FROM_TABLE 0x1f

typedef struct {
	__m256i sums;
	__m256i ceiling;
} rx_totals;

static __rte_always_inline rx_totals rx_totals_start(const struct mlxk_rxq *rxq)
{
	return (rx_totals){ _mm256_setzero_si256(),
			    _mm256_load_si256((const void *)&rxq->ceiling) };
}

static __rte_always_inline uint32_t rx_totals_bytes(rx_totals totals)
{
	return _mm256_extract_epi32(totals.sums, PKT_LEN_WORD);
}

static __rte_always_inline bool rx_totals_has_extras(rx_totals totals)
{
	return _mm256_extract_epi64(totals.sums, 1);
}

static __rte_always_inline bool rx_totals_all_hashed(rx_totals totals, size_t count)
{
	return (uint64_t)_mm256_extract_epi64(totals.sums, 0) == count * MLXK_RX_ONE_HASH;
}

static __rte_always_inline __m256i cut_and_count(__m256i own, rx_totals *totals)
{
	own = _mm256_min_epu16(own, totals->ceiling);
	totals->sums = _mm256_add_epi64(totals->sums, own);
	return own;
}

static __rte_always_inline __m256i load(const void *from)
{
	return _mm256_loadu_si256(from);
}

static __rte_always_inline void store(void *to, __m256i value)
{
	_mm256_storeu_si256(to, value);
}

static __rte_always_inline void *fields_of(struct rte_mbuf *mbuf)
{
	return RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data));
}

static __rte_always_inline void rx_fill(const struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe,
					struct rte_mbuf *mbuf, rx_totals *totals)
{
	/* The CQE's words 0 (pkt_info), 3 (hash), 10, 11 (bytes), 4, 7 (VLAN), 14 (tag), 15. */
	__m256i words = _mm256_castps_si256(_mm256_shuffle_ps(
		_mm256_castsi256_ps(load(cqe)), _mm256_castsi256_ps(load(&cqe->user_index)),
		_MM_SHUFFLE(3, 2, 3, 0)));
	/* pkt_info, tag and hash to the low half; byte count, VLAN and hash to the high one. */
	__m256i halves =
		_mm256_permutevar8x32_epi32(words, _mm256_setr_epi32(0, 6, 1, 0, 3, 5, 1, 0));
	/* clang-format off */
	__m256i own = _mm256_shuffle_epi8(halves, _mm256_setr_epi8(
		X, X, 8, 9,  X, X, X, X,  7, 6, 5, X,  0,  X,  X, X,
		X, X, X, X,  3, 2, 1, 0,  3, 2, 7, 6,  11, 10, 9, 8));
	/* clang-format on */

	own = cut_and_count(own, totals);
	store(fields_of(mbuf),
	      _mm256_blend_epi32(own, load(mlxk_rx_template(rxq, cqe)), FROM_TABLE));
}

static __rte_always_inline void rx_decode_title_cqe(const struct mlxk_rxq *rxq,
						    const struct mlxk_cqe *title_cqe,
						    struct mlxk_rx_fields *shared)
{
	/* clang-format off */
	__m256i vlan = _mm256_shuffle_epi8(load(title_cqe), _mm256_setr_epi8(
		X, X, X, X,  X, X, X, X,  X, X, X,  X,   X, X, X, X,
		X, X, X, X,  X, X, X, X,  X, X, 15, 14,  X, X, X, X));
	/* clang-format on */

	store(shared, _mm256_or_si256(vlan, load(mlxk_rx_template(rxq, title_cqe))));
}

static __rte_always_inline void rx_fill_mini_cqe(const struct mlxk_rx_fields *shared,
						 const struct mlxk_mini_cqe *mini_cqe,
						 struct rte_mbuf *mbuf, rx_totals *totals)
{
	/* clang-format off */
	__m256i own = _mm256_shuffle_epi8(_mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)mini_cqe)),
					  _mm256_setr_epi8(
		X, X, 0, 1,  X, X, X, X,  X, X, X, X,  X, X, X, X,
		X, X, X, X,  7, 6, 5, 4,  7, 6, X, X,  3, 2, 1, 0));
	/* clang-format on */

	own = cut_and_count(own, totals);
	store(fields_of(mbuf), _mm256_or_si256(own, load(shared)));
}

static __rte_always_inline void rx_post(const struct mlxk_rxq *rxq, struct rte_mbuf *const *fresh,
					struct rte_mbuf **mbufs, struct mlxk_data_seg *wqes)
{
	const __m256i swap = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
	const __m256i count_and_lkey =
		_mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)&rxq->segment));
	const __m256i offset = _mm256_set1_epi64x(rxq->buffer_offset);

#pragma GCC unroll 8
	for (size_t i = 0; i < MLXK_RX_BATCH; i += 4) {
		__m256i addresses;

		/* The unpacks give the order 0, 2, 1, 3, so the mbufs follow it. */
		store(mbufs + i,
		      _mm256_permute4x64_epi64(load(fresh + i), _MM_SHUFFLE(3, 1, 2, 0)));
		addresses = _mm256_shuffle_epi8(_mm256_add_epi64(load(fresh + i), offset), swap);
		store(wqes + i, _mm256_unpacklo_epi64(count_and_lkey, addresses));
		store(wqes + i + 2, _mm256_unpackhi_epi64(count_and_lkey, addresses));
	}
}

#include "drivers/net/rx/burst.h"
#include "drivers/net/rx/mprq.h"

uint16_t mlxk_rx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return rx_burst(queue, packets, count, mlxk_rx_burst_avx2);
}

uint16_t mlxk_rx_burst_mprq_avx2(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return rx_burst_mprq(queue, packets, count);
}
