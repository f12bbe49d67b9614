/* SPDX-License-Identifier: BSD-3-Clause */
/* Each case breaks one rule of queue pairs, and no other. */
#include "test/model/cases/qp_rig.h"

#define MALFORMED MLXK_SYNDROME_LOCAL_QP_OPERATION

static void refuse(bool mmo, struct wqe *(*build)(void))
{
	struct object *qp = new_qp(mmo);

	CHECK(run_wqe(qp, build()) == MALFORMED);
}

static void record_stale(void)
{
	struct object *qp = new_qp(false);

	CHECK(!run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, SIGNAL)));
	CHECK(!try_step(qp, MLXK_CMD_2RST_QP));
	connect_qp(qp);
}

static void overrun(void)
{
	struct object *qp = new_qp(false);

	for (unsigned int i = 0; i <= qp->size; i++)
		CHECK(run_wqe(qp, copy_wqe(MLXK_OPCODE_WRITE, 0, SOURCE, TARGET, 1)) == -1);
}

static void rung_before_rts(void)
{
	struct object *qp = create(qp_command(create(cq_command(3, MLXK_CQE_SIZE_64)), false));

	CHECK(!try_step(qp, MLXK_CMD_RST2INIT_QP) && !try_step(qp, MLXK_CMD_INIT2RTR_QP));
	CHECK(run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, SIGNAL)) == -1);
}

static void use_after_umr(unsigned int fence)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(false, 0);

	submit(qp, umr_wqe(mkey, SOURCE, SECTOR));
	step(); /* The UMR is done, but no CQE has told the driver so: the fence is still needed. */
	CHECK(!run_wqe(qp, mkey_wqe(MLXK_OPCODE_READ, fence | SIGNAL, mkey, SECTOR)));
}

static void no_fence(void)
{
	use_after_umr(MLXK_CTRL_FENCE_NONE);
}

static void wrong_fence(void)
{
	use_after_umr(MLXK_CTRL_FENCE_READS);
}

static void umr_after_use(void)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(false, 0);

	submit(qp, umr_wqe(mkey, SOURCE, SECTOR));
	submit(qp, mkey_wqe(MLXK_OPCODE_READ, FENCED, mkey, SECTOR));
	CHECK(!run_wqe(qp, umr_wqe(mkey, SPARE, SECTOR)));
}

static void chain_without_fence(void)
{
	struct object *qp = new_qp(false);
	uint32_t psv = new_psv(), mkeys[] = { new_mkey(false, 1), new_mkey(false, 1) };

	for (int i = 0; i < 2; i++) {
		struct wqe *umr = umr_wqe(mkeys[i], SOURCE, SECTOR);

		add_crc(umr, psv, i ? MLXK_SIG_WIRE_CHECK_GEN : MLXK_SIG_WIRE_INIT);
		submit(qp, umr);
	}
	submit(qp, mkey_wqe(MLXK_OPCODE_READ, MLXK_CTRL_FENCE_SMALL, mkeys[0], SECTOR));
	CHECK(!run_wqe(
		qp, mkey_wqe(MLXK_OPCODE_READ, MLXK_CTRL_FENCE_SMALL | SIGNAL, mkeys[1], SECTOR)));
}

static struct wqe *unpadded_list(void)
{
	struct wqe *umr = add_data(umr_start(new_mkey(false, 0), SECTOR), SOURCE, SECTOR);

	umr->umr.control.klm_octwords = htobe16(1);
	return umr;
}

static struct wqe *empty_entry(void)
{
	return end_list(add_data(add_data(umr_start(new_mkey(false, 0), SECTOR), SOURCE, 0), SOURCE,
				 SECTOR));
}

static struct wqe *unaligned_list(void)
{
	struct wqe *umr =
		add_data(umr_start(new_mkey(false, 0), SECTOR), SPARE + MLXK_BLOCK_BYTES, 0);

