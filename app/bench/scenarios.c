/* SPDX-License-Identifier: BSD-3-Clause */
/* The benchmark's rows. Each differs from the headline only in what it names. */
#include "app/bench/bench.h"
#include "app/bench/compress.h"
#include "app/bench/crypto.h"
#include "app/bench/ethernet.h"
#include "app/bench/flow.h"
#include "app/bench/offload/offload.h"

#define ETHERNET(kind, ...) \
	.workload = &kind##_workload, .settings = (&(const struct ethernet_settings){ __VA_ARGS__ })
#define FORWARD(...) ETHERNET(forward, __VA_ARGS__)
#define TARGETS(instructions, time) .instruction_target = (instructions), .time_target = (time)
#define STOCK_GETS(arguments) .device_arguments[STOCK] = (arguments)
#define BOTH_GET(arguments) .device_arguments = { arguments, arguments }
#define CRYPTO(...)                   \
	.workload = &crypto_workload, \
	.settings = (&(const struct crypto_settings){ __VA_ARGS__ }), BOTH_GET("class=crypto")
#define RULES(...)                                                                              \
	.workload = &flow_workload, .settings = (&(const struct flow_settings){ __VA_ARGS__ }), \
	TARGETS(1.00, 0), .own_target = 0.50
#define OFFLOAD(work, bytes) .settings = (&(const struct offload_settings){ OFFLOAD_##work, bytes })
#define VERBS(work) .workload = &offload_workload, OFFLOAD(work, OFFLOAD_BYTES)
#define ISAL(work, bytes) .workload = &offload_isal_workload, OFFLOAD(work, bytes)
#define RX_OFFLOADS                                                                 \
	.rx_offloads = (RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_RSS_HASH | \
			RTE_ETH_RX_OFFLOAD_VLAN_STRIP)
#define ROUTER .tx_queues = 8, .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM
#define SWITCH                                                                                     \
	.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM, .no_fast_free = true,                          \
	.tx_offloads = (TX_CHECKSUMS | RTE_ETH_TX_OFFLOAD_TCP_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_TSO | \
			RTE_ETH_TX_OFFLOAD_MULTI_SEGS)
#define CHAINS(bytes, more)                                                              \
	.mtu = (bytes), .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER, .no_fast_free = true, \
	.tx_offloads = (RTE_ETH_TX_OFFLOAD_MULTI_SEGS | (more))
#define BEHIND .model = "late_completions=1"

