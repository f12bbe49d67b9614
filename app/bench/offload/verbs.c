/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The requests, through rdma-core's ibv_wr_* and mlx5dv_wr_* calls at their cheapest: with no
 * locks, and a CQ that reads no optional field. Those calls are inline. The ones for set-up are
 * looked up, so that mlxk-bench starts without rdma-core.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include <infiniband/mlx5dv.h>

#include "app/bench/offload/offload.h"

#define CALL(function) ((__typeof__(&function))dlsym(library, #function))
#define DEVICE "mlx5_1"
#define PORT 1
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)
#define READS 16
/* rdma-core takes a UMR's list and BSF from the room for inline data. */
#define UMR_BYTES 128

static void *library;
static const struct offload_settings *settings;
static struct offload_buffers *buffers;
static __typeof__(_mlx5dv_mkey_check) *check_mkey;
static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_cq_ex *cq;
static struct ibv_qp_ex *qp;
static struct mlx5dv_qp_ex *direct;
static struct mlx5dv_mkey *mkeys[OFFLOAD_BURST];
static struct mlx5dv_crypto_attr crypto = {
	.crypto_standard = MLX5DV_CRYPTO_STANDARD_AES_XTS,
	.encrypt_on_tx = true,
	.data_unit_size = MLX5DV_BLOCK_SIZE_4096,
};

static bool open_device(void)
{
	struct mlx5dv_context_attr attr = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };
	struct ibv_device **list = CALL(ibv_get_device_list)(NULL);

	setenv("MLX5_SINGLE_THREADED", "1", 1);
	errno = ENODEV;
	for (size_t i = 0; list && list[i]; i++)
		if (strcmp(list[i]->name, DEVICE) == 0)
			context = CALL(mlx5dv_open_device)(list[i], &attr);
	if (list)
		CALL(ibv_free_device_list)(list);
	return context && (pd = CALL(ibv_alloc_pd)(context)) &&
	       (mr = CALL(ibv_reg_mr)(pd, buffers, sizeof(*buffers), ACCESS));
}

static bool has_signatures(void)
{
	return settings->work >= OFFLOAD_COPY_CRC;
}

static bool create_queues(void)
{
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = 2 * OFFLOAD_BURST,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED,
	};
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 2 * OFFLOAD_BURST,
			 .max_send_sge = 1,
			 .max_inline_data = UMR_BYTES },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_LOCAL_INV,
	};
	struct mlx5dv_qp_init_attr direct_attr = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
		.send_ops_flags = MLX5DV_QP_EX_WITH_MKEY_CONFIGURE,
	};
	struct ibv_qp *plain;

	if (has_signatures()) { /* A SET_PSV follows each UMR. */
		attr.cap.max_send_wr += OFFLOAD_BURST;
		attr.cap.max_send_sge = 2;
		attr.send_ops_flags |= IBV_QP_EX_WITH_RDMA_READ;
	}
	cq = CALL(mlx5dv_create_cq)(context, &cq_attr, NULL);
	attr.send_cq = attr.recv_cq = ibv_cq_ex_to_cq(cq);
	plain = cq ? CALL(mlx5dv_create_qp)(context, &attr, &direct_attr) : NULL;
	if (!plain)
		return false;
	qp = CALL(ibv_qp_to_qp_ex)(plain);
	direct = CALL(mlx5dv_qp_ex_from_ibv_qp_ex)(qp);
	return true;
}

static bool connect_to_itself(void)
{
	static const struct {
		enum ibv_qp_state state;
		int fields;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				       IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC },
	};
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.max_rd_atomic = READS,
		.max_dest_rd_atomic = READS,
		.dest_qp_num = qp->qp_base.qp_num,
		.ah_attr = { .is_global = 1, .port_num = PORT, .grh.hop_limit = 1 },
	};
	int failed = CALL(ibv_query_gid)(context, PORT, 0, &attr.ah_attr.grh.dgid);

	for (size_t i = 0; !failed && i < RTE_DIM(steps); i++) {
		attr.qp_state = steps[i].state;
		failed = CALL(ibv_modify_qp)(&qp->qp_base, &attr, IBV_QP_STATE | steps[i].fields);
	}
	return !failed;
}