	umr->umr.control.flags = 0;
	umr->umr.control.klm_octwords = htobe16(4);
	return umr;
}

static struct wqe *unknown_mask(void)
{
	struct wqe *umr = umr_wqe(new_mkey(false, 0), SOURCE, SECTOR);

	umr->umr.control.mkey_mask |= htobe64(1u << 30);
	return umr;
}

static struct wqe *uncounted_bsf(void)
{
	struct wqe *umr = umr_wqe(new_mkey(true, 1), SOURCE, SECTOR);

	append(umr, MLXK_BSF_BYTES);
	return umr;
}

static struct wqe *reserved_selector(void)
{
	struct wqe *umr = umr_wqe(new_mkey(true, 1), SOURCE, SECTOR);

	add_crypto(umr, new_dek(), MLXK_ORDER_WIRE, 0);
	return umr;
}

static struct wqe *crypto_on_signature_mkey(void)
{
	struct wqe *umr = umr_wqe(new_mkey(false, 1), SOURCE, SECTOR);

	add_crypto(umr, new_dek(), MLXK_ORDER_WIRE, MLXK_SELECTOR_512);
	return umr;
}

static struct wqe *flags_of_both_domains(void)
{
	struct wqe *umr = umr_wqe(new_mkey(false, 1), SOURCE, SECTOR);

	add_crc(umr, new_psv(), WIRE_CRC | MLXK_SIG_MEMORY_INIT);
	return umr;
}

static struct wqe *checksum_of_plaintext(void)
{
	struct wqe *umr = umr_wqe(new_mkey(true, 2), SOURCE, SECTOR);

	add_crc(umr, new_psv(), WIRE_CRC);
	add_crypto(umr, new_dek(), MLXK_ORDER_MEMORY_WITH_SIGNATURE, MLXK_SELECTOR_512);
	return umr;
}

static struct wqe *empty_write(void)
{
	return copy_wqe(MLXK_OPCODE_WRITE, 0, SOURCE, TARGET, 0);
}

static struct wqe *long_read(void)
{
	struct wqe *wqe = copy_wqe(MLXK_OPCODE_READ, 0, SOURCE, TARGET, 1);

	for (int i = 0; i < MLXK_READ_MAX_DATA_SEGS; i++)
		add_data(wqe, TARGET, 1);
	return wqe;
}

static struct wqe *reserved_fence(void)
{
	return new_wqe(MLXK_OPCODE_NOP, MLXK_CTRL_FENCE_MASK);
}

static struct wqe *plain_umr(void)
{
	return umr_wqe(new_mkey(false, 0), SOURCE, SECTOR);
}

static struct wqe *plain_dma(void)
{
	return dma_wqe(0, SOURCE, TARGET, SECTOR);
}

static struct wqe *unaligned_opaque(void)
{
	struct wqe *wqe = plain_dma();

	wqe->mmo.opaque_addr = htobe64(address_of(PAGE + MLXK_SEG_BYTES));
	return wqe;
}

#define REFUSED(build, mmo)              \
	static void refuse_##build(void) \
	{                                \
		refuse(mmo, build);      \
	}
REFUSED(unpadded_list, false)
REFUSED(empty_entry, false)
REFUSED(unaligned_list, false)
REFUSED(unknown_mask, false)
REFUSED(uncounted_bsf, false)
REFUSED(reserved_selector, false)
REFUSED(crypto_on_signature_mkey, false)
REFUSED(flags_of_both_domains, false)
REFUSED(checksum_of_plaintext, false)
REFUSED(empty_write, false)
REFUSED(long_read, false)
REFUSED(reserved_fence, false)
REFUSED(plain_umr, true)
REFUSED(plain_dma, false)
REFUSED(unaligned_opaque, true)

