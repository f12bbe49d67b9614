/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates mkeys (MRs, MTT mkeys over a umem, KLM mkeys) and accesses memory through them. */
#include <inttypes.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdlib.h>

#include "sim/device/caps.h"
#include "sim/device/mkey.h"
#include "sim/device/ste/ste.h"

#define PAGES_PER_OCTWORD 2

void sim_mkey_refresh(struct sim_mkey *mkey)
{
	const uint8_t *mkc = mkey->context;

	mkey->value = mkey->object.id << 8 | MLXK_GET(mkc, mkc, mkey_7_0);
	mkey->address = MLXK_GET(mkc, mkc, start_addr);
	mkey->length = MLXK_GET(mkc, mkc, len);
	mkey->rights = 0;
	if (!MLXK_GET(mkc, mkc, free))
		mkey->rights = MLXK_GET(mkc, mkc, lr) * SIM_LOCAL_READ |
			       MLXK_GET(mkc, mkc, lw) * SIM_LOCAL_WRITE |
			       MLXK_GET(mkc, mkc, rr) * SIM_REMOTE_READ |
			       MLXK_GET(mkc, mkc, rw) * SIM_REMOTE_WRITE;
}

static struct sim_mkey *new_mkey(struct sim_command *command)
{
	const uint8_t *mkc = MLXK_ADDR(create_mkey_in, command->in, memory_key_mkey_entry);
	struct sim_mkey *mkey;

	if (command->adapter->model.relaxed_order_only &&
	    !MLXK_GET(mkc, mkc, relaxed_ordering_write)) {
		sim_bad_parameter(command, "the mkey's writes must allow relaxed ordering");
		return NULL;
	}
	mkey = sim_object_new(command, SIM_TYPE_mkey);
	if (!mkey)
		return NULL;
	sim_object_keep_context(&mkey->object, mkey->context, mkc, sizeof(mkey->context));
	mkey->pd = sim_object_use(command, SIM_TYPE_pd, MLXK_GET(mkc, mkc, pd));
	sim_mkey_refresh(mkey);
	MLXK_SET(create_mkey_out, command->out, mkey_index, mkey->object.id);
	return mkey->pd ? mkey : NULL;
}

int sim_mkey_create_region(struct sim_command *command)
{
	struct sim_mkey *mkey = new_mkey(command);

	if (!mkey)
		return command->status;
	mkey->host = command->argument;
	mkey->pages = &mkey->own_pages;
	sim_pages_watch(&mkey->own_pages, &mkey->object, mkey->host, mkey->length);
	return 0;
}

static void describe_region(uint8_t *mkc, const struct sim_object *pd, unsigned int mode,
			    uint64_t length, uint32_t access)
{
	static atomic_uint regions;

	MLXK_SET(mkc, mkc, access_mode_1_0, mode);
	MLXK_SET(mkc, mkc, access_mode_4_2, mode >> 2);
	MLXK_SET(mkc, mkc, lr, 1);
	MLXK_SET(mkc, mkc, lw, !!(access & IB_UVERBS_ACCESS_LOCAL_WRITE));
	MLXK_SET(mkc, mkc, rr, !!(access & IB_UVERBS_ACCESS_REMOTE_READ));
	MLXK_SET(mkc, mkc, rw, !!(access & IB_UVERBS_ACCESS_REMOTE_WRITE));
	MLXK_SET(mkc, mkc, a, !!(access & IB_UVERBS_ACCESS_REMOTE_ATOMIC));
	MLXK_SET(mkc, mkc, relaxed_ordering_write, !!(access & IB_UVERBS_ACCESS_RELAXED_ORDERING));
	MLXK_SET(mkc, mkc, qpn, MLXK_MKEY_ANY_QP);
	MLXK_SET(mkc, mkc, mkey_7_0, ++regions);
	MLXK_SET(mkc, mkc, pd, pd->id);
	MLXK_SET(mkc, mkc, len, length);
}

int sim_adapter_reg_mr(struct sim_object *pd, void *start, uint64_t length, uint64_t iova,
		       uint32_t access, struct sim_object **mr, uint32_t *lkey)
{
	uint8_t in[MLXK_SIZE(create_mkey_in)] = { 0 };
	uint8_t *mkc = MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry);
	int err;

	describe_region(mkc, pd, MLXK_MKEY_MTT, length, access);
	MLXK_SET(mkc, mkc, start_addr, iova);
	err = sim_kernel_command(pd->adapter, pd->uid, MLXK_CMD_CREATE_MKEY, in,
				 sim_mkey_create_region, start, mr);
	if (!err)
		*lkey = ((struct sim_mkey *)*mr)->value;
	return err;
}

int sim_mkey_create_icm_region(struct sim_command *command)
{
	const struct sim_icm_range *range = command->argument;
	struct sim_mkey *mkey = new_mkey(command);

	if (!mkey)
		return command->status;
	sim_object_hold(&mkey->object, range->icm);
	sim_icm_note_mr(range->icm, mkey->pd);
	mkey->host = range->bytes;
	mkey->pages = &mkey->own_pages;
	return 0;
}

