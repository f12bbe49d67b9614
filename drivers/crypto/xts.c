/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * AES-XTS: its capabilities, sessions, queues and bursts. An operation is two WQEs: a UMR that maps
 * the destination with an encrypting mkey, and a WRITE of the source to that mkey.
 *
 * post_one() takes any operation. write_pairs() writes the same WQEs at a fraction of the cost, for
 * as long as each buffer is one piece in the MR that was used last.
 */

#include "common/log.h"
#include "common/offload/engines.h"
#include "common/offload/sgl.h"
#include "drivers/common/chain.h"
#include "drivers/crypto/crypto.h"

#define WQES_PER_OP 2
#define UNIT_1M (1u << 20)
#define KEY_128_BYTES 32
#define KEY_256_BYTES 64
/* A wrapped DEK holds its tag. */
#define WRAPPED_EXTRA (MLXK_DEK_TAG_BYTES + MLXK_WRAP_BYTES)

/* Only the WRITE says what became of an operation. */
#define UMR_FLAGS MLXK_CTRL_CQE_ON_FIRST_ERROR

/* The WQEs of an operation with one piece each way. */
struct pair {
	struct mlxk_ctrl_seg umr_ctrl;
	struct mlxk_umr_ctrl_seg umr;
	struct mlxk_mkey_seg context;
	struct mlxk_data_seg destination;
	struct mlxk_data_seg padding[MLXK_SEGS_PER_BLOCK - 1];
	struct mlxk_crypto_bsf bsf;
	struct mlxk_ctrl_seg write_ctrl;
	struct mlxk_remote_seg remote;
	struct mlxk_data_seg source;
} __rte_aligned(MLXK_BLOCK_BYTES);

#define PAIR_BLOCKS ((uint32_t)(sizeof(struct pair) / MLXK_BLOCK_BYTES))
#define UMR_BLOCKS ((uint32_t)(offsetof(struct pair, write_ctrl) / MLXK_BLOCK_BYTES))
#define WRITE_SEGS 3

struct xts_queue {
	struct mlxk_op_queue base;
	mlxk_seg_value umr_ctrl; /* A pair's control segments, but for their indexes and mkey. */
	mlxk_seg_value write_ctrl;
	uint8_t write_flags; /* The WRITE waits for the UMR. */
	bool reverses_tweak;
	/*
	 * The mkeys are used in turn. The queue pair holds as many operations as there are mkeys,
	 * so an mkey's last use has completed before its next UMR is posted.
	 */
	uint32_t mkey_mask;
	rte_be32_t mkey_values[2 * MLXK_CRYPTO_IN_FLIGHT]; /* Twice over, so that no run wraps. */
	struct mlxk_mkey mkeys[MLXK_CRYPTO_IN_FLIGHT];
};

static int describe(struct mlxk_crypto_device *device)
{
	const struct mlxk_offload_state *state = &device->dev->offload;
	struct rte_cryptodev_symmetric_capability *sym = &device->capabilities[0].sym;
	int err = mlxk_offload_find_xts(device->dev);
	uint16_t extra = state->caps.wrapped_import_xts ? WRAPPED_EXTRA : 0;

	if (err)
		return err;
	if (device->max_segments > state->caps.max_sges)
		return MLXK_FAIL(-EINVAL, device->dev->name,
				 "bad device argument max_segs_num=%u; this adapter takes up to %u",
				 device->max_segments, state->caps.max_sges);
	device->capabilities[0].op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	sym->xform_type = RTE_CRYPTO_SYM_XFORM_CIPHER;
	sym->cipher.algo = RTE_CRYPTO_CIPHER_AES_XTS;
	sym->cipher.block_size = MLXK_AES_BYTES;
	sym->cipher.key_size =
		(struct rte_crypto_param_range){ KEY_128_BYTES + extra, KEY_256_BYTES + extra,
						 KEY_256_BYTES - KEY_128_BYTES };
	sym->cipher.iv_size = (struct rte_crypto_param_range){ MLXK_AES_BYTES, MLXK_AES_BYTES, 0 };
	sym->cipher.dataunit_set = RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_512_BYTES |
				   RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_4096_BYTES;
	device->max_bytes = state->many_blocks ? MLXK_MAX_LENGTH : 4096;
	if (state->many_blocks) {
		sym->cipher.dataunit_set |= RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_1_MEGABYTES;
		device->features |= RTE_CRYPTODEV_FF_CIPHER_MULTIPLE_DATA_UNITS;
	}
	if (state->caps.wrapped_import_xts)
		device->features |= RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY;
	return 0;
}

