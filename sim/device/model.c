/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of models, and the parser of --model and --set. */
#include "sim/device/model.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const struct property {
	const char *name;
	size_t offset;
	uint32_t initial;
	uint32_t max;
	const char *words;
	const char *help;
} properties[] = {
#define PROPERTY(name, initial, max, words, help) \
	{ #name, offsetof(struct sim_model, name), initial, max, words, help },
#include "sim/device/properties.def"
#undef PROPERTY
};

/* clang-format off */
static const struct card {
	const char *name;
	const char *product;
	uint16_t pf_device_id;
	uint16_t vf_device_id;
	uint16_t firmware[3];
	uint32_t speed_mbps;
	const char *differences[32]; /* from the defaults in properties.def */
} cards[] = {
	{ "cx3", "ConnectX-3", SIM_MODEL_CX3_ID, 0x1004, { 2, 42, 5000 }, 40000,
	  { "devx=0", "log_max_wq_sz=14" } },
	{ "cx4lx", "ConnectX-4 Lx", 0x1015, 0x1016, { 14, 32, 1010 }, 25000,
	  { "min_inline=l2", "inline_by_vport=1", "empw=0", "vlan_insert=0", "swp=0", "geneve=0",
	    "short_stride_counts=0", "cqe_compression_128=0", "mini_cqe_stride_index=0",
	    "mini_cqe_tags=0", "match_icmp=0", "flow_counter_bulk=0",
	    "ip_in_ip=0", "timestamps=free", "frequency_khz=156250", "force_loopback=0", "xts=none",
	    "crc32c=0", "flow_edits=0", "sw_steering=none", "flow_counter_dump=0", "match_esp=0",
	    "match_tunnel_header=0", "vxlan_gpe=0", "gtp=0", "mpls=0", "packet_pacing=0" } },
	{ "cx5", "ConnectX-5", 0x1017, 0x1018, { 16, 35, 2000 }, 100000,
	  { "mini_cqe_tags=0", "timestamps=free", "frequency_khz=156250", "xts=none", "crc32c=0",
	    "sw_steering=none", "match_tunnel_header=0" } },
	{ "cx6dx", "ConnectX-6 Dx", 0x101d, 0x101e, { 22, 36, 1010 }, 100000, { NULL } },
	{ "cx7", "ConnectX-7", 0x1021, 0x101e, { 28, 39, 1002 }, 200000, { "xts=be", "wait_on_time=1", "sw_steering=v2" } },
	{ "bf2", "BlueField-2", 0xa2d6, 0x101e, { 24, 36, 1010 }, 100000, { "xts=be", "dma=1", "deflate=1", "inflate=v1" } },
	{ "bf3", "BlueField-3", 0xa2dc, 0x101e, { 32, 39, 1002 }, 200000, { "xts=be", "dma=1", "inflate=v2", "lz4=1", "gcm=1", "wait_on_time=1", "sw_steering=v2" } },
};
/* clang-format on */

static uint32_t *value_of(struct sim_model *model, const struct property *property)
{
	return (uint32_t *)((char *)model + property->offset);
}

int sim_model_init(struct sim_model *model, const char *name, char *error, size_t error_size)
{
	const struct card *card = cards;
	int err = 0;

	while (card < cards + COUNT(cards) && strcmp(card->name, name) != 0)
		card++;
	if (card == cards + COUNT(cards)) {
		size_t used = snprintf(error, error_size, "no model is named '%s'; use", name);

		for (size_t i = 0; i < COUNT(cards) && used < error_size; i++)
			used += snprintf(error + used, error_size - used, "%s %s", i ? "," : "",
					 cards[i].name);
		return -EINVAL;
	}
	*model = (struct sim_model){ .pf_device_id = card->pf_device_id,
				     .vf_device_id = card->vf_device_id };
	snprintf(model->name, sizeof(model->name), "%s", card->name);
	snprintf(model->product, sizeof(model->product), "%s", card->product);
	memcpy(model->firmware, card->firmware, sizeof(model->firmware));
	for (size_t i = 0; i < COUNT(properties); i++)
		*value_of(model, &properties[i]) = properties[i].initial;
	model->speed_mbps = card->speed_mbps;
	for (const char *const *change = card->differences; *change && !err; change++)
		err = sim_model_set(model, *change, error, error_size);
	return err;
}

static bool parse_value(const struct property *property, const char *text, uint32_t *value)
{
	const char *word = property->words;
	unsigned long number;
	char *end;

	for (uint32_t i = 0; word && *word; i++) {
		size_t length = strcspn(word, "|");

		if (length == strlen(text) && !strncmp(word, text, length)) {
			*value = i;
			return true;
		}
		word += length + (word[length] == '|');
	}
	if (word || !isdigit((unsigned char)*text))
		return false;
	number = strtoul(text, &end, 10);
	if (*end || number > property->max)
		return false;
	*value = number;
	return true;
}

static const char *describe_values(const struct property *property, char *text, size_t size)
{
	if (property->words)
		return property->words;
	snprintf(text, size, property->max == 1 ? "0|%u" : "0..%u", property->max);
	return text;
}

int sim_model_set(struct sim_model *model, const char *assignment, char *error, size_t error_size)
{
	int length = (int)strcspn(assignment, "=");
	char values[32];

	for (const struct property *p = properties; p < properties + COUNT(properties); p++) {
		if (strncmp(p->name, assignment, length) != 0 || p->name[length])
			continue;
		if (assignment[length] &&
		    parse_value(p, assignment + length + 1, value_of(model, p)))
			return 0;
		snprintf(error, error_size, "'%s' has no valid value; write %s=%s", assignment,
			 p->name, describe_values(p, values, sizeof(values)));
		return -EINVAL;
	}
	snprintf(error, error_size, "no property is named '%.*s'; --help lists them", length,
		 assignment);
	return -EINVAL;
}

void sim_model_print_help(FILE *out)
{
	char values[32];
	char usage[64];

	fputs("Models:\n", out);
	for (size_t i = 0; i < COUNT(cards); i++)
		fprintf(out, "  %-8s%s\n", cards[i].name, cards[i].product);
	fputs("\nProperties:\n", out);
	for (const struct property *p = properties; p < properties + COUNT(properties); p++) {
		snprintf(usage, sizeof(usage), "%s=%s", p->name,
			 describe_values(p, values, sizeof(values)));
		fprintf(out, "  %-30s%s\n", usage, p->help);
	}
}
