/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs COMMAND in the guest, and is the guest's end of the channel. */
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <termios.h>

#include "sim/guest/init/init.h"
#include "sim/launcher/launcher.h"

#define STREAMS 3
#define PORT_POLL_US 1000

static const struct sim_job *job;
static char **command;
static pid_t child;
static int channel;
static int streams[STREAMS]; /* Our ends of COMMAND's descriptors, or -1. */
static struct sim_message input; /* Not yet written, while its size is above 0. */

static char **take_strings(char **at, unsigned int count)
{
	char **strings = calloc(count + 1, sizeof(*strings));

	sim_init_check(!strings, "/job");
	for (unsigned int i = 0; i < count; i++, *at += strlen(*at) + 1)
		strings[i] = *at;
	return strings;
}

static void read_job(void)
{
	int fd = open("/job", O_RDONLY | O_CLOEXEC);
	struct utsname system;
	char *at;

	at = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	sim_init_check(at == MAP_FAILED, "/job");
	close(fd);
	job = (const struct sim_job *)at;
	at += sizeof(*job);
	command = take_strings(&at, job->word_count);
	environ = take_strings(&at, job->variable_count);
	sim_init_check(uname(&system) || setenv(SIM_GUEST_VARIABLE, system.release, 1), "uname");
}

static void open_channel(void)
{
	glob_t found;

	while (glob("/dev/vport*", 0, NULL, &found))
		usleep(PORT_POLL_US);
	channel = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
	sim_init_check(channel < 0, found.gl_pathv[0]);
	globfree(&found);
}

/* Returns COMMAND's end. Programs buffer less of what they print to a terminal. */
static int open_stream(int fd)
{
	struct termios raw;
	int ends[2];

	if (job->is_terminal[fd]) {
		ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
		sim_init_check(ends[0] < 0 || unlockpt(ends[0]) || tcgetattr(ends[0], &raw),
			       "ptmx");
		cfmakeraw(&raw);
		tcsetattr(ends[0], TCSANOW, &raw);
		ends[1] = ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	} else {
		sim_init_check(pipe2(ends, O_CLOEXEC), "pipe");
	}
	streams[fd] = ends[fd == STDIN_FILENO];
	fcntl(streams[fd], F_SETFL, O_NONBLOCK);
	return ends[fd != STDIN_FILENO];
}

static _Noreturn void become_command(const int *ends)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	for (int fd = 0; fd < STREAMS; fd++)
		dup2(ends[fd], fd);
	umask(job->umask);
	setrlimit(RLIMIT_NOFILE, &job->open_files);
	setrlimit(RLIMIT_MEMLOCK, &job->locked_memory);
	for (uint64_t left = job->lacked_capabilities; left; left &= left - 1)
		prctl(PR_CAPBSET_DROP, __builtin_ctzll(left));
	if (!chdir(job->folder))
		execvp(command[0], command);
	dprintf(STDERR_FILENO, "mlxk-sim: cannot run %s: %s; check its name and PATH\n", command[0],
		strerror(errno));
	_exit(errno == ENOENT ? SIM_EXIT_NOT_FOUND : SIM_EXIT_CANNOT_RUN);
}