static int check_xform(const struct mlxk_crypto_device *device,
		       const struct rte_crypto_sym_xform *xform)
{
	const struct rte_crypto_param_range *sizes = &device->capabilities[0].sym.cipher.key_size;
	const struct rte_crypto_cipher_xform *cipher = &xform->cipher;
	const char *subject = device->dev->name;
	uint32_t unit = cipher->dataunit_len;

	if (xform->type != RTE_CRYPTO_SYM_XFORM_CIPHER || cipher->algo != RTE_CRYPTO_CIPHER_AES_XTS)
		return MLXK_FAIL(-ENOTSUP, subject,
				 "this device does only AES-XTS; algo=1 makes it one for AES-GCM");
	if (!cipher->key.data || (unsigned int)cipher->op > RTE_CRYPTO_CIPHER_OP_DECRYPT)
		return MLXK_FAIL(-EINVAL, subject, "the transform has no key, or no direction");
	if (cipher->key.length != sizes->min && cipher->key.length != sizes->max)
		return MLXK_FAIL(-ENOTSUP, subject, "a %s AES-XTS key has %u or %u bytes, not %u",
				 sizes->min == KEY_128_BYTES ? "plain" : "wrapped", sizes->min,
				 sizes->max, cipher->key.length);
	if (cipher->iv.length != MLXK_AES_BYTES)
		return MLXK_FAIL(-ENOTSUP, subject, "the IV of AES-XTS has 16 bytes, not %u",
				 cipher->iv.length);
	if ((unit && unit != 512 && unit != 4096 && unit != UNIT_1M) || unit > device->max_bytes)
		return MLXK_FAIL(-ENOTSUP, subject, "this adapter has no data unit of %u bytes",
				 unit);
	return 0;
}

/* Of the smallest data unit that holds the bytes. */
static __rte_always_inline rte_be32_t selector_for(uint32_t bytes)
{
	enum mlxk_block_selector selector = bytes <= 512  ? MLXK_SELECTOR_512 :
					    bytes <= 4096 ? MLXK_SELECTOR_4096 :
							    MLXK_SELECTOR_1M;

	return rte_cpu_to_be_32(selector << MLXK_CRYPTO_SELECTOR_SHIFT);
}

static void set_unit(const struct mlxk_crypto_device *device, uint32_t unit,
		     struct mlxk_crypto_session *session)
{
	if (unit) {
		/* An adapter that does not step the tweak takes one unit at a time. */
		session->xts.max_bytes =
			device->dev->offload.many_blocks ? device->max_bytes : unit;
		session->xts.odd_bits = unit - 1;
		session->xts.bsf.selector = selector_for(unit);
	} else {
		/* Unless it fills a data unit, an operation goes as the short last piece of one. */
		session->xts.max_bytes = RTE_MIN(device->max_bytes, UNIT_1M);
		session->xts.odd_bits = MLXK_AES_BYTES - 1;
		session->xts.bsf.selector = 0;
	}
}

static int session_configure(struct mlxk_crypto_device *device,
			     const struct rte_crypto_sym_xform *xform,
			     struct mlxk_crypto_session *session)
{
	const struct rte_crypto_cipher_xform *cipher = &xform->cipher;
	struct mlxk_devx_dek_attr dek = { cipher->key.data, cipher->key.length, .wrapped = true };
	uint8_t tagged[KEY_256_BYTES + MLXK_DEK_TAG_BYTES];
	struct mlxk_xts xts = { 0 };
	int err = check_xform(device, xform);

