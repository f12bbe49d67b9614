/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The model's WQEs. An input picks among good ones, changes their words, and writes into the
 * frames, the receive rings and the doorbell records.
 */
#include "test/stress/fuzz/scene.h"

#define MAX_WORDS (SIM_MAX_WQE_BLOCKS * MLXK_BLOCK_BYTES / sizeof(uint32_t))
#define WORDS_PER_SEGMENT (MLXK_SEG_BYTES / sizeof(uint32_t))
#define MAX_SAMPLES 48
#define MAX_EDITS 8
#define SECTOR 512

/* Slots of the open region, after the frames. */
enum {
	OPAQUE = SCENE_FRAMES,
	LIST = OPAQUE + 2,
	TARGET,
};

/* The words are in the host's order. */
static struct sample {
	enum sim_type queue;
	size_t count;
	uint32_t words[MAX_WORDS];
} samples[MAX_SAMPLES];
static unsigned int sample_count;

/* clang-format off */
#define SAMPLE(queue, opcode, imm, ...) \
	add(SIM_TYPE_##queue, (const uint32_t[]){ opcode, 0, 0, imm, __VA_ARGS__ }, \
	    sizeof((uint32_t[]){ opcode, 0, 0, imm, __VA_ARGS__ }) / sizeof(uint32_t))
#define AT(slot) 0, SCENE_ADDRESS + (slot) * SCENE_SLOT_BYTES
#define DATA(slot, bytes) bytes, scene.keys[REGION_OPEN], AT(slot)
#define FRAME(slot) DATA(slot, SCENE_FRAME_BYTES)
#define ZEROS 0, 0, 0, 0
#define ETH(parser, checksums, flags_mss, inlined) parser, (uint32_t)(checksums) << 24 | (flags_mss), 0, inlined
#define VXLAN_OFFSETS (34 / 2 << 24 | 14 / 2 << 16 | 84 / 2 << 8 | 64 / 2)
#define ALL_CHECKSUMS (MLXK_CSUM_L3 | MLXK_CSUM_INNER_L3 | MLXK_CSUM_INNER_L4)
/* A frame's first 66 bytes, with TCP over IPv4. */
#define TCP_HEADERS(checksums, mss) ETH(0, checksums, mss, 66 << 16 | 0x0200), \
	2, 0x02000000, 0x00010800, 0x45000000, 0, 0x40060000, 0x0a000001, 0x0a000002, \
	0x00010002, 0, 0, 0x80100000, ZEROS
#define REMOTE(slot) AT(slot), scene.keys[REGION_OPEN], 0
#define THROUGH(key) 0, 0, scene.key, 0
#define UMR(flags, klms, bsfs, bytes) (uint32_t)(flags) << 24, (klms) << 16 | (bsfs) * MLXK_BSF_OCTWORDS, \
	0, MLXK_UMR_SET_LENGTH | MLXK_UMR_SET_FREE | MLXK_UMR_SET_SIGERR_PARITY, ZEROS, ZEROS, \
	0, 0, 0, MLXK_MKEY_SIGERR_PARITY, 0, 0, 0, bytes, ZEROS, ZEROS
#define INLINE_UMR(bsfs, bytes) UMR(MLXK_UMR_INLINE, 4, bsfs, bytes), \
	DATA(0, 100), DATA(1, (bytes) - 100), ZEROS, ZEROS
#define BSF(size, type) (uint32_t)(MLXK_BSF_SIZE_##size << MLXK_BSF_SIZE_SHIFT | MLXK_BSF_TYPE_##type) << 24
#define XTS(size) BSF(size, CRYPTO) | MLXK_ORDER_WIRE << MLXK_CRYPTO_ORDER_SHIFT, SECTOR, \
	MLXK_SELECTOR_512 << MLXK_CRYPTO_SELECTOR_SHIFT, 0, ZEROS, scene.xts_dek, 0, 0, 0, ZEROS
#define CRC32C (MLXK_SIG_CRC32C << MLXK_SIG_FORMAT_SHIFT | scene.psv)
#define TRANSFER_CRC(size) BSF(size, SIGNATURE) | MLXK_SIG_CHECK_ALL << 16, SECTOR, 0, 0, \
	MLXK_SIG_WIRE_INIT | MLXK_SIG_WIRE_CHECK_GEN, 0, CRC32C, 0, ZEROS, ZEROS
#define BLOCK_DIF BSF(32, SIGNATURE) | MLXK_SIG_CHECK_ALL << 16 | MLXK_SELECTOR_512 << 8, SECTOR, \
	scene.psv, 0, ZEROS, 0x80000000, 0, 1 << 24, 0, ZEROS
