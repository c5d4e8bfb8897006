// SPDX-License-Identifier: GPL-2.0-only
/* A process's rank in its job. It is the process's own word, from its environment. */
#include <ctype.h>
#include <stdlib.h>

#include "lib/live/sources.h"
#include "live/guard.h"

/* The innermost launcher comes first: under srun, torchrun's workers share one SLURM_PROCID. */
static const char *const variables[] = {
	"RANK=", "OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID=",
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

static int search_environment(const struct question *question, answer_fn *take, void *context)
{
	char text[sizeof("/proc/4294967295/environ")], *entry = NULL;
	size_t best = ARRAY_SIZE(variables), size = 0;
	u64 rank = VALUE_UNKNOWN;
	FILE *file;
	int err;

	snprintf(text, sizeof(text), "/proc/%u/environ", question->pid);
	file = fopen(text, "re");
	if (!file)
		return -errno;
	while (getdelim(&entry, &size, '\0', file) > 0)
		for (size_t i = 0; i < best; i++)
			if (starts_with(entry, variables[i]) &&
			    parse_rank(entry + strlen(variables[i]), &rank))
				best = i;
	err = ferror(file) ? -errno : 0;
	free(entry);
	fclose(file);
	if (err || rank == VALUE_UNKNOWN)
		return err;
	return take((struct span){ text, snprintf(text, sizeof(text), "%llu", rank) }, context);
}

/* Reading takes the lock on the process's memory, which one that hangs in a driver may hold. */
static struct guard guard = { search_environment, .limit_ms = 1000, .least_limit_ms = 100 };

int read_rank(const struct question *question, answer_fn *take, void *context)
{
	const int err = guard_ask(&guard, question, take, context, NULL);

	return err == -ENOMSG ? -ETIMEDOUT : err;
}

void stop_reading_ranks(void)
{
	guard_reset(&guard);
}