	if (err)
		return err;
	if (!device->dev->offload.caps.wrapped_import_xts) {
		mlxk_secret_copy(tagged, dek.bytes, dek.length);
		memcpy(tagged + dek.length, &device->keytag, MLXK_DEK_TAG_BYTES);
		dek = (struct mlxk_devx_dek_attr){ tagged,
						   .length = dek.length + MLXK_DEK_TAG_BYTES };
	}
	err = mlxk_crypto_dek_load(device, &dek, session);
	explicit_bzero(tagged, sizeof(tagged));
	if (err)
		return err;
	/* The mkey maps the destination, so that is the BSF's memory side. */
	xts.order = cipher->op == RTE_CRYPTO_CIPHER_OP_ENCRYPT ? MLXK_XTS_MEMORY : MLXK_XTS_WIRE;
	xts.dek.id = session->dek_id;
	memcpy(xts.tag, &device->keytag, sizeof(xts.tag));
	mlxk_xts_bsf_set(&session->xts.bsf, &xts, 0);
	set_unit(device, cipher->dataunit_len, session);
	session->iv_offset = cipher->iv.offset;
	return 0;
}

static mlxk_seg_value ctrl_of(const struct mlxk_qp *qp, uint8_t opcode, uint32_t segs,
			      uint8_t flags)
{
	return (mlxk_seg_value){ rte_cpu_to_be_32(opcode), qp->qpn_ds | rte_cpu_to_be_32(segs),
				 rte_cpu_to_be_32(flags) };
}

static int queue_open(void *queue, uint32_t operations)
{
	struct xts_queue *xts = queue;
	const struct mlxk_crypto_device *device = mlxk_crypto_device_of(queue);
	uint32_t mkeys = RTE_MIN(operations, MLXK_CRYPTO_IN_FLIGHT);
	const struct mlxk_ring_attr attr = { .operations = operations,
					     .requests = WQES_PER_OP * mkeys,
					     .max_sges = device->max_segments };
	int err = mlxk_op_queue_create(device->base.adapter, attr, queue);

	if (err)
		return err;
	xts->reverses_tweak = device->dev->offload.tweak_mode == MLXK_TWEAK_BIG_ENDIAN;
	xts->write_flags = device->dev->offload.umr_fence | MLXK_CTRL_CQE_ON_ERROR;
	xts->umr_ctrl = ctrl_of(xts->base.ring.qp, MLXK_OPCODE_UMR,
				UMR_BLOCKS * MLXK_SEGS_PER_BLOCK, UMR_FLAGS);
	xts->write_ctrl =
		ctrl_of(xts->base.ring.qp, MLXK_OPCODE_WRITE, WRITE_SEGS, xts->write_flags);
	xts->mkey_mask = mkeys - 1;
	for (uint32_t i = 0; !err && i < mkeys; i++) {
		err = mlxk_offload_mkey_create(device->dev, MLXK_KIND_CRYPTO, &xts->mkeys[i]);
		xts->mkey_values[i] = rte_cpu_to_be_32(xts->mkeys[i].devx.value);
		xts->mkey_values[mkeys + i] = xts->mkey_values[i];
	}
	return err;
}

static int queue_close(void *queue)
{
	struct xts_queue *xts = queue;
	int err = 0;

	for (uint32_t i = 0; !err && i <= xts->mkey_mask; i++)
		err = mlxk_devx_destroy(&xts->mkeys[i].devx.object);
	return err;
}

/* What a pair takes from an operation's session and length. Neighbours mostly share both. */
struct shape {
	const void *session;
	size_t bytes;
	uintptr_t iv_offset;
	mlxk_seg_value length; /* The mkey context's start and length. */
	mlxk_seg_value source; /* But for its address. */
	mlxk_seg_value format; /* The BSF's segments before and after the tweak. */
	mlxk_seg_value dek;
};

static __rte_always_inline bool length_is_valid(const struct mlxk_crypto_session *session,
						uint32_t bytes)
{
	return bytes - 1 < session->xts.max_bytes && !(bytes & session->xts.odd_bits);
}

static __rte_always_inline void set_tweak(struct mlxk_crypto_bsf *bsf, const void *iv,
					  bool reversed)
{
	uint64_t halves[2], turned[2];

	memcpy(bsf->tweak, iv, sizeof(bsf->tweak));
	if (!reversed)
		return;
	memcpy(halves, iv, sizeof(halves));
	turned[0] = rte_bswap64(halves[1]);
	turned[1] = rte_bswap64(halves[0]);
	memcpy(bsf->tweak, turned, sizeof(bsf->tweak));
}

