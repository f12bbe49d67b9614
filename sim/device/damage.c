/* SPDX-License-Identifier: BSD-3-Clause */
/* Injects the wire's faults (drop, corrupt, flip, truncate) into received frames. */
#include "sim/device/caps.h"
#include "sim/device/packet.h"
#include "sim/device/port.h"
#include "sim/wire/wire.h"

struct sim_damage sim_damage_choose(struct sim_adapter *adapter)
{
	struct sim_damage damage = { .chosen = true };
	bool dropped = sim_fault_hits(SIM_FAULT_drop);
	bool corrupt = sim_fault_hits(SIM_FAULT_corrupt);

	damage.flip = sim_fault_hits(SIM_FAULT_flip);
	damage.cut = sim_fault_hits(SIM_FAULT_truncate);
	damage.fatal = dropped || corrupt;
	if (dropped) {
		adapter->counters.rx_lost++;
	} else if (corrupt) {
		adapter->counters.rx_bad_fcs++;
		adapter->shared->counters.rx_bad_fcs++;
	} else if (damage.flip || damage.cut) {
		adapter->counters.rx_damaged++;
	}
	return damage;
}

/* Like a faulty switch, it pads the damaged frame, which then arrives with a good FCS. */
void sim_damage_apply(const struct sim_damage *damage, struct sim_frame *frame)
{
	static uint8_t copy[SIM_LONGEST_FRAME];
	uint32_t kept = frame->length;

	if ((!damage->flip && !damage->cut) || kept > sizeof(copy))
		return;
	if (damage->cut)
		kept = SIM_ETHERNET_BYTES + damage->cut % (kept - SIM_ETHERNET_BYTES);
	frame->length = MAX(kept, SIM_FRAME_MIN);
	memset(mempcpy(copy, frame->data, kept), 0, frame->length - kept);
	if (damage->flip)
		copy[damage->flip / CHAR_BIT % kept] ^= 1u << damage->flip % CHAR_BIT;
	frame->data = copy;
}
