/* SPDX-License-Identifier: BSD-3-Clause */
/* The port's GID, and the umems that back verbs rings. */
#include "sim/device/rdma/adapter.h"

#include "sim/device/memory.h"

void sim_adapter_gid(const struct sim_adapter *adapter, uint8_t gid[SIM_GID_BYTES])
{
	const uint8_t *mac = adapter->shared->netdev.mac;
	const uint8_t address[SIM_GID_BYTES] = { 0xfe, 0x80, [8] = mac[0] ^ 2, mac[1], mac[2],
						 0xff, 0xfe, mac[3],	       mac[4], mac[5] };

	memcpy(gid, address, sizeof(address));
}

struct sim_object *sim_adapter_pin(struct sim_adapter *adapter, uint16_t uid, void *start,
				   uint64_t length)
{
	struct sim_command none = { .adapter = adapter, .uid = uid };
	struct sim_umem *umem;

	sim_adapter_lock();
	umem = sim_object_new(&none, SIM_TYPE_umem);
	if (umem) {
		umem->writable = umem->of_verbs = true;
		umem->page_size = umem->largest_page = 1u << MLXK_LOG_ADAPTER_PAGE;
		sim_pages_watch(&umem->pages, &umem->object, start, length);
	}
	sim_adapter_unlock();
	return umem ? &umem->object : NULL;
}

uint64_t sim_adapter_read_clock(struct sim_adapter *adapter, uint64_t *real_ns)
{
	uint64_t ticks;

	sim_adapter_lock();
	sim_clock_advance();
	ticks = adapter->ticks;
	*real_ns = (adapter->real_time >> 32) * SIM_NS_PER_S + (uint32_t)adapter->real_time;
	sim_adapter_unlock();
	return ticks;
}
