/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The wire pcap:in=FILE,out=FILE. The input is read twice, so that a bad one is refused before
 * COMMAND starts and a large one takes no memory. The output is not touched until it is needed.
 */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "sim/wire/far_end.h"
#include "sim/wire/input.h"

#define ETHERNET_HEADER 14
#define SNAP_LENGTH 262144
#define PROGRESS_BYTES (16 << 20)

struct capture {
	char *in_path;
	char *out_path;
	struct sim_input in;
	unsigned long read_count;
	pcap_dumper_t *out;
};

/* The open pcap wires, so that none writes a file that another uses. */
static struct capture *captures[SIM_MAX_PORTS];
static unsigned int capture_count;

/* Returns the name that runs to the next comma, and moves past that. A backslash quotes either. */
static char *take_name(const char **text)
{
	char *name = malloc(strlen(*text) + 1);
	const char *at = *text;
	size_t length = 0;

	if (!name)
		return NULL;
	for (; *at && *at != ','; at++) {
		if (*at == '\\' && (at[1] == ',' || at[1] == '\\'))
			at++;
		name[length++] = *at;
	}
	name[length] = '\0';
	*text = *at ? at + 1 : at;
	return name;
}

static int parse(struct capture *capture, const char *text)
{
	while (*text) {
		bool is_in = !strncmp(text, "in=", 3);
		char **path = is_in ? &capture->in_path : &capture->out_path;

		if ((!is_in && strncmp(text, "out=", 4) != 0) || *path)
			return -EINVAL;
		text = strchr(text, '=') + 1;
		*path = take_name(&text);
		if (!*path || !**path)
			return -EINVAL;
	}
	return 0;
}

static bool open_input(struct sim_input *in, const char *path)
{
	char error[SIM_INPUT_ERROR_SIZE];
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		sim_say("%s is not a regular file; save the capture to one", path);
	else if (!sim_input_open(in, path, error))
		sim_say("%s %s", path, error);
	else
		return true;
	return false;
}

static bool frame_is_whole(const char *path, unsigned long number, const struct pcap_pkthdr *header)
{
	if (header->caplen < header->len)
		sim_say("%s: frame %lu is truncated by a snap length (%u of %u bytes); capture again with tcpdump -s 0",
			path, number, header->caplen, header->len);
	else if (header->caplen < ETHERNET_HEADER || header->caplen > SIM_FRAME_MAX)
		sim_say("%s: frame %lu has %u bytes, and a wire carries %u to %u; remove it with editcap",
			path, number, header->caplen, ETHERNET_HEADER, SIM_FRAME_MAX);
	else
		return true;
	return false;
}

/* The cursor returns to the start of the line, so that the next message overwrites this one. */
static void show_progress(pcap_t *in)
{
	struct stat status;

	if (isatty(STDERR_FILENO) && !fstat(fileno(pcap_file(in)), &status) && status.st_size)
		fprintf(stderr, "mlxk-sim: checking the capture: %ld%%\r",
			100 * ftell(pcap_file(in)) / status.st_size);
}

static bool input_is_sound(const char *path, struct sim_input *in)
{
	char error[SIM_INPUT_ERROR_SIZE];
	unsigned long count = 0, bytes = 0;
	int result;

	if (pcap_datalink(in->pcap) != DLT_EN10MB) {
		sim_say("%s is not Ethernet but %s; capture on an Ethernet interface, or convert it with tcprewrite --dlt=enet",
			path, pcap_datalink_val_to_description_or_dlt(pcap_datalink(in->pcap)));
		return false;
	}
	while ((result = sim_input_next(in, count, error)) == 1) {
		if (!frame_is_whole(path, ++count, &in->header))
			return false;
		bytes += in->header.caplen;
		if (bytes % PROGRESS_BYTES < in->header.caplen)
			show_progress(in->pcap);
	}
	if (bytes >= PROGRESS_BYTES && isatty(STDERR_FILENO))
		fputs("\033[K", stderr);
	if (result) {
		sim_say("%s %s", path, error);
		return false;
	}
	if (!count)
		sim_say("%s is empty; give a capture with at least one frame", path);
	return count > 0;
}

static int prepare_input(struct capture *capture)
{
	bool is_sound = open_input(&capture->in, capture->in_path) &&
			input_is_sound(capture->in_path, &capture->in);

	sim_input_close(&capture->in);
	return is_sound && open_input(&capture->in, capture->in_path) ? 0 : -EINVAL;
}

/* 0 or the errno that creating or overwriting the file would meet. */
static int write_diagnosis(const char *path)
{
	char copy[PATH_MAX];
	struct stat status;

	if (!stat(path, &status)) {
		if (S_ISDIR(status.st_mode))
			return EISDIR;
		return access(path, W_OK) ? errno : 0;
	}
	if (errno != ENOENT)
		return errno;
	snprintf(copy, sizeof(copy), "%s", path);
	return access(dirname(copy), W_OK | X_OK) ? errno : 0;
}

