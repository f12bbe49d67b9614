/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands in for the launcher, the kernel and a driver around the model. */
#include "test/stress/fuzz/scene.h"

#include <rdma/ib_user_ioctl_verbs.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/device/port.h"
#include "sim/device/rq.h"
#include "test/support/frame.h"

#define PAGE_BYTES 4096
#define RECORD_BYTES 64
#define RECEIVE_AT (SCENE_REGION_BYTES / 2)
#define GUARD_BYTE 0xa5
#define ALL_RIGHTS                                                     \
	(IB_UVERBS_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_REMOTE_READ | \
	 IB_UVERBS_ACCESS_REMOTE_WRITE)

struct scene scene;

/* Each is a BlueField-3 that also compresses, with these changes. */
static const char *const variants[][4] = {
	{ NULL },
	{ "compression=full", "wrap_sessions=1", "mmo_survives=1" },
	{ "min_inline=l4", "xts=le", "inflate=v1" },
	{ "empw=0", "xts=single", "gcm_quiet_tags=1" },
	{ "wrapped_keys=1", "timestamps=free", "vf=1" },
};

static struct sim_model models[SIM_COUNT(variants)];
static uint8_t fresh_regions[SCENE_REGIONS][SCENE_REGION_BYTES];
static uint32_t ids_made[SIM_TYPE_COUNT];
static size_t lasting_objects;
static int trace_fd;

static void *new_pages(size_t bytes)
{
	void *pages;

	assert(!posix_memalign(&pages, PAGE_BYTES, bytes));
	return pages;
}

static void start_run(void)
{
	static struct sim_run run = { .port_count = 1,
				      .ports[0].netdev = { .mtu = 1500, .flags = IFF_UP } };
	char error[128];

	for (size_t i = 0; i < SIM_COUNT(variants); i++) {
		assert(!sim_model_init(&models[i], "bf3", error, sizeof(error)));
		models[i].deflate = 1;
		for (const char *const *change = variants[i]; *change; change++)
			assert(!sim_model_set(&models[i], *change, error, sizeof(error)));
	}
	run.model = models[0];
	assert(getcwd(run.folder, sizeof(run.folder)) && !sim_run_publish(&run));
	assert(!sim_engine_park(true) && !sim_adapter_open(0, &scene.adapter));
	assert((trace_fd = sim_trace_open("trace")) >= 0);
}

static void fill_regions(void)
{
	static const struct test_spec specs[SCENE_FRAMES] = {
		{ .l4 = TEST_UDP },
		{ .l4 = TEST_TCP },
		{ .l4 = TEST_TCP, .ip.l3 = TEST_IPV6, .vlan_tci = 5, .outer_vlan_tci = 7 },
		{ .l4 = TEST_TCP, .tunnel = TEST_VXLAN },
		{ .l4 = TEST_TCP, .tunnel = TEST_GRE, .outer.l3 = TEST_IPV6 },
		{ .l4 = TEST_UDP, .tunnel = TEST_GENEVE, .ip.option_words = 2 },
		{ .l4 = TEST_ICMP, .vlan_tci = 5 },
		{ .l4 = TEST_UDP, .ip.l3 = TEST_IPV6, .fragment = true },
	};
	static struct test_frame frame;

	for (size_t i = 0; i < SCENE_FRAMES; i++) {
		struct test_spec spec = specs[i];

		spec.length = SCENE_FRAME_BYTES;
		test_frame_build(&spec, &frame);
		memcpy(fresh_regions[REGION_OPEN] + i * SCENE_SLOT_BYTES, frame.bytes, spec.length);
	}
	memset(fresh_regions[REGION_READ_ONLY], GUARD_BYTE, SCENE_REGION_BYTES);
	memset(fresh_regions[REGION_OF_OTHER_PD], GUARD_BYTE, SCENE_REGION_BYTES);
}

static uint32_t new_umem(uint8_t **memory, size_t bytes)
{
	struct sim_object *umem;

	*memory = new_pages(bytes);
	assert(!sim_adapter_reg_umem(scene.adapter, scene.uid, *memory, bytes, ALL_RIGHTS,
				     PAGE_BYTES, &umem));
	return umem->id;
}

/* What only the kernel can make lasts from one input to the next. */
static void make_lasting_objects(void)
{
	struct sim_object *pd, *other_pd, *made;

	scene.uid = sim_adapter_new_uid(scene.adapter, true);
	scene.uar_page = memset(new_pages(MLXK_UAR_BYTES), 0, MLXK_UAR_BYTES);
	assert(!sim_adapter_alloc_uar(scene.adapter, scene.uid, scene.uar_page, &made));
	scene.uar = made->id;
	assert(!sim_adapter_alloc_pd(scene.adapter, scene.uid, &pd));
	assert(!sim_adapter_alloc_pd(scene.adapter, scene.uid, &other_pd));
	scene.pd = pd->id;
	for (int i = 0; i < SCENE_REGIONS; i++) {
		scene.regions[i] = new_pages(SCENE_REGION_BYTES);
		assert(!sim_adapter_reg_mr(i == REGION_OF_OTHER_PD ? other_pd : pd,
					   scene.regions[i], SCENE_REGION_BYTES, SCENE_ADDRESS,
					   i == REGION_READ_ONLY ? IB_UVERBS_ACCESS_REMOTE_READ :
								   ALL_RIGHTS,
					   &made, &scene.keys[i]));
	}
	for (int i = 0; i < SCENE_RINGS; i++)
		scene.umems[i] = new_umem(&scene.rings[i], SCENE_RING_BYTES);
	scene.record_umem = new_umem(&scene.records, RECORD_BYTES);
	lasting_objects = scene.adapter->names.count;
	memcpy(ids_made, scene.adapter->ids_made, sizeof(ids_made));
}