int sim_adapter_reg_icm_mr(struct sim_object *pd, struct sim_object *icm, uint64_t offset,
			   uint64_t length, uint32_t access, struct sim_object **mr, uint32_t *lkey)
{
	struct sim_icm_range range = { icm, sim_icm_bytes(icm, offset, length) };
	uint8_t in[MLXK_SIZE(create_mkey_in)] = { 0 };
	int err;

	if (!range.bytes)
		return -EINVAL;
	/* Relaxed ordering concerns PCIe, which ICM is not behind. */
	if (pd->adapter->model.relaxed_order_only)
		access |= IB_UVERBS_ACCESS_RELAXED_ORDERING;
	describe_region(MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry), pd,
			SIM_MKC_ACCESS_MODE_SW_ICM, length, access);
	err = sim_kernel_command(pd->adapter, pd->uid, MLXK_CMD_CREATE_MKEY, in,
				 sim_mkey_create_icm_region, &range, mr);
	if (!err)
		*lkey = ((struct sim_mkey *)*mr)->value;
	return err;
}

/*
 * The card indexes the umem's page list with the mkey's page size and address, so those must be the
 * umem's own (Linux: hw/mlx5/devx.c, the comment in devx_umem_reg_cmd_alloc).
 */
static int bind_umem(struct sim_command *command, struct sim_mkey *mkey)
{
	uint64_t page = 1ull << MLXK_GET(mkc, mkey->context, log_page_size);
	uint64_t offset = MLXK_GET(create_mkey_in, command->in, mkey_umem_offset);
	uint64_t octwords = MLXK_GET(mkc, mkey->context, translations_octword_size);
	struct sim_umem *umem = sim_object_use(command, SIM_TYPE_umem,
					       MLXK_GET(create_mkey_in, command->in, mkey_umem_id));

	if (!umem)
		return command->status;
	if (offset > umem->pages.length || mkey->length > umem->pages.length - offset)
		return sim_bad_parameter(command, "the mkey ends past its umem");
	if (mkey->rights & (SIM_LOCAL_WRITE | SIM_REMOTE_WRITE) && !umem->writable)
		return sim_bad_parameter(command, "the mkey may write, but its umem is read-only");
	if (page != umem->page_size || offset ||
	    mkey->address % page != (uintptr_t)umem->pages.start % page)
		return sim_decline_for_rule(command, SIM_RULE_MKEY_PAGES,
					    "the umem starts at %p and has pages of %#" PRIx64
					    " bytes",
					    (void *)umem->pages.start, umem->page_size);
	if (octwords * PAGES_PER_OCTWORD < howmany(mkey->address % page + mkey->length, page))
		return sim_decline_for_rule(command, SIM_RULE_MKEY_PAGES,
					    "%" PRIu64 " octwords cannot list the mkey's pages",
					    octwords);
	mkey->host = umem->pages.start;
	mkey->pages = &umem->pages;
	return 0;
}

static int bind_klms(struct sim_command *command, struct sim_mkey *mkey)
{
	const uint8_t *klm = MLXK_ADDR(create_mkey_in, command->in, klm_pas_mtt);
	uint32_t capacity = MLXK_GET(mkc, mkey->context, translations_octword_size);
	uint32_t count = MLXK_GET(create_mkey_in, command->in, translations_octword_actual_size);
	uint64_t end = 0;

	if (capacity % SIM_KLM_ALIGNMENT || capacity > 1u << SIM_LOG_MAX_KLM_LIST ||
	    count > capacity)
		return sim_bad_parameter(command,
					 "a list of %u entries in room for %u is not valid", count,
					 capacity);
	if (sim_check_list(command, MLXK_SIZE(create_mkey_in), count, MLXK_SIZE(klm)))
		return command->status;
	mkey->klms = sim_zalloc(count * sizeof(*mkey->klms));
	mkey->klm_count = count;
	for (uint32_t i = 0; i < count; i++, klm += MLXK_SIZE(klm)) {
		if (MLXK_GET(klm, klm, byte_count) > SIM_KLM_MAX_BYTES)
			return sim_bad_parameter(command, "entry %u is longer than 2 GiB", i);
		end += MLXK_GET(klm, klm, byte_count);
		mkey->klms[i] = (struct sim_klm){ .end = end,
						  .mkey_value = MLXK_GET(klm, klm, mkey),
						  .address = MLXK_GET(klm, klm, address) };
	}
	return 0;
}