static void two_units(void)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(true, 1);
	struct wqe *umr = umr_wqe(mkey, SOURCE, 2 * SECTOR);

	add_crypto(umr, new_dek(), MLXK_ORDER_WIRE, MLXK_SELECTOR_512);
	submit(qp, umr);
	CHECK(!run_wqe(qp, mkey_wqe(MLXK_OPCODE_READ, FENCED, mkey, SECTOR)));
	CHECK(run_wqe(qp, mkey_wqe(MLXK_OPCODE_READ, FENCED, mkey, 2 * SECTOR)) ==
	      MLXK_SYNDROME_REMOTE_OPERATION);
}

static void crc_before_data(void)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(false, 1);
	struct wqe *umr = umr_wqe(mkey, SOURCE, SECTOR);

	add_crc(umr, new_psv(), WIRE_CRC);
	submit(qp, umr);
	CHECK(run_wqe(qp, add_data(remote_wqe(MLXK_OPCODE_READ, FENCED, mkey, SECTOR), TARGET,
				   CRC_BYTES)) == MLXK_SYNDROME_REMOTE_OPERATION);
}

/* Writes random bytes as data and CRC, and returns the number of completions. */
static unsigned int write_bad_crc(struct object *qp, uint32_t mkey, uint32_t psv)
{
	struct wqe *umr = umr_wqe(mkey, TARGET, SECTOR);
	unsigned int count = 0;

	add_crc(umr, psv, WIRE_CRC);
	submit(qp, umr);
	submit(qp, mkey_wqe(MLXK_OPCODE_WRITE, FENCED, mkey, SECTOR + CRC_BYTES));
	step();
	while (poll_cq(qp->cq))
		count++;
	return count;
}

static void psv_in_error(void)
{
	struct object *qp = new_qp(false);
	uint32_t psv = new_psv();

	CHECK(write_bad_crc(qp, new_mkey(false, 1), psv) == 2);
	write_bad_crc(qp, new_mkey(false, 1), psv);
}

static void stale_parity(void)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(false, 1);

	CHECK(write_bad_crc(qp, mkey, new_psv()) == 2);
	CHECK(write_bad_crc(qp, mkey, new_psv()) == 1);
}

const struct test_case qp_rule_cases[] = {
	{ "rule/qp-record-stale", record_stale },
	{ "rule/ring-overrun/qp", overrun },
	{ "rule/doorbell-queue/before-rts", rung_before_rts },
	{ "rule/missing-fence/none", no_fence },
	{ "rule/missing-fence/reads-only", wrong_fence },
	{ "rule/missing-fence/umr-after-use", umr_after_use },
	{ "rule/missing-fence/chain", chain_without_fence },
	{ "rule/umr-list/unpadded", refuse_unpadded_list },
	{ "rule/umr-list/empty-entry", refuse_empty_entry },
	{ "rule/umr-list/unaligned", refuse_unaligned_list },
	{ "rule/wqe-reserved/umr-mask", refuse_unknown_mask },
	{ "rule/wqe-reserved/fence", refuse_reserved_fence },
	{ "rule/wqe-size/umr", refuse_uncounted_bsf },
	{ "rule/wqe-size/read", refuse_long_read },
	{ "rule/empty-segment/write", refuse_empty_write },
	{ "rule/bsf-format/selector", refuse_reserved_selector },
	{ "rule/bsf-format/no-crypto-en", refuse_crypto_on_signature_mkey },
	{ "rule/bsf-format/domains", refuse_flags_of_both_domains },
	{ "rule/bsf-format/plaintext-checksum", refuse_checksum_of_plaintext },
	{ "rule/wqe-capability/one-unit", two_units },
	{ "rule/wqe-capability/umr-on-mmo", refuse_plain_umr },
	{ "rule/wqe-capability/mmo", refuse_plain_dma },
	{ "rule/mmo-opaque", refuse_unaligned_opaque },
	{ "rule/signature-order", crc_before_data },
	{ "rule/psv-in-error", psv_in_error },
	{ "rule/sigerr-parity", stale_parity },
	{ 0 },
};