void scene_prepare(void)
{
	start_run();
	fill_regions();
	make_lasting_objects();
	scene_reset(&(struct input){ 0 });
	scene_record();
	scene_clear();
}

void scene_reset(struct input *input)
{
	scene.adapter->model = models[input_below(input, SIM_COUNT(models))];
	scene.adapter->random = 0;
	memcpy(scene.adapter->ids_made, ids_made, sizeof(ids_made));
	for (int i = 0; i < SCENE_REGIONS; i++)
		memcpy(scene.regions[i], fresh_regions[i], SCENE_REGION_BYTES);
	for (int i = 0; i < SCENE_RINGS; i++)
		memset(scene.rings[i], i <= RING_QP_CQ ? MLXK_CQE_EMPTY : 0, SCENE_RING_BYTES);
	memset(scene.records, 0, RECORD_BYTES);
}

void scene_clear(void)
{
	/* Oldest first, so that most are still in use. */
	for (unsigned int i = 0; i < scene.object_count; i++)
		sim_object_abandon(scene.objects[i]);
	scene.object_count = 0;
	scene_step();
	assert(scene.adapter->names.count == lasting_objects);
	for (int i = REGION_READ_ONLY; i < SCENE_REGIONS; i++)
		assert(!memcmp(scene.regions[i], fresh_regions[i], SCENE_REGION_BYTES));
	assert(!ftruncate(trace_fd, 0));
}

int scene_run(const void *in, size_t in_size, void *out, size_t out_size)
{
	struct sim_object *made = NULL;
	int err = sim_adapter_command(scene.adapter, in, in_size, out, out_size, &made);

	assert(err == (MLXK_GET(cmd_out, out, status) ? -EREMOTEIO : 0) && !(err && made));
	if (made && scene.object_count == SCENE_MAX_OBJECTS)
		sim_object_abandon(made);
	else if (made)
		scene.objects[scene.object_count++] = made;
	return (int)MLXK_GET(cmd_out, out, status);
}

void scene_replay(unsigned int index)
{
	uint8_t out[SCENE_MAX_COMMAND_BYTES];

	scene_run(scene.commands[index].in, scene.commands[index].size, out, sizeof(out));
}

uint64_t scene_number(struct input *input, uint64_t old)
{
	uint32_t id = scene.object_count ? scene.objects[0]->id : 0;

	switch (input_below(input, 16)) {
	case 12:
		return scene.keys[input_below(input, SCENE_REGIONS)];
	case 13:
		return scene.umems[input_below(input, SCENE_RINGS)];
	case 14:
		return (uint32_t[]){ scene.crypto_key, scene.signature_key,
				     scene.list_key }[input_below(input, 3)];
	case 15:
		return id ? scene.objects[input_below(input, scene.object_count)]->id : 0;
	default:
		return input_number(input, old);
	}
}

void scene_trace(bool on)
{
	sim_trace_fd = on ? trace_fd : -1;
}

static void fill_ring(uint8_t *entries, size_t bytes, uint32_t count, void *record)
{
	const struct mlxk_data_seg buffer = { htobe32(RECEIVE_AT), htobe32(scene.keys[REGION_OPEN]),
					      htobe64(SCENE_ADDRESS + RECEIVE_AT) };

	for (size_t at = 0; at < bytes; at += sizeof(buffer))
		memcpy(entries + at, &buffer, sizeof(buffer));
	((struct mlxk_wq_record *)record)->rx_wqes = htobe32(count);
}

void scene_receive(struct sim_object *destination)
{
	struct sim_root_rule rule = { .destination = destination, .tag = 1 };
	struct sim_object *made;

	for (unsigned int i = 0; i < scene.object_count; i++) {
		const struct sim_qp *qp = (const struct sim_qp *)scene.objects[i];
		const struct sim_wq *wq = (const struct sim_wq *)scene.objects[i];

		if (scene.objects[i]->type == SIM_TYPE_rq)
			fill_ring(wq->ring.entries, (size_t)wq->size << wq->log_stride,
				  wq->done + wq->size, wq->ring.record);
		else if (scene.objects[i]->type == SIM_TYPE_qp)
			fill_ring(qp->rq.entries, (size_t)qp->rq.size << qp->rq.log_stride,
				  qp->rq.done + qp->rq.size, wq->ring.record);
	}
	if (destination && scene.object_count < SCENE_MAX_OBJECTS &&
	    !sim_adapter_add_root_rule(scene.adapter, &rule, &made))
		scene.objects[scene.object_count++] = made;
}

void scene_post(struct sim_sq *sq, void *wqe, size_t bytes)
{
	struct sim_wq *wq = &sq->wq;
	struct mlxk_ctrl_seg *ctrl = wqe;
	uint16_t first = wq->posted, next = first;

	if ((uint16_t)(first - sq->reported) + howmany(bytes, MLXK_BLOCK_BYTES) > wq->size)
		return;
	ctrl->opmod_idx_opcode ^= htobe32(first << 8);
	ctrl->qpn_ds ^= htobe32(wq->object.id << 8);
	for (size_t at = 0; at < bytes; at += MLXK_BLOCK_BYTES)
		memcpy(sim_wq_entry(wq, next++), (uint8_t *)wqe + at,
		       MIN(bytes - at, MLXK_BLOCK_BYTES));
	sim_wq_record(wq)->tx_blocks = htobe32(next);
	memcpy(scene.uar_page + MLXK_UAR_SEND, ctrl, sizeof(uint64_t));
	sim_uars_poll(scene.adapter);
}

void scene_step(void)
{
	assert(sim_engine_step() >= 0);
}
