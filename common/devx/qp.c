/* SPDX-License-Identifier: BSD-3-Clause */
/* Moves a queue pair through its states. */

#include "common/devx/qp.h"

#include <errno.h>

#include "common/prm/offload.h"

/* Each mlx5 verbs device has its own PCI function, whose port is the first. */
#define PORT 1
#define LOG_MAX_MESSAGE 30
#define MTU_1024 3
#define MTU_4096 5
/* 4.096 us << 14, or 67 ms. */
#define ACK_TIMEOUT 14
#define RETRIES 7
#define RNR_DELAY_640_US 12

/* Every transition names its QP in the same place. */
static int modify(const struct mlxk_devx_qp *qp, void *in, size_t in_bytes)
{
	MLXK_SET(rst2init_qp_in, in, qpn, qp->number);
	return mlxk_devx_modify_verbs_qp(qp->dev, qp->verbs, in, in_bytes);
}

static int to_init(const struct mlxk_devx_qp *qp)
{
	MLXK_COMMAND_IN(in, rst2init_qp, RST2INIT_QP);
	void *context = MLXK_ADDR(rst2init_qp_in, in, qpc);

	MLXK_SET(qpc, context, pm_state, MLXK_QP_MIGRATED);
	MLXK_SET(qpc, context, rre, 1);
	MLXK_SET(qpc, context, rwe, 1);
	MLXK_SET(ads, MLXK_ADDR(qpc, context, primary_address_path), vhca_port_num, PORT);
	return modify(qp, in, sizeof(in));
}

static int enable_engines(const struct mlxk_devx_qp *qp)
{
	uint8_t in[MLXK_SIZE(init2init_qp_in) + MLXK_SIZE(qpc_extension)] = { 0 };

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_INIT2INIT_QP);
	mlxk_bits_set(in, MLXK_INIT2INIT_BIT_EXTENDED, 1, 1);
	mlxk_bits_set(in, MLXK_INIT2INIT_BIT_SET_MMO, 1, 1);
	MLXK_SET(qpc_extension, in + MLXK_SIZE(init2init_qp_in), mmo, 1);
	return modify(qp, in, sizeof(in));
}

static void describe_loop(const struct mlxk_devx_qp *qp, void *in)
{
	void *context = MLXK_ADDR(init2rtr_qp_in, in, qpc);
	void *path = MLXK_ADDR(qpc, context, primary_address_path);

	/* On InfiniBand the subnet sets the largest MTU. */
	MLXK_SET(qpc, context, mtu, qp->dev->caps.eth.supported ? MTU_4096 : MTU_1024);
	MLXK_SET(qpc, context, log_msg_max, LOG_MAX_MESSAGE);
	MLXK_SET(qpc, context, remote_qpn, qp->number);
	MLXK_SET(qpc, context, log_rra_max, qp->log_reads);
	MLXK_SET(qpc, context, min_rnr_nak, RNR_DELAY_640_US);
	MLXK_SET(ads, path, fl, 1);
	MLXK_SET(ads, path, vhca_port_num, PORT);
}

static int to_receiving(const struct mlxk_devx_qp *qp)
{
	MLXK_COMMAND_IN(in, init2rtr_qp, INIT2RTR_QP);

	describe_loop(qp, in);
	return modify(qp, in, sizeof(in));
}

int mlxk_devx_qp_try_loopback(const struct mlxk_devx_qp *qp, bool *works)
{
	MLXK_COMMAND_IN(in, init2rtr_qp, INIT2RTR_QP);
	uint8_t out[MLXK_SIZE(init2rtr_qp_out)] = { 0 };
	int err = to_init(qp);

	if (err)
		return err;
	describe_loop(qp, in);
	MLXK_SET(init2rtr_qp_in, in, qpn, qp->number);
	err = qp->dev->glue->mlx5->devx_qp_modify(qp->verbs, in, sizeof(in), out, sizeof(out));
	*works = !err;
	if (err != -EREMOTEIO)
		return err;
	return MLXK_GET(cmd_out, out, status) == MLXK_STATUS_BAD_PARAMETER ? 0 : -EIO;
}

static int to_sending(const struct mlxk_devx_qp *qp)
{
	MLXK_COMMAND_IN(in, rtr2rts_qp, RTR2RTS_QP);
	void *context = MLXK_ADDR(rtr2rts_qp_in, in, qpc);

	MLXK_SET(qpc, context, log_sra_max, qp->log_reads);
	MLXK_SET(qpc, context, retry_count, RETRIES);
	MLXK_SET(qpc, context, rnr_retry, RETRIES);
	MLXK_SET(ads, MLXK_ADDR(qpc, context, primary_address_path), ack_timeout, ACK_TIMEOUT);
	return modify(qp, in, sizeof(in));
}

int mlxk_devx_qp_connect(const struct mlxk_devx_qp *qp)
{
	int err = to_init(qp);

	if (!err && qp->engines)
		err = enable_engines(qp);
	if (!err)
		err = to_receiving(qp);
	return err ? err : to_sending(qp);
}

int mlxk_devx_qp_to_error(const struct mlxk_devx_qp *qp)
{
	MLXK_COMMAND_IN(in, qp_2err, 2ERR_QP);

	return modify(qp, in, sizeof(in));
}

int mlxk_devx_qp_to_reset(const struct mlxk_devx_qp *qp)
{
	MLXK_COMMAND_IN(in, 2rst_qp, 2RST_QP);

	return modify(qp, in, sizeof(in));
}