const struct scenario scenarios[] = {
	{ "headline", "64 bytes, bursts of 32, fast free", FORWARD(.sizes = { 64 }),
	  TARGETS(0.26, 0.48) },
	{ "router", "8 Tx queues, Rx checksums", FORWARD(ROUTER), TARGETS(0.35, 0.55) },
	{ "router-256", "the same, 256 bytes", FORWARD(ROUTER, .sizes = { 256 }),
	  TARGETS(0.45, 0.70) },
	{ "switch",
	  "checksums, TSO and chains on, no fast free; three packets in four ask for checksums",
	  FORWARD(SWITCH), TARGETS(0.45, 0.65) },
	{ "switch-9", "the same, 9 Tx queues", FORWARD(SWITCH, .tx_queues = 9),
	  TARGETS(0.45, 0.65) },
	{ "jumbo-mtu", "MTU 9000, scatter and chains on, no fast free", FORWARD(CHAINS(9000, 0)),
	  TARGETS(0.25, 0.45) },
	{ "timestamps", "Rx timestamps", FORWARD(.rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP),
	  TARGETS(0.45, 0.60) },
	{ "two-pools", "each packet from one of two pools, no fast free",
	  FORWARD(.pools = 2, .no_fast_free = true), TARGETS(0.55, 0.70) },
	{ "vlan-insert", "VLAN strip, and a tag inserted in every packet",
	  FORWARD(.rx_offloads = RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		  .tx_offloads = RTE_ETH_TX_OFFLOAD_VLAN_INSERT),
	  TARGETS(0.45, 0.65) },
	{ "no-fast-free", "no fast free", FORWARD(.no_fast_free = true), TARGETS(0.33, 0.60) },
	{ "offloads", "checksum, RSS hash and VLAN strip", FORWARD(RX_OFFLOADS),
	  TARGETS(0.40, 0.65) },
	{ "mark", "checksum, RSS hash, VLAN strip and mark", FORWARD(RX_OFFLOADS, .mark = true),
	  TARGETS(0.40, 0.65) },
	{ "plain", "no compressed completions", FORWARD(.model = "compression=never") },
	{ "compressed", "the longest compressed runs", FORWARD(.model = "compression=full") },
	{ "imix", "60, 590 and 1514 bytes as 7:4:1",
	  FORWARD(.sizes = { 60, 590, 60, 60, 590, 60, 1514, 60, 590, 60, 60, 590 }),
	  TARGETS(0.60, 0.80) },
	{ "1500", "1500 bytes", FORWARD(.sizes = { 1500 }), TARGETS(0.60, 0.80) },
	{ "mprq", "a multi-packet Rx queue", FORWARD(.no_fast_free = true), TARGETS(0.40, 0.55),
	  BOTH_GET("mprq_en=1,rxqs_min_mprq=1") },
	{ "16-queues", "16 queues each way, in turn", FORWARD(.queues = 16), TARGETS(0.60, 0.80) },
	/* From 8 Tx queues on, the stock driver always inlines, and ours while the adapter is
	   behind. */
	{ "router-late", "router, with an adapter that has fallen behind", FORWARD(ROUTER, BEHIND),
	  .bus_laps = 64 },
	{ "router-256-late", "the same for router-256", FORWARD(ROUTER, .sizes = { 256 }, BEHIND),
	  .bus_laps = 64 },
	{ "switch-9-late", "the same for switch-9", FORWARD(SWITCH, .tx_queues = 9, BEHIND),
	  .bus_laps = 64 },
	{ "16-queues-late", "the same for 16-queues", FORWARD(.queues = 16, BEHIND),
	  .bus_laps = 64 },
	{ "cold", "completions are in no cache, and 256 frames wait",
	  FORWARD(.model = "cold_completions=1", .backlog = 256), TARGETS(0.60, 0.80) },
	{ "burst-8", "bursts of 8", FORWARD(.burst = 8) },
	{ "burst-4", "bursts of 4", FORWARD(.burst = 4), TARGETS(0.60, 0.80) },
	/* At this size the stock driver's scalar Rx takes more instructions, but less time. */
	{ "burst-4-scalar", "bursts of 4, beside the stock scalar Rx", FORWARD(.burst = 4),
	  TARGETS(0.60, 0.80), STOCK_GETS("rx_vec_en=0") },
	{ "burst-1", "bursts of 1", FORWARD(.burst = 1), TARGETS(0.55, 0.60),
	  STOCK_GETS("rx_vec_en=0,txq_mpw_en=0") },
	{ "chained", "4000 bytes in two mbufs", FORWARD(.sizes = { 4000 }, CHAINS(4000, 0)),
	  TARGETS(0.60, 0.75) },
	{ "tso", "2974 bytes in two mbufs, sent as two TCP segments",
	  FORWARD(.sizes = { 2974 }, .tso_size = 1460,
		  CHAINS(2974, RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_IPV4_CKSUM)),
	  TARGETS(0.60, 0.75) },
	{ "lro", "two TCP segments, merged by LRO and sent by TSO",
	  FORWARD(.sizes = { 2974 }, .tso_size = 1460, .model = "compression=full",
		  .no_fast_free = true,
		  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_TCP_LRO,
		  .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_TCP_TSO |
				 RTE_ETH_TX_OFFLOAD_IPV4_CKSUM),
	  TARGETS(0.60, 0) },
	{ "split", "1000 bytes, split after 64 over two pools",
	  FORWARD(.sizes = { 1000 }, .split = 64, .no_fast_free = true,
		  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT,
		  .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS),
	  TARGETS(0.60, 0) },
	{ "scheduled", "every packet is sent at its own time, on a ConnectX-7",
	  FORWARD(.tx_offloads = RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP), .model = "--model=cx7",
	  TARGETS(0.60, 0) },
	{ "representor", "a VF's representor", ETHERNET(representor, .representor = true),
	  .model = "--set=eswitch=switchdev", BOTH_GET("representor=vf0"), TARGETS(0.35, 0) },
	{ "empty-poll", "an Rx call that finds nothing", ETHERNET(empty_poll, .sizes = { 64 }),
	  TARGETS(0.90, 1.00), STOCK_GETS("rx_vec_en=0") },
	{ "4-pools", "each Tx burst mixes four pools, with no fast free",
	  FORWARD(.pools = 4, .no_fast_free = true), TARGETS(0.60, 0.75) },
	{ "1000-regions", "1000 registered memory regions", FORWARD(.regions = 1000),
	  TARGETS(0.30, 0.55) },
	{ "threaded", "the adapter runs on another CPU", ETHERNET(threaded, .sizes = { 64 }),
	  TARGETS(0, 0.85) },
	{ "rdma-write", "4 KiB loopback writes, beside rdma-core", VERBS(WRITE), TARGETS(0.50, 0) },
	{ "xts-write", "the same through AES-XTS mkeys", VERBS(XTS), TARGETS(0.50, 0) },
	{ "copy-crc", "an accelerator copies 4 KiB with a CRC32C", VERBS(COPY_CRC),
	  TARGETS(0.60, 0) },
	{ "dif-insert", "it inserts T10 DIF in 8 blocks of 512 bytes", VERBS(DIF_INSERT),
	  TARGETS(0.60, 0) },
	{ "dif-strip", "it checks and strips them", VERBS(DIF_STRIP), TARGETS(0.60, 0) },
	{ "isal-crc-512", "a copy with CRC32C of 512 bytes, beside ISA-L", ISAL(COPY_CRC, 512) },
	{ "isal-crc-1k", "a copy with CRC32C of 1 KiB, beside ISA-L", ISAL(COPY_CRC, 1024) },
	{ "isal-crc-4k", "a copy with CRC32C of 4 KiB, beside ISA-L", ISAL(COPY_CRC, 4096) },
	{ "isal-crc-16k", "a copy with CRC32C of 16 KiB, beside ISA-L", ISAL(COPY_CRC, 16384) },
	{ "isal-dif-512", "a DIF insert of 512 bytes, beside ISA-L", ISAL(DIF_INSERT, 512) },
	{ "isal-dif-1k", "a DIF insert of 1 KiB, beside ISA-L", ISAL(DIF_INSERT, 1024) },
	{ "isal-dif-4k", "a DIF insert of 4 KiB, beside ISA-L", ISAL(DIF_INSERT, 4096) },
	{ "isal-dif-16k", "a DIF insert of 16 KiB, beside ISA-L", ISAL(DIF_INSERT, 16384) },
	{ "xts", "cryptodev: AES-XTS of 4 KiB, in place, bursts of 32", CRYPTO(0),
	  TARGETS(0.60, 0) },
	{ "xts-apart", "the same out of place", CRYPTO(.out_of_place = true) },
	{ "xts-mixed", "the same on 1 to 8 units of 512 bytes", CRYPTO(.mixed_lengths = true) },
	{ "xts-burst-1", "the same in bursts of 1", CRYPTO(.burst = 1), TARGETS(1.00, 0.85) },
	{ "deflate", "compressdev: 2 KiB with a CRC32, bursts of 32",
	  .workload = &compress_workload, .model = "--model=bf2", BOTH_GET("class=compress"),
	  TARGETS(0.70, 0.90) },
	{ "rule-root", "a flow rule for a UDP connection, in group 0", RULES(.group = 0) },
	{ "rule-group", "the same in group 1", RULES(.group = 1) },
	{ "rule-rewrite", "the same with its own source address and port to set",
	  RULES(.group = 1, .rewrite = true) },
	{ 0 },
};