#define MMO(engine, control1, control2, from, to) \
	SAMPLE(qp, MLXK_MMO_##engine << 24 | MLXK_OPCODE_MMO, control1, \
	       control2, scene.keys[REGION_OPEN], AT(OPAQUE), DATA(from, SECTOR), DATA(to, 2 * SECTOR))
/* clang-format on */

static void add(enum sim_type queue, const uint32_t *words, size_t count)
{
	struct sample *sample = &samples[sample_count++];

	assert(sample_count <= MAX_SAMPLES && count % WORDS_PER_SEGMENT == 0);
	*sample = (struct sample){ .queue = queue, .count = count };
	memcpy(sample->words, words, count * sizeof(*words));
	sample->words[1] = count / WORDS_PER_SEGMENT;
	sample->words[2] =
		MLXK_CTRL_CQE_ALWAYS | (queue == SIM_TYPE_qp ? MLXK_CTRL_FENCE_STRONG : 0);
}

static void add_ethernet_samples(void)
{
	for (uint32_t frame = 0; frame < SCENE_FRAMES; frame++)
		SAMPLE(sq, MLXK_OPCODE_SEND, 0, ETH(0, MLXK_CSUM_L3 | MLXK_CSUM_L4, 0, 0),
		       FRAME(frame));
	SAMPLE(sq, MLXK_OPCODE_SEND, 0,
	       ETH(VXLAN_OFFSETS, ALL_CHECKSUMS, MLXK_SWP_OUTER_UDP << 16, 0), FRAME(3));
	SAMPLE(sq, MLXK_OPCODE_SEND, 0, ETH(0, 0, 0, (uint32_t)MLXK_ETH_INSERT_VLAN << 16 | 5),
	       FRAME(0), FRAME(1));
	SAMPLE(sq, MLXK_OPCODE_SEND, 0, TCP_HEADERS(0, 0), FRAME(1));
	SAMPLE(sq, MLXK_OPCODE_TSO, 0, TCP_HEADERS(MLXK_CSUM_L3 | MLXK_CSUM_L4, 100), FRAME(1));
	SAMPLE(sq, MLXK_OPCODE_EMPW, 0, ETH(0, 0, 0, 0), FRAME(0), FRAME(0), FRAME(0),
	       MLXK_DATA_INLINE | 28, 0, 0, 0, ZEROS);
}

static void add_queue_pair_samples(void)
{
	SAMPLE(qp, MLXK_OPCODE_NOP, 0, ZEROS);
	SAMPLE(qp, MLXK_OPCODE_SEND, 0, FRAME(0), MLXK_DATA_INLINE | 12, 1, 2, 3);
	SAMPLE(qp, MLXK_OPCODE_WRITE_IMMEDIATE, 7, REMOTE(TARGET), FRAME(0), FRAME(1));
	SAMPLE(qp, MLXK_OPCODE_READ, 0, REMOTE(0), FRAME(TARGET));
	SAMPLE(qp, MLXK_OPCODE_SET_PSV, 0, scene.psv, 0, 0, 0);
	SAMPLE(qp, MLXK_OPCODE_UMR, scene.crypto_key, UMR(0, 4, 0, SECTOR), DATA(LIST, 64));
	SAMPLE(qp, MLXK_OPCODE_UMR, scene.crypto_key, UMR(MLXK_UMR_INLINE, 4, 0, SECTOR), 128,
	       MLXK_REPEAT_OP, 4, 2, DATA(0, 200 << 16 | 120), DATA(1, 8 << 16 | 8), ZEROS);
	SAMPLE(qp, MLXK_OPCODE_UMR, scene.crypto_key, INLINE_UMR(1, SECTOR), XTS(64));
	SAMPLE(qp, MLXK_OPCODE_READ, 0, THROUGH(crypto_key), DATA(TARGET, SECTOR));
	SAMPLE(qp, MLXK_OPCODE_WRITE, 0, THROUGH(crypto_key), DATA(TARGET, SECTOR));
	SAMPLE(qp, MLXK_OPCODE_UMR, scene.crypto_key, INLINE_UMR(2, SECTOR), TRANSFER_CRC(128),
	       XTS(128));
	SAMPLE(qp, MLXK_OPCODE_READ, 0, THROUGH(crypto_key), DATA(TARGET, SECTOR + 4));
	SAMPLE(qp, MLXK_OPCODE_UMR, scene.signature_key, INLINE_UMR(1, SECTOR), TRANSFER_CRC(32));
	SAMPLE(qp, MLXK_OPCODE_READ, 0, THROUGH(signature_key), DATA(TARGET, SECTOR + 4));
	SAMPLE(qp, MLXK_OPCODE_UMR, scene.signature_key, INLINE_UMR(1, SECTOR), BLOCK_DIF);
	SAMPLE(qp, MLXK_OPCODE_READ, 0, THROUGH(signature_key), DATA(TARGET, SECTOR + 8));
	SAMPLE(qp, MLXK_OPCODE_WRITE, 0, THROUGH(signature_key), DATA(TARGET, SECTOR + 8));
	MMO(DMA, 0, 0, 0, TARGET);
	MMO(CRYPTO, MLXK_GCM, scene.gcm_dek, 0, TARGET);
	MMO(COMPRESS, MLXK_DEFLATE_LOG_BLOCK_MAX << MLXK_DEFLATE_BLOCK_SHIFT, 0, 0, TARGET);
	MMO(DECOMPRESS, 0, 0, TARGET, TARGET + 1);
}

