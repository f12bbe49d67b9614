/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a capture's frames as a wire carries them: without an FCS that the file declares. */
#ifndef SIM_WIRE_INPUT_H
#define SIM_WIRE_INPUT_H

#include <pcap/pcap.h>
#include <stdbool.h>
#include <stdint.h>

struct sim_input {
	pcap_t *pcap; /* NULL unless it is open. */
	struct pcap_pkthdr header; /* Of the last frame. */
	const uint8_t *data;

	/* The state of the second stream, which looks for a pcapng file's FCS lengths. */
	FILE *blocks; /* NULL for a pcap file. */
	bool swapped;
	bool has_both_orders;
	uint8_t *fcs_of_interface;
	uint32_t interface_count;
};

/* On failure, `error` has the cause and the remedy, worded to follow the file's name. */
#define SIM_INPUT_ERROR_SIZE (PCAP_ERRBUF_SIZE + 256)
bool sim_input_open(struct sim_input *input, const char *path, char *error);

/* 1 for a frame, 0 at the end, or -1 with `error` as above. `count` frames have been read. */
int sim_input_next(struct sim_input *input, unsigned long count, char *error);

void sim_input_close(struct sim_input *input);

#endif