static __rte_always_inline uint32_t next_mkey(const struct xts_queue *xts)
{
	return xts->base.ring.qp->posted / WQES_PER_OP & xts->mkey_mask;
}

/* Posts both WQEs, or neither. */
static __rte_noinline int post_one(void *queue, uint32_t index)
{
	struct xts_queue *xts = queue;
	struct mlxk_op_queue *base = &xts->base;
	const struct rte_crypto_op *op = base->ops[index];
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(base, op);
	struct mlxk_sge from[MLXK_WQE_MAX_SEGS], to[MLXK_WQE_MAX_SEGS];
	uint32_t mkey = next_mkey(xts), offset, bytes;
	struct mlxk_qp *qp = base->ring.qp;
	struct mlxk_crypto_bsf *bsf;
	int n_from, n_to;

	if (!session)
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	offset = op->sym->cipher.data.offset;
	bytes = op->sym->cipher.data.length;
	if (!length_is_valid(session, bytes))
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	n_to = n_from =
		mlxk_chain_list(&base->src_mrs, op->sym->m_src, offset, bytes, from, qp->max_sges);
	if (n_from >= 0)
		n_to = mlxk_chain_list(&base->dst_mrs, mlxk_crypto_destination(op->sym), offset,
				       bytes, to, qp->max_sges);
	if (n_to < 0)
		return n_to == -ERANGE || n_to == -E2BIG ? RTE_CRYPTO_OP_STATUS_INVALID_ARGS :
							   RTE_CRYPTO_OP_STATUS_ERROR;
	/* Two mbufs may share their bytes, as clones or through an external buffer. */
	if (mlxk_offload_check_overlap((struct mlxk_sgl){ to, n_to },
				       (struct mlxk_sgl){ from, n_from }))
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;

	mlxk_data_segs_set(mlxk_umr_list(qp), to, n_to);
	bsf = mlxk_umr_close_list(qp, n_to, bytes, true);
	*bsf = session->xts.bsf;
	bsf->raw_data_size = rte_cpu_to_be_32(bytes);
	if (!bsf->selector)
		bsf->selector = selector_for(bytes);
	set_tweak(bsf, RTE_PTR_ADD(op, session->iv_offset), xts->reverses_tweak);
	mlxk_umr_post(qp, &xts->mkeys[mkey], n_to, true, UMR_FLAGS, base->ring.posted);
	mlxk_data_segs_set(mlxk_transfer_list(qp), from, n_from);
	mlxk_transfer_post(qp, MLXK_OPCODE_WRITE, n_from, 0, xts->mkey_values[mkey],
			   xts->write_flags, base->ring.posted);
	return MLXK_POSTED;
}

static __rte_always_inline bool reshape(const struct xts_queue *xts, const struct rte_crypto_op *op,
					struct shape *shape)
{
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(&xts->base, op);
	uint32_t bytes = op->sym->cipher.data.length;
	rte_be32_t count = rte_cpu_to_be_32(bytes);

	if (unlikely(!session || !length_is_valid(session, bytes)))
		return false;
	shape->session = op->sym->session;
	shape->bytes = bytes;
	shape->iv_offset = session->iv_offset;
	shape->length = (mlxk_seg_value){ 0, 0, 0, count };
	shape->source = (mlxk_seg_value){ count, xts->base.src_mrs.range.lkey };
	memcpy(&shape->format, &session->xts.bsf, sizeof(shape->format));
	shape->format[1] = count;
	if (unlikely(!session->xts.bsf.selector))
		shape->format[2] = selector_for(bytes);
	memcpy(&shape->dek, RTE_PTR_ADD(&session->xts.bsf, offsetof(struct mlxk_crypto_bsf, dek)),
	       sizeof(shape->dek));
	return true;
}

static __rte_always_inline bool has_shape(const struct rte_crypto_op *op, const struct shape *shape)
{
	return op->sess_type == RTE_CRYPTO_OP_WITH_SESSION && op->sym->session == shape->session &&
	       op->sym->cipher.data.length == (uint32_t)shape->bytes;
}