static bool same_file(const char *one, const char *other)
{
	struct stat first, second;

	if (!one || !other)
		return false;
	if (stat(one, &first) || stat(other, &second))
		return !strcmp(one, other);
	return S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool sim_pcap_uses(const char *path)
{
	for (unsigned int i = 0; i < capture_count; i++)
		if (same_file(path, captures[i]->in_path) || same_file(path, captures[i]->out_path))
			return true;
	return false;
}

static int check_output(const struct capture *capture)
{
	int error = capture->out_path ? write_diagnosis(capture->out_path) : 0;

	if (error) {
		sim_say("cannot write %s: %s; choose another path", capture->out_path,
			strerror(error));
		return -error;
	}
	for (unsigned int i = 0; i < capture_count; i++) {
		const struct capture *other = captures[i];

		if (same_file(capture->out_path, other->in_path) ||
		    same_file(capture->in_path, other->out_path)) {
			sim_say("%s is both an input and an output; write to another file",
				same_file(capture->out_path, other->in_path) ? capture->out_path :
									       capture->in_path);
			return -EINVAL;
		}
		if (other != capture && same_file(capture->out_path, other->out_path)) {
			sim_say("%s is the output of two wires; give each its own file",
				capture->out_path);
			return -EINVAL;
		}
	}
	return 0;
}

static int capture_open(struct sim_far_end *end)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	int err;

	if (!capture)
		return -ENOMEM;
	end->state = capture;
	captures[capture_count++] = capture;
	if (parse(capture, end->argument)) {
		sim_say("bad wire pcap:%s; write pcap:in=FILE,out=FILE, with \\, for a comma in a name",
			end->argument);
		return -EINVAL;
	}
	err = check_output(capture);
	return err || !capture->in_path ? err : prepare_input(capture);
}

static bool capture_read(struct sim_far_end *end, struct sim_frame *frame)
{
	struct capture *capture = end->state;
	char error[SIM_INPUT_ERROR_SIZE];
	int result;

	if (!capture->in.pcap)
		return false;
	result = sim_input_next(&capture->in, capture->read_count++, error);
	if (result == 1) {
		frame->data = capture->in.data;
		frame->length = capture->in.header.caplen;
		return true;
	}
	if (result) {
		sim_say("%s changed during the run, and %s", capture->in_path, error);
		end->failed = true;
	}
	sim_input_close(&capture->in);
	return false;
}

static void output_failed(struct sim_far_end *end)
{
	const struct capture *capture = end->state;

	if (!end->failed)
		sim_say("cannot write %s: %s; frames are lost", capture->out_path, strerror(errno));
	end->failed = true;
}

static void create_output(struct sim_far_end *end)
{
	struct capture *capture = end->state;
	pcap_t *format = pcap_open_dead(DLT_EN10MB, SNAP_LENGTH);
	FILE *file = format ? fopen(capture->out_path, "wbe") : NULL;

	if (file)
		capture->out = pcap_dump_fopen(format, file);
	if (!capture->out)
		output_failed(end);
	if (format)
		pcap_close(format);
}

static bool capture_write(struct sim_far_end *end, const struct sim_frame *frame)
{
	struct pcap_pkthdr header = { .caplen = frame->length, .len = frame->length };
	struct capture *capture = end->state;

	if (capture->out_path && !capture->out && !end->failed)
		create_output(end);
	if (capture->out) {
		gettimeofday(&header.ts, NULL);
		pcap_dump((u_char *)capture->out, &header, frame->data);
	}
	return true;
}

static void capture_flush(struct sim_far_end *end)
{
	struct capture *capture = end->state;

	if (capture->out && (pcap_dump_flush(capture->out) || ferror(pcap_dump_file(capture->out))))
		output_failed(end);
}

static void capture_close(struct sim_far_end *end, bool ran)
{
	struct capture *capture = end->state;

	if (!capture)
		return;
	/* A port that ran and sent nothing has an empty capture, not that of an earlier run. */
	if (ran && capture->out_path && !capture->out && !end->failed &&
	    (sim_run()->ports[end->port->parent].had_queue || access(capture->out_path, F_OK)))
		create_output(end);
	capture_flush(end);
	if (capture->out)
		pcap_dump_close(capture->out);
	sim_input_close(&capture->in);
	for (unsigned int i = 0; i < capture_count; i++)
		if (captures[i] == capture)
			captures[i] = captures[--capture_count];
	free(capture->in_path);
	free(capture->out_path);
	free(capture);
}

const struct sim_far_end_ops sim_pcap_ops = {
	.open = capture_open,
	.read = capture_read,
	.write = capture_write,
	.flush = capture_flush,
	.close = capture_close,
};