static int create_mkey(struct sim_command *command)
{
	struct sim_mkey *mkey = new_mkey(command);
	unsigned int mode;

	if (!mkey)
		return command->status;
	if (MLXK_GET(mkc, mkey->context, qpn) != MLXK_MKEY_ANY_QP)
		return sim_bad_parameter(command, "the mkey is bound to a queue pair");
	if (MLXK_GET(mkc, mkey->context, crypto_en) > !!command->adapter->model.xts ||
	    (MLXK_GET(mkc, mkey->context, crypto_en) &&
	     !MLXK_GET(mkc, mkey->context, bsf_octword_size)))
		return sim_bad_parameter(command,
					 "the mkey cannot encrypt, or has no room for a BSF");
	mode = MLXK_GET(mkc, mkey->context, access_mode_4_2) << 2 |
	       MLXK_GET(mkc, mkey->context, access_mode_1_0);
	if (mode == MLXK_MKEY_MTT)
		return bind_umem(command, mkey);
	if (mode == MLXK_MKEY_KLM)
		return bind_klms(command, mkey);
	return sim_bad_parameter(command, "access mode %u is not offered", mode);
}

static void destroy_mkey(struct sim_object *object)
{
	struct sim_mkey *mkey = (struct sim_mkey *)object;

	sim_pages_unwatch(&mkey->own_pages);
	free(mkey->klms);
	free(mkey->setup);
	object->adapter->mkey_generation++;
}

const struct sim_object_type sim_mkey_class = {
	.name = "mkey",
	.size = sizeof(struct sim_mkey),
	.id_bits = 24,
	.log_max = 23,
	.handlers = (const struct sim_handler[]){ { MLXK_CMD_CREATE_MKEY, create_mkey, 0 }, { 0 } },
	.destroy_opcode = MLXK_CMD_DESTROY_MKEY,
	.destroy = destroy_mkey,
};

static const struct sim_mkey *check_mkey(struct sim_window *window, uint32_t mkey_value,
					 uint64_t address, uint64_t length)
{
	const struct sim_mkey *mkey =
		sim_object_find(window->pd->adapter, SIM_TYPE_mkey, 0, mkey_value >> 8);

	window->stale = false;
	if (!mkey || mkey->value != mkey_value)
		window->failure = "an mkey that does not exist";
	else if (mkey->pd != window->pd)
		window->failure = "an mkey of another protection domain";
	else if (!(mkey->rights & window->right))
		window->failure = "an mkey that lacks the access right";
	else if (address - mkey->address > mkey->length ||
		 length > mkey->length - (address - mkey->address))
		window->failure = "bytes outside their mkey";
	else if (mkey->host &&
		 sim_pages_are_lost(mkey->pages, mkey->host + (address - mkey->address), length))
		window->stale = true;
	else
		return mkey;
	return NULL;
}

uint8_t *sim_window_open(struct sim_window *window, uint32_t mkey_value, uint64_t address,
			 uint64_t length)
{
	const struct sim_mkey *mkey = check_mkey(window, mkey_value, address, length);

	if (!mkey || !mkey->host)
		return NULL;
	if (!mkey->pages->lost_end) {
		window->generation = window->pd->adapter->mkey_generation;
		window->mkey_value = mkey_value;
		window->address = mkey->address;
		window->length = mkey->length;
		window->host = mkey->host;
	}
	return mkey->host + (address - mkey->address);
}

static bool copy(struct sim_window *window, uint32_t mkey_value, uint64_t address, uint8_t *data,
		 uint64_t length, unsigned int depth)
{
	const struct sim_mkey *mkey = check_mkey(window, mkey_value, address, length);
	uint64_t offset, start = 0;

	if (!mkey)
		return false;
	offset = address - mkey->address;
	if (mkey->host) {
		if (window->right & (SIM_LOCAL_WRITE | SIM_REMOTE_WRITE))
			memcpy(mkey->host + offset, data, length);
		else
			memcpy(data, mkey->host + offset, length);
		return true;
	}
	for (uint32_t i = 0; i < mkey->klm_count && length && depth < SIM_MAX_INDIRECTION; i++) {
		const struct sim_klm *klm = &mkey->klms[i];
		uint64_t part = offset < klm->end ? MIN(length, klm->end - offset) : 0;

		if (part && !copy(window, klm->mkey_value, klm->address + (offset - start), data,
				  part, depth + 1))
			return false;
		data += part;
		offset += part;
		length -= part;
		start = klm->end;
	}
	window->failure = "bytes past an indirect mkey's list, or mkeys nested too deeply";
	return !length;
}

bool sim_window_copy(struct sim_window *window, uint32_t mkey_value, uint64_t address, void *data,
		     uint64_t length)
{
	return copy(window, mkey_value, address, data, length, 0);
}

void sim_window_report(const struct sim_window *window, const struct sim_object *queue,
		       const struct sim_trace_entry *wqe)
{
	if (window->stale)
		sim_violation(SIM_RULE_STALE_MKEY, queue, wqe,
			      "a card would reach the pages that the mkey had when it was made");
	else
		sim_error_answer(queue, wqe, "protection error: the WQE names %s", window->failure);
}
