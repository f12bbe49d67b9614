/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the headers of a packet, trusting none of its lengths. */
#ifndef MLXK_TESTPMD_LAYERS_H
#define MLXK_TESTPMD_LAYERS_H

#include <stdbool.h>

#include <rte_ip.h>
#include <rte_mbuf.h>

/* Offsets count from the frame's start. Every header named here lies in the first segment. */
struct layers {
	uint16_t ether_type; /* after any VLAN tags */
	uint32_t l3;
	union { /* null unless the IP header and its length are sound */
		void *ip;
		struct rte_ipv4_hdr *ipv4;
		struct rte_ipv6_hdr *ipv6;
	};
	bool is_ipv4;
	uint8_t protocol; /* IPPROTO_NONE for a fragment, or a broken TCP or UDP header */
	uint32_t l4;
	uint32_t payload; /* after a TCP or UDP header */
	uint32_t end; /* of the IP packet, so before any padding */
};

/* The `size` bytes at `offset`, or null if they are not all in the first segment. */
void *layers_at(const struct rte_mbuf *packet, uint32_t offset, size_t size);

/* Reads from `offset`, where a header of this EtherType starts; RTE_ETHER_TYPE_TEB is Ethernet. */
void layers_parse(const struct rte_mbuf *packet, uint32_t offset, uint16_t ether_type,
		  struct layers *layers);

/* Looks inside VXLAN, Geneve and GRE. Returns the RTE_MBUF_F_TX_TUNNEL_* flag, or 0. */
uint64_t layers_parse_tunnel(const struct rte_mbuf *packet, const struct layers *outer,
			     struct layers *inner);

/* The checksum of all from `l4` to `end`, with `seed` added in. */
uint16_t layers_checksum(const struct rte_mbuf *packet, const struct layers *layers, uint16_t seed);

/* The sum of the pseudo-header, which leaves the length out if `flags` asks for TSO. */
uint16_t layers_pseudo_sum(const struct layers *layers, uint64_t flags);

#endif
