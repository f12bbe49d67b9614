/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens port 0, and builds commands that would succeed. */
#include "test/model/cases/rig.h"

#include <stdlib.h>
#include <sys/mman.h>

struct rig rig;

/* UDP from 10.0.0.1:1 to 10.0.0.2:2. */
static const uint8_t frame[FRAME_BYTES] = { 2,	  0, 0,	 0,  8, 0, 2, 0, 0,  0,	 0, 9, 8,  0,
					    0x45, 0, 0,	 50, 0, 0, 0, 0, 64, 17, 0, 0, 10, 0,
					    0,	  1, 10, 0,  0, 2, 0, 1, 0,  2,	 0, 30 };

void *map_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

void rig_open(void)
{
	CHECK(!mlxk_sim_park() && !mlxk_sim_route(0, MLXK_SIM_COLLECT));
	rig_open_device();
}

void rig_open_device(void)
{
	struct mlx5dv_context_attr attr = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };
	struct ibv_device **device;
	struct mlx5dv_pd pd = { 0 };

	device = ibv_get_device_list(NULL);
	while (device && *device && strcmp(ibv_get_device_name(*device), "mlx5_0") != 0)
		device++;
	CHECK(device && *device && (rig.context = mlx5dv_open_device(*device, &attr)));
	CHECK((rig.pd = ibv_alloc_pd(rig.context)));
	CHECK(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { rig.pd, &pd } }, MLX5DV_OBJ_PD));
	rig.pdn = pd.pdn;
	CHECK(!mlx5dv_devx_query_eqn(rig.context, 0, &rig.eqn));
	CHECK((rig.uar = mlx5dv_devx_alloc_uar(rig.context, MLX5DV_UAR_ALLOC_TYPE_NC)));
	rig.memory = memcpy(map_pages(MEMORY_BYTES), frame, sizeof(frame));
	CHECK((rig.mr = ibv_reg_mr(rig.pd, rig.memory, MEMORY_BYTES, IBV_ACCESS_LOCAL_WRITE)));
	rig.td = create(
		new_command(MLXK_CMD_ALLOC_TRANSPORT_DOMAIN, MLXK_SIZE(alloc_transport_domain_in)));
	rig.tis = new_command(MLXK_CMD_CREATE_TIS, MLXK_SIZE(create_tis_in));
	MLXK_SET(tisc, MLXK_ADDR(create_tis_in, rig.tis->in, ctx), transport_domain, rig.td->id);
	create(rig.tis);
}

struct object *new_command(uint16_t opcode, size_t size)
{
	struct object *object = calloc(1, sizeof(*object));

	CHECK(object);
	MLXK_SET(cmd_in, object->in, opcode, opcode);
	object->in_size = size;
	return object;
}

static int status_of(const uint8_t *out)
{
	CHECK(errno == EREMOTEIO && MLXK_GET(cmd_out, out, status) &&
	      MLXK_GET(cmd_out, out, syndrome));
	return (int)MLXK_GET(cmd_out, out, status);
}

int try_create(struct object *object)
{
	uint8_t out[MLXK_SIZE(create_cq_out)] = { 0 };

	object->handle =
		mlx5dv_devx_obj_create(rig.context, object->in, object->in_size, out, sizeof(out));
	/* A flow counter's id has more than 24 bits, and a TIR's lies below a part of its address.
	 */
	object->id = MLXK_GET(cmd_in, object->in, opcode) == MLXK_CMD_CREATE_TIR ?
			     MLXK_GET(create_tir_out, out, tirn) :
			     MLXK_GET(alloc_flow_counter_out, out, flow_counter_id);
	return object->handle ? 0 : status_of(out);
}

struct object *create(struct object *object)
{
	CHECK(!try_create(object));
	return object;
}

int try_command(struct object *object, void *in, size_t in_size, void *out, size_t out_size)
{
	const char *name = mlxk_cmd_name(MLXK_GET(cmd_in, in, opcode));

	if (!object)
		errno = mlx5dv_devx_general_cmd(rig.context, in, in_size, out, out_size);
	else if (!strncmp(name, "QUERY", strlen("QUERY")))
		errno = mlx5dv_devx_obj_query(object->handle, in, in_size, out, out_size);
	else
		errno = mlx5dv_devx_obj_modify(object->handle, in, in_size, out, out_size);
	return errno ? status_of(out) : 0;
}

static bool is_sq(const struct object *queue)
{
	return MLXK_GET(cmd_in, queue->in, opcode) == MLXK_CMD_CREATE_SQ;
}

