/* SPDX-License-Identifier: BSD-3-Clause */
/* Usage: sim-answers [SUBJECT]... The last subject removes port 0. */
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/model/linux/answers.h"

static const struct test_case subjects[] = {
	{ "device", ask_device },   { "ioctl", ask_ioctl },
	{ "memory", ask_memory },   { "queues", ask_queues },
	{ "devx", ask_devx },	    { "events", ask_events },
	{ "rules", ask_rules },	    { "software steering", ask_software_steering },
	{ "rights", ask_rights },   { "interface", ask_interface },
	{ "ethtool", ask_ethtool }, { "netlink", ask_netlink },
	{ "rates", ask_rates },	    { "order", ask_order },
	{ "switch", ask_switch },   { "verbs ports", ask_verbs_ports },
	{ "removal", ask_removal },
};

static const char *subject;
static char topic[64];

void fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: failed: %s (%s)\n", file, line, condition, strerror(errno));
	exit(EXIT_FAILURE);
}

void answer(const char *question, const char *format, ...)
{
	va_list values;

	printf("%s: %s%s = ", subject, topic, question);
	va_start(values, format);
	vprintf(format, values);
	va_end(values);
	putchar('\n');
}

void set_topic(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vsnprintf(topic, sizeof(topic), format, values);
	va_end(values);
}

bool answer_status(const char *question, int status)
{
	answer(question, "%s", status ? strerrorname_np(status < 0 ? errno : status) : "ok");
	return !status;
}

void *answer_pointer(const char *question, void *pointer)
{
	answer_status(question, pointer ? 0 : -1);
	return pointer;
}

unsigned int verbs_port_count(void)
{
	struct ibv_device_attr_ex device;

	CHECK(!ibv_query_device_ex(rig.context, NULL, &device));
	return device.phys_port_cnt_ex;
}

const char *verbs_port_name(unsigned int number)
{
	struct mlx5dv_port info;
	static char name[32];

	if (number > verbs_port_count())
		return "past the last port";
	if (mlx5dv_query_port(rig.context, number, &info))
		return mlx5dv_query_port(rig.context, number - 1, &info) ? NULL : "unused port";
	if (!(info.flags & MLX5DV_QUERY_PORT_VPORT))
		return "only port";
	snprintf(name, sizeof(name), "vport %#x", info.vport);
	return name;
}

bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, timeout_ms) > 0;
}

void remove_function(void)
{
	const char *in_guest = "echo 1 >/sys/bus/pci/devices/0000:08:00.0/remove";

	/* NOLINTNEXTLINE(cert-env33-c): both commands are fixed. */
	CHECK(!system(mlxk_sim_present() ? "ip link delete " INTERFACE : in_guest));
}

static bool is_chosen(const char *name, int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (!strcmp(argv[i], name))
			return true;
	return argc == 1;
}

int main(int argc, char **argv)
{
	int failures = 0, status;

	setlinebuf(stdout);
	for (size_t i = 0; i < COUNT(subjects); i++) {
		subject = subjects[i].name;
		if (!is_chosen(subject, argc, argv))
			continue;
		if (!fork()) {
			rig_open_device();
			subjects[i].run();
			_exit(0);
		}
		CHECK(wait(&status) > 0);
		failures += !!status;
	}
	return failures;
}
