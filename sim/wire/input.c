/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libpcap reads the frames. It does not report the FCS lengths of a pcapng file, so a second stream
 * follows it from block to block, and looks at nothing else. The layouts are those of
 * draft-ietf-opsawg-pcapng.
 */
#include "sim/wire/input.h"

#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define SECTION_BLOCK 0x0a0d0d0a
#define INTERFACE_BLOCK 1
#define OLD_PACKET_BLOCK 2
#define SIMPLE_PACKET_BLOCK 3
#define ENHANCED_PACKET_BLOCK 6
#define BYTE_ORDER_MAGIC 0x1a2b3c4d
#define IF_FCSLEN 13
#define EPB_FLAGS 2

#define FAIL(result, ...) (snprintf(error, SIM_INPUT_ERROR_SIZE, __VA_ARGS__), result)

static const struct {
	const char *magic;
	const char *program;
} compressors[] = {
	{ "\x1f\x8b", "gzip" }, { "\x28\xb5\x2f\xfd", "zstd" }, { "\xfd\x37zXZ", "xz" },
	{ "BZh", "bzip2" },	{ "\x04\x22\x4d\x18", "lz4" },
};

/* The next number of 1, 2 or 4 bytes, or 0 past the file's end. */
static uint32_t take(struct sim_input *input, size_t bytes)
{
	uint32_t number = 0;

	if (fread(&number, bytes, 1, input->blocks) != 1)
		return 0;
	return input->swapped ? bswap_32(number) >> (32 - 8 * bytes) : number;
}

/* Not by fseek(), which would cost a system call for each frame. */
static void skip(struct sim_input *input, long bytes)
{
	char unused[BUFSIZ];

	while (bytes > 0 && fread(unused, MIN(bytes, BUFSIZ), 1, input->blocks))
		bytes -= BUFSIZ;
}

/* Passes `bytes` of options, and returns the value of the one with that code and size, or 0. */
static uint32_t take_option(struct sim_input *input, long bytes, uint32_t code, uint32_t size)
{
	uint32_t value = 0;

	while (bytes >= 4 && !feof(input->blocks)) {
		const uint32_t its_code = take(input, 2), its_size = take(input, 2);
		const long padded = MIN(roundup((long)its_size, 4), bytes - 4);
		const bool wanted = its_code == code && its_size == size && padded >= 4;

		if (wanted)
			value = take(input, size);
		skip(input, padded - (wanted ? size : 0));
		bytes -= 4 + padded;
	}
	return value;
}

static bool add_interface(struct sim_input *input, long body)
{
	uint8_t *grown = realloc(input->fcs_of_interface, input->interface_count + 1);
	uint32_t length;

	if (!grown)
		return false;
	input->fcs_of_interface = grown;
	skip(input, 8);
	length = take_option(input, body - 8, IF_FCSLEN, 1);
	/* The draft says bits, but its example has 4, and files have both. */
	grown[input->interface_count++] = length < 8 ? length : length / 8;
	return true;
}

static int fcs_of_packet(struct sim_input *input, uint32_t type, long body)
{
	uint32_t interface = 0, own = 0;

	if (type == SIMPLE_PACKET_BLOCK) {
		skip(input, body);
	} else {
		long padded;

		interface = take(input, type == OLD_PACKET_BLOCK ? 2 : 4);
		skip(input, type == OLD_PACKET_BLOCK ? 10 : 8);
		padded = roundup((long)take(input, 4), 4);
		skip(input, 4 + padded);
		own = take_option(input, body - 20 - padded, EPB_FLAGS, 4) >> 5 & 0xf;
	}
	if (interface >= input->interface_count)
		return -1;
	return own ? (int)own : input->fcs_of_interface[interface];
}

/* The FCS bytes of the packet that libpcap has just read, or -1. */
static int follow_blocks(struct sim_input *input)
{
	for (;;) {
		const uint32_t type = take(input, 4);
		uint32_t length = take(input, 4);
		long body = (long)length - 12;

		if (feof(input->blocks) || ferror(input->blocks))
			return -1;
		if (type == SECTION_BLOCK) {
			if (take(input, 4) != BYTE_ORDER_MAGIC) {
				input->has_both_orders |= input->interface_count > 0;
				input->swapped = !input->swapped;
				length = bswap_32(length);
			}
			input->interface_count = 0;
			skip(input, (long)length - 16);
		} else if (type == INTERFACE_BLOCK) {
			if (!add_interface(input, body))
				return -1;
		} else if (type == OLD_PACKET_BLOCK || type == SIMPLE_PACKET_BLOCK ||
			   type == ENHANCED_PACKET_BLOCK) {
			int fcs = fcs_of_packet(input, type, body);

			skip(input, 4);
			return fcs;
		} else {
			skip(input, body);
		}
		skip(input, 4);
	}
}