/* MODIFY_SQ and MODIFY_RQ have these fields in the same places. */
int try_change(struct object *queue, unsigned int from, unsigned int to)
{
	uint8_t in[MLXK_SIZE(modify_sq_in)] = { 0 }, out[MLXK_SIZE(modify_sq_out)];

	MLXK_SET(cmd_in, in, opcode, is_sq(queue) ? MLXK_CMD_MODIFY_SQ : MLXK_CMD_MODIFY_RQ);
	MLXK_SET(modify_sq_in, in, sqn, queue->id);
	MLXK_SET(modify_sq_in, in, sq_state, from);
	MLXK_SET(sqc, MLXK_ADDR(modify_sq_in, in, ctx), state, to);
	return try_command(queue, in, sizeof(in), out, sizeof(out));
}

size_t add_ring(struct object *queue, unsigned int log_size, uint32_t entry_size)
{
	size_t bytes = (size_t)entry_size << log_size;

	queue->size = 1u << log_size;
	queue->entry_size = entry_size;
	queue->entries = map_pages(bytes + PAGE);
	queue->record = (uint32_t *)(queue->entries + bytes);
	queue->umem = mlx5dv_devx_umem_reg(rig.context, queue->entries, bytes + PAGE,
					   IBV_ACCESS_LOCAL_WRITE);
	CHECK(queue->umem);
	return bytes;
}

struct object *cq_command(unsigned int log_size, unsigned int cqe_sz)
{
	struct object *cq = new_command(MLXK_CMD_CREATE_CQ, MLXK_SIZE(create_cq_in));
	uint8_t *cqc = cq->context = MLXK_ADDR(create_cq_in, cq->in, cq_context);

	MLXK_SET(cqc, cqc, dbr_addr, add_ring(cq, log_size, sizeof(struct mlxk_cqe) << cqe_sz));
	MLXK_SET(cqc, cqc, dbr_umem_id, cq->umem->umem_id);
	MLXK_SET(create_cq_in, cq->in, cq_umem_id, cq->umem->umem_id);
	MLXK_SET(cqc, cqc, cqe_sz, cqe_sz);
	MLXK_SET(cqc, cqc, log_cq_size, log_size);
	MLXK_SET(cqc, cqc, uar_page, rig.uar->page_id);
	MLXK_SET(cqc, cqc, c_eqn_or_apu_element, rig.eqn);
	for (uint32_t i = 0; i < cq->size; i++)
		cqe_at(cq, i)->op_own = MLXK_CQE_EMPTY;
	return cq;
}

static void add_wq(struct object *queue, uint8_t *wq, unsigned int log_size,
		   unsigned int log_stride)
{
	queue->wq = wq;
	MLXK_SET(wq, wq, dbr_addr, add_ring(queue, log_size, 1u << log_stride));
	MLXK_SET(wq, wq, dbr_umem_id, queue->umem->umem_id);
	MLXK_SET(wq, wq, wq_umem_id, queue->umem->umem_id);
	MLXK_SET(wq, wq, wq_type, MLXK_WQ_CYCLIC);
	MLXK_SET(wq, wq, pd, rig.pdn);
	MLXK_SET(wq, wq, log_wq_sz, log_size);
	MLXK_SET(wq, wq, log_wq_stride, log_stride);
}

struct object *sq_command(struct object *cq, unsigned int log_size)
{
	struct object *sq = new_command(MLXK_CMD_CREATE_SQ, MLXK_SIZE(create_sq_in));
	uint8_t *sqc = sq->context = MLXK_ADDR(create_sq_in, sq->in, ctx);

	sq->cq = cq;
	add_wq(sq, MLXK_ADDR(sqc, sqc, wq), log_size, MLXK_LOG_BLOCK_BYTES);
	MLXK_SET(wq, sq->wq, uar_page, rig.uar->page_id);
	MLXK_SET(sqc, sqc, flush_in_error_en, 1);
	MLXK_SET(sqc, sqc, cqn, cq->id);
	MLXK_SET(sqc, sqc, tis_lst_sz, 1);
	MLXK_SET(sqc, sqc, tis_num_0, rig.tis->id);
	return sq;
}

struct object *rq_command(struct object *cq, unsigned int log_size, unsigned int log_stride)
{
	struct object *rq = new_command(MLXK_CMD_CREATE_RQ, MLXK_SIZE(create_rq_in));
	uint8_t *rqc = rq->context = MLXK_ADDR(create_rq_in, rq->in, ctx);

