// SPDX-License-Identifier: GPL-2.0-only
/* The questions that read a process's memory: its environment and its maps. */
#include <ctype.h>
#include <stdlib.h>

#include "lib/live/sources.h"
#include "live/guard.h"

#define MAX_VARIABLE 4096

/* The innermost launcher comes first: under srun, torchrun's workers share one SLURM_PROCID. */
static const char *const rank_variables[] = {
	"RANK=", "OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID=",
};

/* An environment holds secrets, so no others leave this file. */
static const char *const device_variables[] = {
	"NCCL_IB_DISABLE=", "NCCL_IB_HCA=",	 "NCCL_IB_GID_INDEX=",	  "NCCL_IB_TC=",
	"UCX_NET_DEVICES=", "UCX_IB_GID_INDEX=", "UCX_IB_TRAFFIC_CLASS=",
};

struct reading {
	struct writer text;
	size_t count;
	size_t best; /* of rank_variables */
};

static bool is_rank(const char *text)
{
	char *end;

	return isdigit((u8)*text) && strtoull(text, &end, 10) <= UINT32_MAX && !*end;
}

static void take_rank(const char *entry, struct reading *reading)
{
	for (size_t i = 0; i < reading->best; i++) {
		if (!starts_with(entry, rank_variables[i]) ||
		    !is_rank(entry + strlen(rank_variables[i])))
			continue;
		reading->best = i;
		reading->text.length = 0;
		put_decimal(&reading->text, strtoull(entry + strlen(rank_variables[i]), NULL, 10));
	}
}

static void take_variable(const char *entry, struct reading *reading)
{
	for (size_t i = 0; i < ARRAY_SIZE(device_variables); i++)
		if (starts_with(entry, device_variables[i]))
			put_format(&reading->text, "%.*s\n",
				   (int)min_u64(strcspn(entry, "\n"), MAX_VARIABLE), entry);
}

static void take_mapping(const char *line, struct reading *reading)
{
	const char *library = strstr(line, "/libibverbs.so"), *path = strchr(line, '/');

	reading->count++;
	if (library && !reading->text.length)
		put_format(&reading->text, "%.*s\n", (int)(library - path), path);
}

static int read_memory(const struct question *question, answer_fn *take, void *context)
{
	struct reading reading = { WRITER_TO_MEMORY, .best = ARRAY_SIZE(rank_variables) };
	const bool is_maps = question->source == SOURCE_MAPPINGS;
	void (*const take_entry)(const char *, struct reading *) = is_maps ? take_mapping :
								   question->source == SOURCE_RANK ?
									     take_rank :
									     take_variable;
	char path[sizeof("/proc/4294967295/environ")], *entry = NULL;
	size_t size = 0;
	FILE *file;
	int err;

	snprintf(path, sizeof(path), "/proc/%u/%s", question->pid, is_maps ? "maps" : "environ");
	file = fopen(path, "re");
	if (!file)
		return -errno;
	while (getdelim(&entry, &size, is_maps ? '\n' : '\0', file) > 0)
		take_entry(entry, &reading);
	err = ferror(file) ? -errno : 0;
	free(entry);
	fclose(file);
	if (is_maps)
		put_decimal(&reading.text, reading.count);
	err = err ?: -reading.text.error;
	if (!err && reading.text.length)
		err = take((struct span){ reading.text.data, reading.text.length }, context);
	writer_free(&reading.text);
	return err;
}

/* Reading takes the lock on the process's memory, which one that hangs in a driver may hold. */
static struct guard guard = { read_memory, .limit_ms = 1000, .least_limit_ms = 100,
			      .needs_no_files = true };

int read_process_memory(const struct question *question, answer_fn *take, void *context)
{
	const int err = guard_ask(&guard, question, take, context, NULL);

	return err == -ENOMSG ? -ETIMEDOUT : err;
}

void stop_reading_memory(void)
{
	guard_reset(&guard);
}
