/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The model's firmware commands. An input changes fields of the scene's commands, adds others, and
 * destroys objects. Traffic then runs through whatever the model has accepted.
 */
#include <stdlib.h>

#include "sim/device/layout.h"
#include "sim/device/port.h"
#include "test/stress/fuzz/scene.h"

#define MAX_FIELDS 512
#define MAX_EDITS 8
#define LIST_ELEMENTS 2
#define MAX_REPLY_BYTES 8192

/* A row of the layout table. One with no width holds another structure, `count` times. */
static const struct row {
	enum sim_layout layout;
	unsigned int offset, width;
	enum sim_layout inner;
	unsigned int count;
} rows[] = {
#define MLXK_FIELD(type, field, offset, width) { SIM_LAYOUT_##type, offset, width, 0, 0 },
#define MLXK_BYTES(type, field, offset, width) { SIM_LAYOUT_##type, offset, 8, 0, 0 },
#define MLXK_NESTED(type, field, offset, inner) \
	{ SIM_LAYOUT_##type, offset, 0, SIM_LAYOUT_##inner, 1 },
#define MLXK_LIST(type, field, offset, element) \
	{ SIM_LAYOUT_##type, offset, 0, SIM_LAYOUT_##element, LIST_ELEMENTS },
#include "sim/layout/all.def"
};

static struct kind {
	uint16_t opcode;
	enum sim_layout in, out;
	unsigned int field_count;
	struct field {
		unsigned int offset, width;
	} fields[MAX_FIELDS];
} kinds[] = {
#define MLXK_COMMAND(name, number, layout) \
	{ .opcode = (number), .in = SIM_LAYOUT_##layout##_in, .out = SIM_LAYOUT_##layout##_out },
#include "common/prm/commands.def"
#include "sim/layout/commands.def"
#undef MLXK_COMMAND
};

/* NOLINTNEXTLINE(misc-no-recursion): structures nest a few deep. */
static void add_fields(struct kind *kind, enum sim_layout layout, unsigned int base)
{
	for (const struct row *row = rows; row < rows + SIM_COUNT(rows); row++) {
		if (row->layout != layout)
			continue;
		for (unsigned int i = 0; i < row->count; i++)
			add_fields(kind, row->inner,
				   base + row->offset + i * 8 * sim_layout_size(row->inner));
		if (row->width) {
			assert(kind->field_count < MAX_FIELDS);
			kind->fields[kind->field_count++] =
				(struct field){ base + row->offset, row->width };
		}
	}
}

void fuzz_prepare(void)
{
	for (struct kind *kind = kinds; kind < kinds + SIM_COUNT(kinds); kind++) {
		add_fields(kind, kind->in, 0);
		if (kind->opcode == MLXK_CMD_CREATE_GENERAL_OBJECT) {
			add_fields(kind, SIM_LAYOUT_create_dek_in, 0);
			add_fields(kind, SIM_LAYOUT_create_crypto_login_in, 0);
		}
		kind->fields[kind->field_count++] =
			(struct field){ MLXK_OFFSET_cmd_in_op_mod, MLXK_WIDTH_cmd_in_op_mod };
	}
	scene_prepare();
}

/* The kernel passes on nothing that is shorter than the headers. */
static size_t read_size(struct input *input, size_t old, size_t most)
{
	size_t size = input_number(input, old);

	return MAX(MIN(size, most), MAX(MLXK_SIZE(cmd_in), MLXK_SIZE(cmd_out)));
}

static void edit(struct input *input, const struct kind *kind, struct scene_command *command,
		 size_t *reply_size)
{
	struct field field = kind->fields[input_below(input, kind->field_count)];

	switch (input_below(input, 16)) {
	case 13:
		command->size = read_size(input, command->size, sizeof(command->in));
		return;
	case 14:
		*reply_size = read_size(input, *reply_size, MAX_REPLY_BYTES);
		return;
	case 15:
		field = (struct field){ 8 * input_below(input, command->size), 8 };
		break;
	default:
		break;
	}
	mlxk_bits_set(command->in, field.offset, field.width,
		      scene_number(input, mlxk_bits_get(command->in, field.offset, field.width)));
}

/* Of all objects, and of who holds whom. */
static uint64_t fingerprint(void)
{
	const struct sim_object *object;
	uint64_t hash = 0;

	for (int type = 0; type < SIM_TYPE_COUNT; type++) {
		TAILQ_FOREACH (object, &scene.adapter->objects[type], link) {
			hash = sim_mix(hash + ((uint64_t)object->users << 32 | object->id));
			for (size_t at = 0; at + sizeof(uint64_t) <= object->context_size;
			     at += sizeof(uint64_t))
				hash = hash * 31 + mlxk_bits_get(object->context, 8 * at, 64);
		}
	}
	return hash;
}

static void run_edited(struct input *input, struct scene_command command)
{
	const struct kind *kind = kinds;
	uint64_t before = fingerprint();
	uint8_t *in, *out;
	size_t reply_size;

	while (kind->opcode != MLXK_GET(cmd_in, command.in, opcode))
		kind++;
	reply_size = sim_layout_size(kind->out);
	for (unsigned int edits = input_below(input, MAX_EDITS); edits; edits--)
		edit(input, kind, &command, &reply_size);
	MLXK_SET(cmd_in, command.in, uid, scene.uid); /* As the kernel does. */
	in = fuzz_copy(command.in, command.size);
	assert((out = malloc(reply_size)));
	scene_trace(true);
	/* A refusal has a syndrome, and changes nothing. */
	if (scene_run(in, command.size, out, reply_size))
		assert(MLXK_GET(cmd_out, out, syndrome) && fingerprint() == before);
	scene_trace(false);
	assert(!memcmp(in, command.in, command.size));
	free(in);
	free(out);
}

static void run_blank(struct input *input)
{
	const struct kind *kind = &kinds[input_below(input, SIM_COUNT(kinds))];
	struct scene_command command = { .size = sim_layout_size(kind->in) };

	MLXK_SET(cmd_in, command.in, opcode, kind->opcode);
	run_edited(input, command);
}

static void give_up(struct input *input)
{
	unsigned int index = input_below(input, scene.object_count);
	struct sim_object *object = scene.objects[index];
	bool is_used = object->users && !sim_types[object->type]->outlives_handle;

	if (input_below(input, 2)) {
		sim_object_abandon(object);
	} else {
		assert(sim_object_destroy(object) == (is_used ? -EBUSY : 0));
		if (is_used)
			return;
	}
	scene.objects[index] = scene.objects[--scene.object_count];
}

static void send_from(struct sim_sq *sq, unsigned int frame)
{
	struct {
		struct mlxk_ctrl_seg ctrl;
		struct mlxk_eth_seg eth;
		struct mlxk_data_seg data;
	} wqe = { { .opmod_idx_opcode = htobe32(MLXK_OPCODE_SEND),
		    .qpn_ds = htobe32(sizeof(wqe) / MLXK_SEG_BYTES),
		    .flags = MLXK_CTRL_CQE_ALWAYS },
		  .data = { htobe32(SCENE_FRAME_BYTES), htobe32(scene.list_key),
			    htobe64(frame % 2 * SCENE_SLOT_BYTES) } };

	/* A queue pair has no Ethernet segment, and a short message may travel in a completion. */
	if (sq->wq.object.type == SIM_TYPE_qp) {
		wqe.data.byte_count = htobe32(1 + 16 * frame);
		memcpy(&wqe.eth, &wqe.data, sizeof(wqe.data));
	}
	scene_post(sq, &wqe, sizeof(wqe));
}

static void run_traffic(void)
{
	scene_receive(sim_object_find(scene.adapter, SIM_TYPE_flow_table, 0, scene.table));
	for (size_t frame = 0; frame < SCENE_FRAMES; frame++)
		assert(!sim_frames_push(&scene.adapter->injected,
					scene.regions[REGION_OPEN] + frame * SCENE_SLOT_BYTES,
					SCENE_FRAME_BYTES));
	for (unsigned int i = 0; i < 2 * scene.object_count; i++)
		if (scene.objects[i / 2]->type == SIM_TYPE_sq ||
		    scene.objects[i / 2]->type == SIM_TYPE_qp)
			send_from((struct sim_sq *)scene.objects[i / 2], i % 2);
	scene_step();
}

/* Runs the scene's commands from `*next` to before `end`. */
static void advance(unsigned int *next, unsigned int end)
{
	while (*next < end)
		scene_replay((*next)++);
}

void fuzz_run(struct input *input)
{
	unsigned int next = 0;

	scene_reset(input);
	while (input->size) {
		unsigned int what = input_below(input, 8);
		unsigned int index = input_below(input, scene.command_count);

		advance(&next, index + (what > 3));
		if (what <= 4)
			run_edited(input, scene.commands[index]);
		else if (what == 5)
			run_blank(input);
		else if (what == 6 && scene.object_count)
			give_up(input);
		else
			run_traffic();
		next = MAX(next, index + 1);
	}
	advance(&next, scene.command_count);
	run_traffic();
	scene_clear();
}