static struct sim_sq *queue_of(enum sim_type type)
{
	return (struct sim_sq *)TAILQ_FIRST(&scene.adapter->objects[type]);
}

static void set_word(uint8_t *memory, size_t index, uint32_t value)
{
	mlxk_bits_set(memory, 32 * index, 32, value);
}

static void begin(struct input *input)
{
	const uint32_t list[] = { DATA(0, SECTOR) };
	uint8_t *open = scene.regions[REGION_OPEN];

	scene_reset(input);
	for (unsigned int i = 0; i < scene.command_count; i++)
		scene_replay(i);
	scene_receive(sim_object_find(scene.adapter, SIM_TYPE_flow_table, 0, scene.table));
	for (size_t i = 0; i < SIM_COUNT(list); i++)
		set_word(open + LIST * SCENE_SLOT_BYTES, i, list[i]);
	set_word(open + OPAQUE * SCENE_SLOT_BYTES + MLXK_OPAQUE_GCM_TAG_BYTES, 0, 16);
	scene_trace(true);
}

static void post(struct input *input, struct sample sample)
{
	for (unsigned int edits = input_below(input, MAX_EDITS); edits; edits--) {
		size_t index = input_below(input, sample.count + WORDS_PER_SEGMENT) % MAX_WORDS;

		sample.words[index] = scene_number(input, sample.words[index]);
		if (index == 1)
			sample.count = MAX(sample.words[1] % 64, 1) * WORDS_PER_SEGMENT;
	}
	for (size_t i = 0; i < MAX_WORDS; i++)
		sample.words[i] = htobe32(sample.words[i]);
	if (queue_of(sample.queue))
		scene_post(queue_of(sample.queue), sample.words, sample.count * sizeof(uint32_t));
}

static void poke(struct input *input, uint8_t *memory, size_t words)
{
	size_t index = input_below(input, words);

	set_word(memory, index, scene_number(input, mlxk_bits_get(memory, 32 * index, 32)));
}

/* Whatever was posted, a step leaves nothing undone. */
static void finish(void)
{
	scene_step();
	scene_trace(false);
	assert(!queue_of(SIM_TYPE_sq) ||
	       queue_of(SIM_TYPE_sq)->wq.done == queue_of(SIM_TYPE_sq)->wq.posted);
	scene_clear();
}

/* Samples that were wrong would hide everything behind their first check. */
static void check_samples(void)
{
	struct input none = { 0 };

	begin(&none);
	for (unsigned int i = 0; i < sample_count; i++) {
		struct sim_sq *sq = queue_of(samples[i].queue);
		uint16_t before = sq->reported;

		post(&none, samples[i]);
		scene_step();
		assert(sq->reported != before && sq->wq.state == MLXK_QUEUE_READY);
	}
	assert(scene.adapter->counters.rx_frames == scene.adapter->counters.tx_frames);
	finish();
}

void fuzz_prepare(void)
{
	scene_prepare();
	add_ethernet_samples();
	add_queue_pair_samples();
	check_samples();
}

void fuzz_run(struct input *input)
{
	begin(input);
	while (input->size) {
		switch (input_below(input, 16)) {
		case 0:
			scene_step();
			break;
		case 1:
		case 2:
			poke(input,
			     scene.regions[REGION_OPEN] +
				     input_below(input, TARGET) * SCENE_SLOT_BYTES,
			     40);
			break;
		case 3:
			poke(input, scene.rings[RING_RQ + input_below(input, 3)], 16);
			break;
		case 4:
			poke(input, scene.records, 2 * SCENE_RINGS);
			break;
		default:
			post(input, samples[input_below(input, sample_count)]);
		}
	}
	finish();
}
