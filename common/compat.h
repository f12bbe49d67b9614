/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What differs between DPDK's releases. No other file of the drivers or programs asks for DPDK's
 * version. Each part names the release that brought the change.
 */
#ifndef MLXK_COMPAT_H
#define MLXK_COMPAT_H

#include <rte_ethdev.h>
#include <rte_icmp.h>
#include <rte_version.h>

#define MLXK_DPDK_SINCE(year, month) (RTE_VERSION >= RTE_VERSION_NUM(year, month, 0, 0))

/* Whether the DPDK that is loaded is the point release that we were built with. */
#define MLXK_DPDK_BUILT RTE_STR(RTE_VER_YEAR) "." RTE_STR(RTE_VER_MONTH) "." RTE_STR(RTE_VER_MINOR)
static inline bool mlxk_dpdk_is_as_built(void)
{
	return rte_version_year() == RTE_VER_YEAR && rte_version_month() == RTE_VER_MONTH &&
	       rte_version_minor() == RTE_VER_MINOR;
}

/* compressdev knows LZ4. Before, these names only let its code compile. */
#define MLXK_DPDK_HAS_LZ4 MLXK_DPDK_SINCE(23, 3)
#if MLXK_DPDK_HAS_LZ4
#define MLXK_LZ4_FLAGS(decompress) ((decompress)->lz4.flags)
#else
#define MLXK_LZ4_FLAGS(decompress) ((decompress)->window_size)
#define RTE_COMP_ALGO_LZ4 (RTE_COMP_ALGO_LZS + 1)
#define RTE_COMP_CHECKSUM_XXHASH32 (RTE_COMP_CHECKSUM_CRC32_ADLER32 + 1)
#define RTE_COMP_FF_XXHASH32_CHECKSUM 0
#define RTE_COMP_FF_LZ4_BLOCK_INDEPENDENCE 0
#define RTE_COMP_FF_LZ4_BLOCK_WITH_CHECKSUM 0
#define RTE_COMP_LZ4_FLAG_DICT_ID 0x01
#define RTE_COMP_LZ4_FLAG_CONTENT_CHECKSUM 0x04
#define RTE_COMP_LZ4_FLAG_CONTENT_SIZE 0x08
#define RTE_COMP_LZ4_FLAG_BLOCK_CHECKSUM 0x10
#define RTE_COMP_LZ4_FLAG_BLOCK_INDEPENDENCE 0x20
#endif

/* dev_supported_ptypes_get tells its list's length. Before, RTE_PTYPE_UNKNOWN ended the list. */
#if MLXK_DPDK_SINCE(24, 3)
#define MLXK_PTYPES_PARAMETERS(eth, count) struct rte_eth_dev *eth, size_t *count
#define MLXK_PTYPES_RESULT(ended_list, count) (*(count) = RTE_DIM(ended_list) - 1, ended_list)
#else
#define MLXK_PTYPES_PARAMETERS(eth, count) struct rte_eth_dev *eth
#define MLXK_PTYPES_RESULT(ended_list, count) (ended_list)
#endif

/* rte_eth_devargs_parse fills an array of lists, and counts them. Before, there was one. */
#if MLXK_DPDK_SINCE(24, 3)
#define MLXK_PARSE_REPRESENTORS(text, lists, room) rte_eth_devargs_parse(text, lists, room)
#else
#define MLXK_PARSE_REPRESENTORS(text, lists, room) (rte_eth_devargs_parse(text, lists) ?: 1)
#endif

/* modify_field has a member for a tag's index, but still takes the level for it. */
#if MLXK_DPDK_SINCE(23, 7)
#define MLXK_FIELD_TAG_INDEX(data) ((data)->tag_index ? (data)->tag_index : (data)->level)
#else
#define MLXK_FIELD_TAG_INDEX(data) ((data)->level)
#endif

/* ICMP's types have new names. */
#if !MLXK_DPDK_SINCE(24, 11)
#define RTE_ICMP_TYPE_ECHO_REPLY RTE_IP_ICMP_ECHO_REPLY
#define RTE_ICMP_TYPE_ECHO_REQUEST RTE_IP_ICMP_ECHO_REQUEST
#endif

/* stats_get has each queue's counters in a structure of their own, or NULL if nobody wants them. */
#if MLXK_DPDK_SINCE(25, 11)
typedef struct eth_queue_stats mlxk_eth_queue_stats;
#define MLXK_STATS_PARAMETERS(stats, queues) \
	struct rte_eth_stats *stats, mlxk_eth_queue_stats *queues
#define MLXK_QUEUE_STATS(stats, queues) (queues)
#else
typedef struct rte_eth_stats mlxk_eth_queue_stats;
#define MLXK_STATS_PARAMETERS(stats, queues) struct rte_eth_stats *stats
#define MLXK_QUEUE_STATS(stats, queues) (stats)
#endif

/* What rx_queue_count returns. */
#if MLXK_DPDK_SINCE(25, 11)
typedef int mlxk_queue_count;
#else
typedef uint32_t mlxk_queue_count;
#endif

/* The calls on flow queues have a table of their own, which a port points to. */
#if MLXK_DPDK_SINCE(24, 3)
#define MLXK_ASYNC_OPS_TYPE struct rte_flow_fp_ops
#define MLXK_ASYNC_OPS(flow_ops, own) (*(own) = rte_flow_fp_default_ops, own)
#define MLXK_USE_ASYNC_OPS(eth, own) ((eth)->flow_fp_ops = (own))
#define MLXK_TABLE_IS_BY_PATTERN(attr) \
	((attr)->insertion_type == RTE_FLOW_TABLE_INSERTION_TYPE_PATTERN)
#else
#define MLXK_ASYNC_OPS_TYPE struct rte_flow_ops
#define MLXK_ASYNC_OPS(flow_ops, own) (flow_ops)
#define MLXK_USE_ASYNC_OPS(eth, own) ((void)(own))
#define MLXK_TABLE_IS_BY_PATTERN(attr) true
#endif

#endif