/* False unless the bytes are one piece, within the range. */
static __rte_always_inline bool locate(const struct rte_mbuf *mbuf, uint32_t offset, size_t bytes,
				       const struct mlxk_mr_range *range, uintptr_t *address)
{
	if (unlikely(!mbuf || !mlxk_chain_in_first(mbuf, offset, bytes)))
		return false;
	*address = rte_pktmbuf_mtod_offset(mbuf, uintptr_t, offset);
	return likely(mlxk_mr_range_holds(range, *address, bytes));
}

static __rte_always_inline bool set_buffers(const struct xts_queue *xts,
					    const struct rte_crypto_sym_op *sym,
					    const struct shape *shape, struct pair *pair)
{
	uint32_t offset = sym->cipher.data.offset;
	uintptr_t address;

	if (unlikely(!locate(sym->m_src, offset, shape->bytes, &xts->base.src_mrs.range, &address)))
		return false;
	*(mlxk_seg_value *)&pair->source = *(mlxk_seg_value *)&pair->destination = shape->source;
	pair->source.addr = pair->destination.addr = rte_cpu_to_be_64(address);
	if (sym->m_dst) {
		uintptr_t source = address;

		if (unlikely(!locate(sym->m_dst, offset, shape->bytes, &xts->base.dst_mrs.range,
				     &address)))
			return false;
		/* The first test is cheaper, since locate() has worked out the end. */
		if (unlikely((address + shape->bytes - source) / 2 < shape->bytes) &&
		    mlxk_overlaps_in_part(address, source, shape->bytes))
			return false;
		pair->destination.lkey = xts->base.dst_mrs.range.lkey;
		pair->destination.addr = rte_cpu_to_be_64(address);
	}
	return true;
}

static __rte_always_inline void set_umr(const struct shape *shape, struct pair *pair)
{
	const struct mlxk_umr_ctrl_seg umr = {
		.flags = MLXK_UMR_INLINE,
		.klm_octwords = RTE_BE16(MLXK_SEGS_PER_BLOCK),
		.bsf_octwords = RTE_BE16(MLXK_BSF_OCTWORDS),
		.mkey_mask = RTE_BE64(MLXK_UMR_SET_LENGTH | MLXK_UMR_SET_FREE),
	};
	mlxk_seg_value *control = (mlxk_seg_value *)&pair->umr,
		       *context = (mlxk_seg_value *)&pair->context;
	mlxk_seg_value *padding = (mlxk_seg_value *)pair->padding,
		       *bsf = (mlxk_seg_value *)&pair->bsf;
	const mlxk_seg_value zero = { 0 };

	memcpy(control, &umr, sizeof(*control));
	control[1] = control[2] = zero;
	context[0] = context[2] = context[3] = zero;
	context[1] = shape->length;
	padding[0] = padding[1] = padding[2] = zero;
	bsf[0] = shape->format;
	bsf[2] = shape->dek;
	bsf[3] = *(mlxk_seg_value *)&pair->remote = zero;
}

/* What counts up from one pair to the next. */
struct place {
	const rte_be32_t *mkey;
	struct mlxk_qp_slot *slots;
	mlxk_slot_value slot;
	uint32_t head;
};

static __rte_always_inline struct place first_place(struct xts_queue *xts)
{
	const struct mlxk_ring *ring = &xts->base.ring;
	struct mlxk_qp *qp = ring->qp;

	return (struct place){ xts->mkey_values + next_mkey(xts), &qp->slots[qp->head & qp->mask],
			       mlxk_slot_of(ring->posted, qp->posted + WQES_PER_OP), qp->head };
}

static __rte_always_inline void set_place(struct place *place, struct pair *pair)
{
	const rte_be16_t umr = rte_cpu_to_be_16(place->head);
	const rte_be16_t write = rte_cpu_to_be_16(place->head + UMR_BLOCKS);

	memcpy(RTE_PTR_ADD(&pair->umr_ctrl, 1), &umr, sizeof(umr));
	memcpy(RTE_PTR_ADD(&pair->write_ctrl, 1), &write, sizeof(write));
	pair->umr_ctrl.imm = pair->remote.rkey = *place->mkey++;
	/* Both share a count, so that a failed UMR's CQE completes the WRITE too. */
	*(mlxk_slot_value *)&place->slots[0] = place->slot;
	*(mlxk_slot_value *)&place->slots[UMR_BLOCKS] = place->slot;
	place->slot += mlxk_slot_of(1, WQES_PER_OP);
	place->slots += PAIR_BLOCKS;
	place->head += PAIR_BLOCKS;
}