	rq->cq = cq;
	add_wq(rq, MLXK_ADDR(rqc, rqc, wq), log_size, log_stride);
	MLXK_SET(rqc, rqc, flush_in_error_en, 1);
	MLXK_SET(rqc, rqc, cqn, cq->id);
	return rq;
}

struct object *rqt_command(struct object *rq, unsigned int count)
{
	struct object *rqt = new_command(MLXK_CMD_CREATE_RQT,
					 MLXK_SIZE(create_rqt_in) + count * MLXK_SIZE(rq_num));
	uint8_t *rqtc = rqt->context = MLXK_ADDR(create_rqt_in, rqt->in, rqt_context);

	MLXK_SET(rqtc, rqtc, rqt_max_size, 16);
	MLXK_SET(rqtc, rqtc, rqt_actual_size, count);
	for (size_t i = 0; i < count; i++)
		MLXK_SET(rq_num, MLXK_ADDR(rqtc, rqtc, rq_num) + i * MLXK_SIZE(rq_num), rq_num,
			 rq->id);
	return rqt;
}

struct object *tir_command(const struct object *rq)
{
	struct object *tir = new_command(MLXK_CMD_CREATE_TIR, MLXK_SIZE(create_tir_in));

	tir->context = MLXK_ADDR(create_tir_in, tir->in, ctx);
	MLXK_SET(tirc, tir->context, inline_rqn, rq->id);
	MLXK_SET(tirc, tir->context, transport_domain, rig.td->id);
	return tir;
}

struct object *mkey_command(unsigned int mode, uint64_t address, uint64_t length)
{
	struct object *mkey = new_command(MLXK_CMD_CREATE_MKEY, MLXK_SIZE(create_mkey_in));
	uint8_t *mkc = mkey->context = MLXK_ADDR(create_mkey_in, mkey->in, memory_key_mkey_entry);

	MLXK_SET(mkc, mkc, access_mode_1_0, mode);
	MLXK_SET(mkc, mkc, lr, 1);
	MLXK_SET(mkc, mkc, qpn, MLXK_MKEY_ANY_QP);
	MLXK_SET(mkc, mkc, pd, rig.pdn);
	MLXK_SET(mkc, mkc, start_addr, address);
	MLXK_SET(mkc, mkc, len, length);
	MLXK_SET(mkc, mkc, translations_octword_size, 4);
	if (mode == MLXK_MKEY_MTT) {
		mkey->umem = mlx5dv_devx_umem_reg(rig.context, rig.memory, 3 * PAGE, 0);
		CHECK(mkey->umem);
		MLXK_SET(mkc, mkc, log_page_size, MLXK_LOG_ADAPTER_PAGE);
		MLXK_SET(create_mkey_in, mkey->in, mkey_umem_id, mkey->umem->umem_id);
	}
	return mkey;
}

struct ibv_flow *root_rule(const uint8_t *mask, const uint8_t *value, unsigned int priority,
			   const struct object *to, uint32_t tag)
{
	struct mlx5dv_flow_match_parameters *match = calloc(1, sizeof(*match) + MATCH_BYTES);
	struct mlx5dv_flow_matcher_attr attr = { .match_mask = match,
						 .priority = priority,
						 .match_criteria_enable = MLXK_MATCH_OUTER };
	struct mlx5dv_flow_action_attr actions[] = {
		{ .type = to ? MLX5DV_FLOW_ACTION_DEST_DEVX : MLX5DV_FLOW_ACTION_DROP,
		  .obj = to ? to->handle : NULL },
		{ .type = MLX5DV_FLOW_ACTION_TAG, .tag_value = tag },
	};
	struct mlx5dv_flow_matcher *matcher;

	CHECK(match);
	match->match_sz = MATCH_BYTES;
	if (mask)
		memcpy(match->match_buf, mask, MATCH_BYTES);
	CHECK((matcher = mlx5dv_create_flow_matcher(rig.context, &attr)));
	if (value)
		memcpy(match->match_buf, value, MATCH_BYTES);
	return mlx5dv_create_flow(matcher, match, tag ? 2 : 1, actions);
}

struct object *start(struct object *queue)
{
	CHECK(!try_change(create(queue), MLXK_QUEUE_RESET, MLXK_QUEUE_READY));
	if (!is_sq(queue))
		CHECK(root_rule(NULL, NULL, 0, create(tir_command(queue)), 0));
	return queue;
}

struct object *new_sq(void)
{
	return start(sq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3));
}

struct object *new_rq(void)
{
	return start(rq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3, MLXK_LOG_SEG_BYTES));
}