static void start_command(void)
{
	int ends[STREAMS];

	streams[STDERR_FILENO] = -1;
	ends[STDIN_FILENO] = open_stream(STDIN_FILENO);
	ends[STDOUT_FILENO] = open_stream(STDOUT_FILENO);
	ends[STDERR_FILENO] = job->shares_output ? fcntl(ends[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0) :
						   open_stream(STDERR_FILENO);
	child = fork();
	sim_init_check(child < 0, "fork");
	if (!child)
		become_command(ends);
	for (int fd = 0; fd < STREAMS; fd++)
		close(ends[fd]);
}

static void close_stream(int fd)
{
	if (streams[fd] >= 0)
		close(streams[fd]);
	streams[fd] = -1;
}

/* Returns whether there was any. */
static bool pass_output(int fd)
{
	struct sim_message message = { .type = SIM_MESSAGE_OUTPUT, .value = fd };
	ssize_t size = read(streams[fd], message.bytes, sizeof(message.bytes));

	if (size <= 0) {
		if (!size || errno != EAGAIN)
			close_stream(fd);
		return false;
	}
	message.size = size;
	return sim_message_send(channel, &message);
}

/* A pipe takes up to PIPE_BUF bytes whole, or not at all. */
static void pass_input(void)
{
	if (write(streams[STDIN_FILENO], input.bytes, input.size) >= 0)
		sim_message_tell(channel, SIM_MESSAGE_TAKEN, 0);
	else if (errno == EAGAIN)
		return;
	input.size = 0;
}

/* Linux takes a while over it, and COMMAND's output must flow meanwhile. */
static void change_bus(const struct sim_message *message)
{
	if (fork())
		return;
	if (message->type == SIM_MESSAGE_REMOVE)
		sim_init_write("1", "/sys/bus/pci/devices/%s/remove",
			       job->ports[message->value].pci_address);
	else
		sim_init_write("1", "/sys/bus/pci/rescan");
	_exit(0);
}

static void take_message(void)
{
	struct sim_message message;

	sim_init_check(!sim_message_receive(channel, &message), "the channel");
	if (message.type == SIM_MESSAGE_START)
		start_command();
	else if (message.type == SIM_MESSAGE_INPUT && message.size)
		input = message;
	else if (message.type == SIM_MESSAGE_INPUT)
		close_stream(STDIN_FILENO);
	else if (message.type == SIM_MESSAGE_SIGNAL)
		kill(message.value < 0 ? -child : child, abs(message.value));
	else if (message.type == SIM_MESSAGE_CLOSE)
		close_stream(message.value);
	else
		change_bus(&message);
}

static bool has_ended(int signals, int *status)
{
	struct signalfd_siginfo info;
	pid_t ended;

	sim_init_check(read(signals, &info, sizeof(info)) < 0, "signalfd");
	while ((ended = waitpid(-1, status, WNOHANG)) > 0)
		if (ended == child)
			return true;
	return false;
}

static void beat(int timer)
{
	uint64_t count;

	sim_init_check(read(timer, &count, sizeof(count)) < 0, "timerfd");
	sim_message_tell(channel, SIM_MESSAGE_ALIVE, 0);
	sim_system_adopt_interfaces(job);
}

/* While the host takes no output we only listen, so that signals still arrive. */
static int serve(int signals)
{
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), status;

	timerfd_settime(timer, 0, &(struct itimerspec){ { 0, 500000000 }, { 0, 1 } }, NULL);
	for (;;) {
		bool flows = poll(&(struct pollfd){ channel, POLLOUT, 0 }, 1, 0) > 0;
		struct pollfd fds[] = {
			{ flows && input.size ? streams[STDIN_FILENO] : -1, POLLOUT, 0 },
			{ flows ? streams[STDOUT_FILENO] : -1, POLLIN, 0 },
			{ flows ? streams[STDERR_FILENO] : -1, POLLIN, 0 },
			{ flows ? timer : -1, POLLIN, 0 },
			{ channel, POLLIN | (flows ? 0 : POLLOUT), 0 },
			{ signals, POLLIN, 0 },
		};

		poll(fds, sizeof(fds) / sizeof(fds[0]), -1);
		if (fds[0].revents)
			pass_input();
		for (int fd = STDOUT_FILENO; fd < STREAMS; fd++)
			if (fds[fd].revents)
				pass_output(fd);
		if (fds[3].revents)
			beat(timer);
		if (fds[4].revents & POLLIN)
			take_message();
		if (fds[5].revents && has_ended(signals, &status))
			return status;
	}
}

int main(void)
{
	sigset_t blocked;
	int signals;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	read_job();
	sim_system_start(job);
	open_channel();
	sim_system_settle(job);
	sim_message_tell(channel, SIM_MESSAGE_READY, 0);
	while (!child)
		take_message();
	sim_message_tell(channel, SIM_MESSAGE_ENDED, serve(signals));
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		continue;
	for (int fd = STDOUT_FILENO; fd < STREAMS; fd++)
		while (streams[fd] >= 0 && pass_output(fd))
			continue;
	sim_message_tell(channel, SIM_MESSAGE_DONE, sim_system_stop(job));
	for (;;)
		pause();
}
