/* SPDX-License-Identifier: BSD-3-Clause */
/* Event queues: their commands, their entries and their interrupts. */
#include <sys/mman.h>

#include "sim/guest/pci.h"

#define EQE_TYPE 1
#define EQE_OWNER (SIM_EQE_BYTES - 1)
#define INDEX_MASK 0xffffff
/* create_eq_in.event_bitmask[0] */
#define EVENT_MASK_BIT 0x2c0

/* sim/device/ numbers the completion EQs. The others take the numbers below those. */
static int choose_number(struct sim_pci *pci, bool completes)
{
	for (int eqn = 1; eqn < SIM_MAX_EQS; eqn++)
		if (!pci->eqs[eqn].entries && sim_eqn_exists(pci->adapter, eqn) == completes)
			return eqn;
	return 0;
}

static int create_eq(struct sim_command *command)
{
	const uint8_t *eqc = MLXK_ADDR(create_eq_in, command->in, eq_context_entry);
	struct sim_pci *pci = sim_pci_of(command->adapter);
	struct sim_eq eq = { .size = 1u << MLXK_GET(eqc, eqc, log_eq_size),
			     .events = mlxk_bits_get(command->in, EVENT_MASK_BIT, 64),
			     .vector = MLXK_GET(eqc, eqc, intr) };
	const struct sim_page_list list = {
		.at = MLXK_SIZE(create_eq_in),
		.log_page_size = MLXK_LOG_ADAPTER_PAGE + MLXK_GET(eqc, eqc, log_page_size),
		.length = (uint64_t)eq.size * SIM_EQE_BYTES,
	};
	int eqn = choose_number(pci, !eq.events);

	if (!eqn || eq.vector >= SIM_VECTORS)
		return sim_decline(command, MLXK_STATUS_LIMIT_EXCEEDED, "no EQ or vector is left");
	eq.entries = sim_page_list_map(command, &list, &eq.mapped_here);
	if (!eq.entries)
		return command->status;
	pci->eqs[eqn] = eq;
	MLXK_SET(create_eq_out, command->out, eq_number, eqn);
	return 0;
}

static void free_eq(struct sim_eq *eq)
{
	if (eq->mapped_here)
		munmap(eq->entries, (size_t)eq->size * SIM_EQE_BYTES);
	*eq = (struct sim_eq){ 0 };
}

static struct sim_eq *find_eq(struct sim_pci *pci, uint32_t eqn)
{
	return eqn < SIM_MAX_EQS && pci->eqs[eqn].entries ? &pci->eqs[eqn] : NULL;
}

static int destroy_eq(struct sim_command *command)
{
	uint32_t eqn = MLXK_GET(destroy_eq_in, command->in, eq_number);
	struct sim_eq *eq = find_eq(sim_pci_of(command->adapter), eqn);

	if (!eq)
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE, "there is no EQ %#x", eqn);
	free_eq(eq);
	return 0;
}

const struct sim_handler sim_eq_handlers[] = {
	{ MLXK_CMD_CREATE_EQ, create_eq, 0 },
	{ MLXK_CMD_DESTROY_EQ, destroy_eq, 0 },
	{ 0 },
};

void sim_eqs_reset(struct sim_pci *pci)
{
	for (int eqn = 0; eqn < SIM_MAX_EQS; eqn++)
		free_eq(&pci->eqs[eqn]);
	pci->pending = 0;
}

static void interrupt(struct sim_pci *pci, struct sim_eq *eq)
{
	if (!eq->armed)
		return;
	eq->armed = false;
	pci->pending |= UINT64_C(1) << eq->vector;
	sim_msix_deliver(pci);
}

void sim_eq_rung(struct sim_pci *pci, uint32_t value, bool arms)
{
	struct sim_eq *eq = find_eq(pci, value >> 24);

	if (!eq || !arms)
		return;
	eq->armed = true;
	if ((eq->produced - value) & INDEX_MASK)
		interrupt(pci, eq);
}

struct sim_eq *sim_eq_for(struct sim_pci *pci, unsigned int type)
{
	for (int eqn = 0; eqn < SIM_MAX_EQS; eqn++)
		if (type < 64 && pci->eqs[eqn].events >> type & 1)
			return &pci->eqs[eqn];
	return NULL;
}

void sim_eq_post(struct sim_pci *pci, struct sim_eq *eq, const uint8_t eqe[SIM_EQE_BYTES])
{
	uint8_t *to;

	if (!eq)
		return;
	to = eq->entries + (size_t)(eq->produced & (eq->size - 1)) * SIM_EQE_BYTES;
	memcpy(to, eqe, EQE_OWNER);
	__atomic_store_n(to + EQE_OWNER, !!(eq->produced & eq->size), __ATOMIC_RELEASE);
	eq->produced++;
	interrupt(pci, eq);
}

void sim_eq_take_event(struct sim_object *object, const uint8_t eqe[SIM_EQE_BYTES])
{
	struct sim_pci *pci = sim_pci_of(object->adapter);

	if (eqe[EQE_TYPE] == MLXK_EVENT_COMPLETION)
		sim_eq_post(pci, find_eq(pci, MLXK_GET(cqc, object->context, c_eqn_or_apu_element)),
			    eqe);
	else
		sim_eq_post(pci, sim_eq_for(pci, eqe[EQE_TYPE]), eqe);
}
