/* SPDX-License-Identifier: BSD-3-Clause */
/* What holds an SQ back by the clock: WAIT WQEs, and rate limits with their table. */
#include <errno.h>

#include "sim/device/sq.h"

#define WAIT_BYTES (sizeof(struct mlxk_ctrl_seg) + sizeof(struct mlxk_wait_seg))
#define NS_PER_BYTE_AT_1_KBPS 8000000
/* An idle queue saves up this much time, so that a late engine thread does not slow it. */
#define CREDIT_NS 1000000

/* One user's share of an entry. Its id is the index, which other shares may have too. */
struct sim_rate {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(set_pp_rate_limit_context)];
	bool dedicated;
};

static uint32_t kbps_of(const void *context)
{
	return MLXK_GET(set_pp_rate_limit_context, context, rate_limit);
}

static const struct sim_rate *find_rate(const struct sim_adapter *adapter, uint32_t index,
					const struct sim_object *other_than)
{
	const struct sim_object *rate;

	TAILQ_FOREACH (rate, &adapter->objects[SIM_TYPE_rate_limit], link)
		if (rate->id == index && rate != other_than)
			break;
	return (const struct sim_rate *)rate;
}

/* 0, which stands for no limit, if the table is full. */
static uint32_t choose_index(const struct sim_adapter *adapter, uint16_t uid,
			     const struct sim_rate *wanted)
{
	const struct sim_object *object;

	TAILQ_FOREACH (object, &adapter->objects[SIM_TYPE_rate_limit], link) {
		const struct sim_rate *rate = (const struct sim_rate *)object;

		if (!wanted->dedicated && !rate->dedicated && object->uid == uid &&
		    !memcmp(rate->context, wanted->context, sizeof(rate->context)))
			return object->id;
	}
	for (uint32_t index = 1; index < SIM_RATE_TABLE_SIZE; index++)
		if (!find_rate(adapter, index, NULL))
			return index;
	return 0;
}

static int make_rate(struct sim_command *command, const struct sim_rate *wanted)
{
	struct sim_adapter *adapter = command->adapter;
	uint32_t kbps = kbps_of(wanted->context);
	struct sim_rate *rate;

	if (!kbps || kbps > adapter->model.speed_mbps * 1000ull)
		return sim_bad_parameter(command, "a rate of %u kbit/s is not offered", kbps);
	rate = sim_object_new_named(command, SIM_TYPE_rate_limit,
				    ++adapter->ids_made[SIM_TYPE_rate_limit],
				    MLXK_GET(set_pp_rate_limit_in, command->in, rate_limit_index));
	if (!rate)
		return command->status;
	sim_object_keep_context(&rate->object, rate->context, wanted->context,
				sizeof(rate->context));
	rate->dedicated = wanted->dedicated;
	return 0;
}

int sim_rate_command(struct sim_command *command)
{
	uint32_t index = MLXK_GET(set_pp_rate_limit_in, command->in, rate_limit_index);
	struct sim_rate *old = (struct sim_rate *)find_rate(command->adapter, index, NULL);
	struct sim_rate wanted = { 0 };

	if (!index || index >= SIM_RATE_TABLE_SIZE)
		return sim_bad_parameter(command, "the table has no entry %u", index);
	memcpy(wanted.context, MLXK_ADDR(set_pp_rate_limit_in, command->in, ctx),
	       sizeof(wanted.context));
	if (old)
		sim_object_free(&old->object);
	return kbps_of(wanted.context) ? make_rate(command, &wanted) : 0;
}

static int set_rate(struct sim_command *command)
{
	return make_rate(command, command->argument);
}

int sim_adapter_add_rate(struct sim_adapter *adapter, uint16_t uid, const void *context,
			 bool dedicated, struct sim_object **rate)
{
	uint8_t in[MLXK_SIZE(set_pp_rate_limit_in)] = { 0 };
	struct sim_rate wanted = { .dedicated = dedicated };
	uint32_t index;
	int err;

	memcpy(wanted.context, context, sizeof(wanted.context));
	memcpy(MLXK_ADDR(set_pp_rate_limit_in, in, ctx), context, sizeof(wanted.context));
	sim_adapter_lock();
	index = choose_index(adapter, uid, &wanted);
	MLXK_SET(set_pp_rate_limit_in, in, rate_limit_index, index);
	err = index ? sim_kernel_command(adapter, uid, MLXK_CMD_SET_PP_RATE_LIMIT, in, set_rate,
					 &wanted, rate) :
		      -ENOSPC;
	sim_adapter_unlock();
	return err;
}

