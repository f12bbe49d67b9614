/* SPDX-License-Identifier: BSD-3-Clause */
/* The SEND of a UD queue pair. It succeeds whether or not anybody receives it. */
#include "sim/device/rdma/adapter.h"
#include "sim/device/rdma/qp.h"

/* In a Q_Key: send the queue pair's own. */
#define CONTROLLED_QKEY 0x80000000u
#define QPN_MASK 0xffffff
#define FLOW_LABEL_MASK 0xfffff
#define NEXT_HEADER_BTH 0x1b
#define BTH_DETH_ICRC_BYTES 24

/* It follows the control segment (rdma-core: mlx5dv.h, struct mlx5_wqe_av). */
struct address {
	uint32_t qkey;
	uint32_t reserved4;
	uint32_t qpn;
	uint8_t link[14];
	uint8_t traffic_class;
	uint8_t hop_limit;
	uint32_t flow_label;
	uint8_t gid[SIM_GID_BYTES];
};

/* The global route header, which the receiver gets ahead of the message. */
struct grh {
	uint32_t version_class_flow;
	uint16_t payload_bytes;
	uint8_t next_header;
	uint8_t hop_limit;
	uint8_t source[SIM_GID_BYTES];
	uint8_t destination[SIM_GID_BYTES];
};

_Static_assert(sizeof(struct address) == (SIM_DATAGRAM_SEGS - 1) * (size_t)MLXK_SEG_BYTES,
	       "address vector");

static void put_grh_first(struct sim_work *work, const struct address *to)
{
	uint32_t bytes = work->length;
	uint32_t immediate = work->wqe.opcode == MLXK_OPCODE_SEND ? 0 : sizeof(work->wqe.ctrl.imm);
	struct grh grh = {
		.version_class_flow = htobe32(6u << 28 | to->traffic_class << 20 |
					      (be32toh(to->flow_label) & FLOW_LABEL_MASK)),
		.payload_bytes = htobe16(BTH_DETH_ICRC_BYTES + immediate + roundup(bytes, 4)),
		.next_header = NEXT_HEADER_BTH,
		.hop_limit = to->hop_limit,
	};

	memcpy(grh.source, to->gid, sizeof(grh.source));
	memcpy(grh.destination, to->gid, sizeof(grh.destination));
	sim_work_reserve(work, sizeof(grh) + bytes);
	memmove(work->data + sizeof(grh), work->data, bytes);
	memcpy(work->data, &grh, sizeof(grh));
}

int sim_respond_to_datagram(struct sim_work *work)
{
	const struct address *to = (const struct address *)(&work->wqe.ctrl + 1);
	struct sim_adapter *adapter = sim_qp_object(work->qp)->adapter;
	struct sim_qp *peer = sim_object_find(adapter, SIM_TYPE_qp, 0, be32toh(to->qpn) & QPN_MASK);
	uint32_t qkey = be32toh(to->qkey);
	uint8_t gid[SIM_GID_BYTES];

	if (qkey & CONTROLLED_QKEY)
		qkey = SIM_QPC(work->qp, q_key);
	sim_adapter_gid(adapter, gid);
	if (memcmp(to->gid, gid, sizeof(gid)) != 0 || !sim_qp_receives(peer) ||
	    !sim_qp_is_ud(peer) || SIM_QPC(peer, q_key) != qkey || !sim_qp_has_receive(peer))
		return 0;
	put_grh_first(work, to);
	if (sim_qp_receive(peer, work))
		sim_qp_fail(peer);
	return 0;
}
