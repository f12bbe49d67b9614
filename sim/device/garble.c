/* SPDX-License-Identifier: BSD-3-Clause */
/* The `garble` fault: wrong values in what the adapter reports, as from broken firmware. */
#include "sim/device/cq.h"

/* Mixes values that are almost right with random ones, since they expose different bugs. */
uint32_t sim_garble(struct sim_adapter *adapter, uint32_t value, unsigned int bits, uint64_t noise)
{
	const uint32_t wild = noise >> 24, bit = 1u << wild % bits;
	const uint32_t choices[] = { 0,		  UINT32_MAX,  value + 1,   value - 1,
				     value ^ bit, value ^ bit, value + bit, wild };
	uint32_t wrong = choices[noise % SIM_COUNT(choices)] & mlxk_bits_mask(bits);

	adapter->has_garbled = true;
	return wrong == value ? value ^ 1 : wrong;
}

void sim_garble_entry(struct sim_adapter *adapter, struct mlxk_cqe *cqe, uint64_t noise)
{
	if (noise & 1)
		cqe->wqe_counter =
			htobe16(sim_garble(adapter, be16toh(cqe->wqe_counter), 16, noise >> 1));
	else
		cqe->byte_cnt =
			htobe32(sim_garble(adapter, be32toh(cqe->byte_cnt), 32, noise >> 1));
}

void sim_garble_compressed_run(struct sim_adapter *adapter, struct sim_compressed_run *run,
			       uint64_t noise)
{
	uint32_t *count =
		noise & 1 ?
			&run->title_cqe.byte_cnt :
			&run->mini_cqes[sim_mix(noise) % be32toh(run->title_cqe.byte_cnt)].byte_cnt;

	*count = htobe32(sim_garble(adapter, be32toh(*count), 32, noise >> 1));
}