/* Linux sets an entry's rate to 0 with its last user, whatever queues still name it. */
static void destroy_rate(struct sim_object *object)
{
	struct sim_object *queue;

	if (find_rate(object->adapter, object->id, object))
		return;
	TAILQ_FOREACH (queue, &object->adapter->objects[SIM_TYPE_sq], link) {
		struct sim_sq *sq = (struct sim_sq *)queue;

		if (MLXK_GET(sqc, sq->context, packet_pacing_rate_limit_index) == object->id)
			sq->kbps = 0;
	}
}

static void name_rate_in(const struct sim_object *object, void *in)
{
	MLXK_SET(set_pp_rate_limit_in, in, rate_limit_index, object->id);
}

const struct sim_object_type sim_rate_limit_class = {
	.name = "rate_limit",
	.size = sizeof(struct sim_rate),
	.log_max = 23,
	.destroy_opcode = MLXK_CMD_SET_PP_RATE_LIMIT,
	.destroy = destroy_rate,
	.name_in = name_rate_in,
};

int sim_sq_set_rate(struct sim_command *command, struct sim_sq *sq, const uint8_t *sqc)
{
	uint32_t index = MLXK_GET(sqc, sqc, packet_pacing_rate_limit_index);
	const struct sim_rate *rate = find_rate(command->adapter, index, NULL);

	if (index &&
	    (!rate || (rate->object.uid != command->uid && rate->object.uid != SIM_SHARED_UID)))
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE,
				   "this context has no rate limit %#x", index);
	MLXK_SET(sqc, sq->context, packet_pacing_rate_limit_index, index);
	sq->kbps = index ? kbps_of(rate->context) : 0;
	sq->paid_until_ns = 0;
	sq->remainder = 0;
	return 0;
}

void sim_sq_charge(struct sim_sq *sq, uint64_t bytes)
{
	uint64_t cost = bytes * NS_PER_BYTE_AT_1_KBPS + sq->remainder;

	sq->paid_until_ns =
		MAX(sq->paid_until_ns, sim_clock_now_ns() - CREDIT_NS) + cost / sq->kbps;
	sq->remainder = cost % sq->kbps;
}

int sim_send_wait(struct sim_send *send)
{
	const struct mlxk_wait_seg *wait = (const void *)(send->bytes + sizeof(send->ctrl));
	struct sim_sq *sq = send->sq;

	if (!sq->wq.object.adapter->model.wait_on_time ||
	    be32toh(send->ctrl.opmod_idx_opcode) >> 24 != MLXK_WAIT_ON_TIME)
		return sim_send_violation(send, WQE_CAPABILITY, "the queue lacks this way to wait");
	if (send->size != WAIT_BYTES)
		return sim_send_violation(send, WQE_SIZE, "a wait has %zu bytes", WAIT_BYTES);
	if (be32toh(wait->operation) != MLXK_WAIT_CYCLIC_SMALLER)
		return sim_send_violation(send, WQE_CAPABILITY, "the queue lacks this comparison");
	sq->wait_value = be64toh(wait->value);
	sq->wait_mask = be64toh(wait->mask);
	if (send->ctrl.imm || wait->reserved[0] || wait->reserved[1] || wait->reserved[2] ||
	    sq->wait_mask & (sq->wait_mask + 1) ||
	    (sq->wq.real_time && (uint32_t)sq->wait_value >= SIM_NS_PER_S))
		return sim_send_violation(send, WQE_RESERVED, "one is set in the wait segment");
	return 0;
}

/* At most the nanoseconds that a WAIT WQE still takes; 0 once its time has come. */
static uint64_t wait_left_ns(const struct sim_sq *sq)
{
	const struct sim_adapter *adapter = sq->wq.object.adapter;
	uint64_t left =
		(sq->wait_value - sim_clock_stamp(adapter, sq->wq.real_time)) & sq->wait_mask;

	if (!left || left > sq->wait_mask / 2)
		return 0;
	if (sq->wq.real_time)
		return (sq->wait_value % (1ull << 32) + SIM_NS_PER_S -
			(uint32_t)adapter->real_time - 1) %
			       SIM_NS_PER_S +
		       1;
	return MAX(MIN(left, UINT32_MAX) * 1000000 / adapter->model.frequency_khz, 1);
}

bool sim_sq_is_held(struct sim_sq *sq)
{
	uint64_t now_ns = sim_clock_now_ns(), until_ns = now_ns + wait_left_ns(sq);

	if (until_ns == now_ns)
		sq->wait_mask = 0;
	if (sq->kbps)
		until_ns = MAX(until_ns, sq->paid_until_ns);
	if (until_ns == now_ns)
		return false;
	sim_engine_wake_at(until_ns);
	return true;
}
