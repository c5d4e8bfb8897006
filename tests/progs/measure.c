// SPDX-License-Identifier: GPL-2.0-only
/*
 * measure RUNS COMMAND...: run a command, its output discarded, and print the
 * least user + system time in microseconds and the highest memory use in KiB.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long microseconds(struct timeval time)
{
	return time.tv_sec * 1000000 + time.tv_usec;
}

static struct rusage run(char **command)
{
	posix_spawn_file_actions_t actions;
	struct rusage usage;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawnp(&pid, command[0], &actions, NULL, command, environ))
		errx(1, "cannot run %s", command[0]);
	if (wait4(pid, &status, 0, &usage) < 0 || status)
		errx(1, "%s failed", command[0]);
	posix_spawn_file_actions_destroy(&actions);
	return usage;
}

int main(int argc, char **argv)
{
	long least_time = LONG_MAX, most_memory = 0;

	if (argc < 3 || atoi(argv[1]) < 1)
		errx(2, "usage: measure RUNS COMMAND...");
	for (int runs = atoi(argv[1]); runs; runs--) {
		const struct rusage usage = run(argv + 2);
		const long time = microseconds(usage.ru_utime) + microseconds(usage.ru_stime);

		if (time < least_time)
			least_time = time;
		if (usage.ru_maxrss > most_memory)
			most_memory = usage.ru_maxrss;
	}
	printf("%ld %ld\n", least_time, most_memory);
	return 0;
}