static bool create_mkeys(uint32_t flag)
{
	struct mlx5dv_mkey_init_attr attr = {
		.pd = pd,
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT | flag,
		.max_entries = 1,
	};

	for (size_t i = 0; i < OFFLOAD_BURST; i++)
		if (!(mkeys[i] = CALL(mlx5dv_create_mkey)(&attr)))
			return false;
	return true;
}

static bool create_dek_and_mkeys(void)
{
	struct mlx5dv_dek_init_attr dek = {
		.key_size = MLX5DV_CRYPTO_KEY_SIZE_256,
		.key_purpose = MLX5DV_CRYPTO_KEY_PURPOSE_AES_XTS,
		.pd = pd,
		.comp_mask =
			/* With no login, the DEK is plaintext. */
		MLX5DV_DEK_INIT_ATTR_CRYPTO_LOGIN,
	};

	memcpy(dek.key, offload_xts_key, sizeof(offload_xts_key));
	return create_mkeys(MLX5DV_MKEY_INIT_ATTR_FLAGS_CRYPTO) &&
	       (crypto.dek = CALL(mlx5dv_dek_create)(context, &dek));
}

static int open_library(const struct offload_settings *chosen, struct offload_buffers *given)
{
	settings = chosen;
	buffers = given;
	library = dlopen("libmlx5.so.1", RTLD_NOW);
	if (!library || !CALL(mlx5dv_dek_create))
		return -ELIBACC;
	check_mkey = CALL(_mlx5dv_mkey_check);
	if (open_device() && create_queues() && connect_to_itself() &&
	    (settings->work != OFFLOAD_XTS || create_dek_and_mkeys()) &&
	    (!has_signatures() || create_mkeys(MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE)))
		return 0;
	return errno ? -errno : -EIO;
}

static void close_library(void)
{
	if (qp)
		CALL(ibv_destroy_qp)(&qp->qp_base);
	if (cq)
		CALL(ibv_destroy_cq)(ibv_cq_ex_to_cq(cq));
	for (size_t i = 0; i < OFFLOAD_BURST && mkeys[i]; i++)
		CALL(mlx5dv_destroy_mkey)(mkeys[i]);
	if (crypto.dek)
		CALL(mlx5dv_dek_destroy)(crypto.dek);
	if (mr)
		CALL(ibv_dereg_mr)(mr);
	if (pd)
		CALL(ibv_dealloc_pd)(pd);
	if (context)
		CALL(ibv_close_device)(context);
}

static void post_plain(uint64_t first)
{
	qp->wr_flags = IBV_SEND_SIGNALED;
	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		qp->wr_id = first + i;
		ibv_wr_rdma_write(qp, mr->rkey, (uintptr_t)buffers->to[i]);
		ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)buffers->from[i], OFFLOAD_BYTES);
	}
}

/* The mkeys need only local read access, which they have from creation. */
static void post_encrypted(uint64_t first)
{
	struct ibv_sge from = { .length = OFFLOAD_BYTES, .lkey = mr->lkey };
	struct mlx5dv_mkey_conf_attr attr = { 0 };

	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		const uint64_t tweak = htole64(first + i);

		memcpy(crypto.initial_tweak, &tweak, sizeof(tweak));
		from.addr = (uintptr_t)buffers->from[i];
		qp->wr_id = first + i;
		qp->wr_flags = IBV_SEND_INLINE;
		mlx5dv_wr_mkey_configure(direct, mkeys[i], 2, &attr);
		mlx5dv_wr_set_mkey_layout_list(direct, 1, &from);
		mlx5dv_wr_set_mkey_crypto(direct, &crypto);
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_rdma_write(qp, mr->rkey, (uintptr_t)buffers->to[i]);
		ibv_wr_set_sge(qp, mkeys[i]->lkey, 0, OFFLOAD_BYTES);
	}
}

static __rte_always_inline void configure_signature(size_t i, uint32_t bytes,
						    const struct mlx5dv_sig_block_attr *signature,
						    bool allows_reads)
{
	const struct ibv_sge from = { (uintptr_t)buffers->from[i], bytes, mr->lkey };

	qp->wr_flags = IBV_SEND_INLINE;
	mlx5dv_wr_mkey_configure(direct, mkeys[i], 2 + allows_reads,
				 &(struct mlx5dv_mkey_conf_attr){ 0 });
	if (allows_reads)
		mlx5dv_wr_set_mkey_access_flags(direct, IBV_ACCESS_REMOTE_READ);
	mlx5dv_wr_set_mkey_layout_list(direct, 1, &from);
	mlx5dv_wr_set_mkey_sig_block(direct, signature);
	qp->wr_flags = IBV_SEND_SIGNALED;
}