static __rte_always_inline size_t write_pairs(void *queue, size_t index, void *const *ops,
					      size_t limit)
{
	struct xts_queue *xts = queue;
	struct pair *pair = mlxk_wqe_begin(xts->base.ring.qp);
	struct rte_crypto_op *op = ops[0];
	mlxk_seg_value umr_ctrl, write_ctrl;
	struct shape shape;
	struct place place;
	size_t count = 0;
	void **kept;

	if (unlikely(!reshape(xts, op, &shape)) ||
	    unlikely(!set_buffers(xts, op->sym, &shape, pair)))
		return 0;
	kept = xts->base.ops + index;
	place = first_place(xts);
	umr_ctrl = xts->umr_ctrl;
	write_ctrl = xts->write_ctrl;
	do {
		kept[count] = op;
		set_umr(&shape, pair);
		set_tweak(&pair->bsf, RTE_PTR_ADD(op, shape.iv_offset), xts->reverses_tweak);
		*(mlxk_seg_value *)&pair->umr_ctrl = umr_ctrl;
		*(mlxk_seg_value *)&pair->write_ctrl = write_ctrl;
		set_place(&place, pair++);
		if (++count == limit)
			break;
		op = ops[count];
	} while ((likely(has_shape(op, &shape)) || reshape(xts, op, &shape)) &&
		 likely(set_buffers(xts, op->sym, &shape, pair)));
	return count;
}

static const struct mlxk_run_class pairs = { WQES_PER_OP, PAIR_BLOCKS, PAIR_BLOCKS - UMR_BLOCKS,
					     write_pairs };

static uint32_t post_run(void *queue, uint32_t most)
{
	return mlxk_run_post(queue, pairs, most);
}

static void post_backlog(void *queue)
{
	mlxk_op_queue_post(queue, WQES_PER_OP, post_run, post_one);
}

static bool finish(void *queue, uint32_t index, struct mlxk_outcome outcome)
{
	struct rte_crypto_op *op = ((struct mlxk_op_queue *)queue)->ops[index];

	op->status = mlxk_crypto_status(outcome);
	return outcome.state == MLXK_OP_DONE;
}

static __rte_always_inline size_t finish_run(void *queue, size_t index, void **ops, size_t count)
{
	void *const *kept = ((struct mlxk_op_queue *)queue)->ops + index;
	size_t i = 0;

	do
		((struct rte_crypto_op *)(ops[i] = kept[i]))->status = RTE_CRYPTO_OP_STATUS_SUCCESS;
	while (++i != count);
	return count;
}

static __rte_noinline uint16_t enqueue_many(void *queue, void **ops, uint16_t offered)
{
	return mlxk_enqueue(queue, pairs, ops, offered);
}

static uint16_t enqueue(void *queue, struct rte_crypto_op **ops, uint16_t offered)
{
	/* Storage engines often submit one request at a time: spare it the loop's set-up. */
	if (offered == 1)
		return mlxk_enqueue(queue, pairs, (void **)ops, 1);
	return enqueue_many(queue, (void **)ops, offered);
}

static uint16_t dequeue(void *queue, struct rte_crypto_op **ops, uint16_t room)
{
	return mlxk_dequeue(queue, finish_run, (void **)ops, room);
}

const struct mlxk_crypto_algorithm mlxk_crypto_xts = {
	.describe = describe,
	.session_configure = session_configure,
	.queues = { .name = "crypto",
		    .queue_bytes = sizeof(struct xts_queue),
		    .open = queue_open,
		    .close = queue_close,
		    .post = post_backlog,
		    .finish = finish,
		    .finish_run = finish_run },
	.enqueue = enqueue,
	.dequeue = dequeue,
};
