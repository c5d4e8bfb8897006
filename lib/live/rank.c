// SPDX-License-Identifier: GPL-2.0-only
/* A process's rank in its job. It is the process's own word, from its environment. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/live/sources.h"

#define TIME_LIMIT_MS 1000

/* The innermost launcher comes first: under srun, torchrun's workers share one SLURM_PROCID. */
static const char *const variables[] = {
	"RANK=", "OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID=",
};

struct answer {
	u64 rank;
	s64 error;
};

static bool parse_rank(const char *text, u64 *rank)
{
	char *end;
	const u64 number = strtoull(text, &end, 10);

	if (!isdigit((u8)*text) || *end || number > UINT32_MAX)
		return false;
	*rank = number;
	return true;
}

static struct answer search_environment(u32 pid)
{
	char path[sizeof("/proc/4294967295/environ")], *entry = NULL;
	size_t best = ARRAY_SIZE(variables), size = 0;
	struct answer answer = { VALUE_UNKNOWN };
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%u/environ", pid);
	file = fopen(path, "re");
	if (!file)
		return (struct answer){ VALUE_UNKNOWN, -errno };
	while (getdelim(&entry, &size, '\0', file) > 0)
		for (size_t i = 0; i < best; i++)
			if (starts_with(entry, variables[i]) &&
			    parse_rank(entry + strlen(variables[i]), &answer.rank))
				best = i;
	if (ferror(file))
		answer = (struct answer){ VALUE_UNKNOWN, -errno };
	free(entry);
	fclose(file);
	return answer;
}

static struct answer await_answer(pid_t child, int fd)
{
	struct answer answer;
	const bool has_come = poll(&(struct pollfd){ fd, POLLIN }, 1, TIME_LIMIT_MS) > 0 &&
			      read(fd, &answer, sizeof(answer)) == sizeof(answer);

	kill(child, SIGKILL);
	/* One that is stuck may not even be able to die. */
	waitpid(child, NULL, has_come ? 0 : WNOHANG);
	return has_come ? answer : (struct answer){ VALUE_UNKNOWN, -ETIMEDOUT };
}

/*
 * Reading takes the lock on the process's memory, which one that hangs in a driver
 * may hold for good. Only a fatal signal ends that wait, so a child does it.
 */
int read_rank(const struct question *question, struct writer *text)
{
	struct answer answer;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	child = fork();
	if (!child) {
		/* Whoever reads our output must not have to wait for a stuck child. */
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		answer = search_environment(question->pid);
		_exit(write(ends[1], &answer, sizeof(answer)) < 0);
	}
	answer = child > 0 ? await_answer(child, ends[0]) :
			     (struct answer){ VALUE_UNKNOWN, -errno };
	close(ends[0]);
	close(ends[1]);
	if (answer.rank != VALUE_UNKNOWN)
		put_decimal(text, answer.rank);
	return answer.error;
}