static bool explain_refusal(const char *start, size_t bytes, const char *why, char *error)
{
	if (!bytes)
		return FAIL(false, "is empty; give a capture with at least one frame");
	for (size_t i = 0; i < sizeof(compressors) / sizeof(compressors[0]); i++)
		if (!strncmp(start, compressors[i].magic, strlen(compressors[i].magic)))
			return FAIL(false, "is compressed with %s; unpack it: %s -dc <IN >OUT",
				    compressors[i].program, compressors[i].program);
	if (strstr(why, "truncated"))
		return FAIL(false, "is truncated in its header; copy it again");
	return FAIL(
		false,
		"is not a capture that libpcap reads (%s); give a pcap or pcapng file, or convert it: editcap -F pcap IN OUT",
		why);
}

bool sim_input_open(struct sim_input *input, const char *path, char *error)
{
	char why[PCAP_ERRBUF_SIZE], start[8] = "";
	FILE *file = fopen(path, "rbe");
	size_t bytes = file ? fread(start, 1, sizeof(start), file) : 0;
	const bool is_pcapng = !strncmp(start, "\n\r\r\n", 4);

	*input = (struct sim_input){ .blocks = is_pcapng ? fopen(path, "rbe") : NULL };
	if (!file || (is_pcapng && !input->blocks) || fseek(file, 0, SEEK_SET))
		(void)FAIL(false, "cannot be read: %s; check the path", strerror(errno));
	else if ((input->pcap = pcap_fopen_offline(file, why)))
		return true;
	else
		explain_refusal(start, bytes, why, error);
	if (file)
		fclose(file);
	sim_input_close(input);
	return false;
}

/* libpcap takes a pcapng file only while it could be one pcap file. */
static int explain_stop(struct sim_input *input, const char *why, unsigned long count, char *error)
{
	if (strstr(why, "interface has a type"))
		return FAIL(
			-1,
			"has an interface that is not Ethernet; keep the Ethernet frames: tshark -r IN -Y 'frame.encap_type == 1' -w - | editcap -T ether -F pcap - OUT");
	if (strstr(why, "interface has a snapshot length"))
		return FAIL(
			-1,
			"has interfaces with different snap lengths, which libpcap does not read; convert it: editcap -F pcap IN OUT");
	/* libpcap fails on the length of a section in the other byte order, so look for one. */
	if (input->blocks)
		follow_blocks(input);
	if (input->has_both_orders)
		return FAIL(
			-1,
			"has sections with different byte orders, which libpcap does not read; convert it: editcap -F pcap IN OUT");
	return FAIL(
		-1,
		"is truncated or damaged after %lu frames (%s); copy it again, or keep the whole frames with editcap",
		count, why);
}

int sim_input_next(struct sim_input *input, unsigned long count, char *error)
{
	const unsigned int link = pcap_datalink_ext(input->pcap);
	/* A pcap file's header counts it in 16-bit words. */
	int fcs = LT_FCS_LENGTH_PRESENT(link) ? 2 * (int)LT_FCS_LENGTH(link) : 0;
	struct pcap_pkthdr *header;
	int result = pcap_next_ex(input->pcap, &header, &input->data);

	if (result == PCAP_ERROR_BREAK)
		return 0;
	if (result != 1)
		return explain_stop(input, pcap_geterr(input->pcap), count, error);
	if (input->blocks)
		fcs = follow_blocks(input);
	if (fcs < 0)
		return explain_stop(input, "its blocks cannot be followed", count, error);
	input->header = *header;
	if (fcs) {
		input->header.len -= MIN((uint32_t)fcs, header->len);
		input->header.caplen = MIN(header->caplen, input->header.len);
	}
	return 1;
}

void sim_input_close(struct sim_input *input)
{
	if (input->pcap)
		pcap_close(input->pcap);
	if (input->blocks)
		fclose(input->blocks);
	free(input->fcs_of_interface);
	*input = (struct sim_input){ 0 };
}