/* rdma-core has a CRC32C only for each block. A read can put it apart from the data. */
static void post_copies_with_crc(uint64_t first)
{
	static const struct mlx5dv_sig_crc crc = { MLX5DV_SIG_CRC_TYPE_CRC32C, UINT32_MAX };
	static const struct mlx5dv_sig_block_domain domain = { .sig_type = MLX5DV_SIG_TYPE_CRC,
							       .sig.crc = &crc,
							       .block_size =
								       MLX5DV_BLOCK_SIZE_4096 };
	static const struct mlx5dv_sig_block_attr signature = { .wire = &domain };
	static bool have_rights;

	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		const struct ibv_sge to[] = {
			{ (uintptr_t)buffers->to[i], OFFLOAD_BYTES, mr->lkey },
			{ (uintptr_t)&buffers->checksums[i], sizeof(uint32_t), mr->lkey }
		};

		qp->wr_id = first + i;
		configure_signature(i, OFFLOAD_BYTES, &signature, !have_rights);
		ibv_wr_rdma_read(qp, mkeys[i]->rkey, 0);
		ibv_wr_set_sge_list(qp, RTE_DIM(to), to);
	}
	have_rights = true;
}

static void post_dif(uint64_t first)
{
	static const struct mlx5dv_sig_t10dif dif = {
		.bg_type = MLX5DV_SIG_T10DIF_CRC,
		.app_tag = OFFLOAD_APPLICATION_TAG,
		.ref_tag = OFFLOAD_REFERENCE_TAG,
		.flags = MLX5DV_SIG_T10DIF_FLAG_REF_REMAP,
	};
	static const struct mlx5dv_sig_block_domain domain = { .sig_type = MLX5DV_SIG_TYPE_T10DIF,
							       .sig.dif = &dif,
							       .block_size =
								       MLX5DV_BLOCK_SIZE_512 };
	const uint32_t from_bytes = offload_from_bytes(settings),
		       to_bytes = offload_to_bytes(settings);
	struct mlx5dv_sig_block_attr signature = { .check_mask = UINT8_MAX };

	*(settings->work == OFFLOAD_DIF_INSERT ? &signature.wire : &signature.mem) = &domain;
	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		qp->wr_id = first + i;
		configure_signature(i, from_bytes, &signature, false);
		ibv_wr_rdma_write(qp, mr->rkey, (uintptr_t)buffers->to[i]);
		ibv_wr_set_sge(qp, mkeys[i]->lkey, 0, to_bytes);
	}
}

static int post(uint64_t first)
{
	ibv_wr_start(qp);
	if (crypto.dek)
		post_encrypted(first);
	else if (settings->work == OFFLOAD_WRITE)
		post_plain(first);
	else if (settings->work == OFFLOAD_COPY_CRC)
		post_copies_with_crc(first);
	else
		post_dif(first);
	return ibv_wr_complete(qp);
}

/* A mismatch shows only in the mkey. Returns how many of the first `count` have none. */
static unsigned int take_signatures(unsigned int count)
{
	struct mlx5dv_mkey_err error;

	for (unsigned int i = 0; settings->work == OFFLOAD_COPY_CRC && i < count; i++)
		buffers->checksums[i] = be32toh(buffers->checksums[i]);
	for (unsigned int i = 0; settings->work == OFFLOAD_DIF_STRIP && i < count; i++)
		if (check_mkey(mkeys[i], &error, sizeof(error)) || error.err_type)
			return i;
	return count;
}

static unsigned int poll_burst(uint64_t first)
{
	unsigned int good = 0;

	if (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }))
		return 0;
	while (cq->status == IBV_WC_SUCCESS && cq->wr_id == first + good &&
	       ++good < OFFLOAD_BURST && ibv_next_poll(cq) == 0)
		;
	ibv_end_poll(cq);
	return take_signatures(good);
}

const struct offload_library offload_verbs = {
	"rdma-core", open_library, post, poll_burst, close_library,
};
