// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "health/process.h"
#include "sys/capability.h"
#include "sys/file.h"

#define ROOT "/proc/%u/root"

static const char *const library_folders[] = {
	"/usr/lib/x86_64-linux-gnu",
	"/usr/lib/aarch64-linux-gnu",
	"/usr/lib/powerpc64le-linux-gnu",
	"/usr/lib64",
	"/usr/lib",
	"/usr/local/lib64",
	"/usr/local/lib",
};

/* For free(); NULL if there is no answer. */
static char *ask(struct host *host, enum source source, u32 pid, const char *what)
{
	struct writer answer = WRITER_TO_MEMORY;
	char subject[128], *text = NULL;

	snprintf(subject, sizeof(subject), "%s of process %u", what, pid);
	if (!file_try(host, (struct question){ source, .pid = pid }, subject, &answer))
		text = strdup(writer_string(&answer));
	writer_free(&answer);
	return text;
}

static int read_choices(struct host *host, struct process_facts *process)
{
	char *variables = ask(host, SOURCE_VARIABLES, process->pid, "the environment");
	int err = 0;

	for (enum library i = 0; i < LIBRARIES && !err; i++)
		err = choice_parse(variables, i, &process->choices[i]);
	free(variables);
	return err;
}

static void read_mappings(struct host *host, struct process_facts *process)
{
	char *text = ask(host, SOURCE_MAPPINGS, process->pid, "the mappings");
	const char *count = text ? strchr(text, '\n') ?: text : NULL;

	process->allowances[ALLOWANCE_MAPPINGS] = (struct allowance){
		count ? strtoull(count, NULL, 10) : VALUE_UNKNOWN,
		file_try_number(host, "/proc/sys/vm/max_map_count"),
	};
	if (count != text)
		process->libibverbs = strndup(text, count - text);
	free(text);
}

int process_read(struct session *session, struct process_facts *process)
{
	struct host *host = session->host;
	const struct job *job = task_job(&session->tasks, process->pid);
	char *status = file_text(host, SOURCE_FILE, "/proc/%u/status", process->pid);

	snprintf(process->name, sizeof(process->name), "%s",
		 task_comm(&session->tasks, process->pid) ?: "");
	if (job)
		process->job = *job;
	cpus_parse(file_find_key(status, "Cpus_allowed_list"), &process->cpus);
	free(status);
	memlock_read(host, process->pid, &process->memlock);
	allowances_read(host, process->pid, process->allowances);
	read_mappings(host, process);
	return read_choices(host, process);
}

static const char *find_libibverbs(struct host *host, const struct process_facts *process)
{
	for (size_t i = 0; !process->libibverbs && i < ARRAY_SIZE(library_folders); i++)
		if (file_try_exists(host, ROOT "%s/libibverbs.so.1", process->pid,
				    library_folders[i]))
			return library_folders[i];
	return process->libibverbs;
}

static void read_libraries(struct host *host, struct process_facts *process)
{
	struct verbs_libraries *libraries = &process->libraries;
	const size_t earlier_gaps = host->gap_count;
	const char *folder = find_libibverbs(host, process);

	libraries->has_libibverbs = folder;
	if (folder) {
		libraries->is_private = !starts_with(folder, "/usr/lib");
		libraries->providers = file_try_text(host, SOURCE_FOLDER, ROOT "%s/libibverbs",
						     process->pid, folder);
		libraries->drivers = file_try_text(host, SOURCE_FOLDER, ROOT "/etc/libibverbs.d",
						   process->pid);
	}
	libraries->is_known = host->gap_count == earlier_gaps &&
			      process->allowances[ALLOWANCE_MAPPINGS].used != VALUE_UNKNOWN;
}

static void read_nodes(struct host *host, struct process_facts *process)
{
	const size_t earlier_gaps = host->gap_count;

	process->nodes = file_try_text(host, SOURCE_FOLDER, ROOT NODE_FOLDER, process->pid);
	if (!process->nodes && host->gap_count == earlier_gaps)
		process->nodes = strdup("");
}

void process_probe(struct host *host, struct process_facts *process)
{
	process->denied = ask(host, SOURCE_DENIED, process->pid, "the access to devices");
	process->has_other_files = has_other_files(host, process->pid);
	read_nodes(host, process);
	read_libraries(host, process);
	/* All is missing from the root of one that has ended. */
	if (file_status(host, &(struct stat){}, ROOT, process->pid)) {
		process->libraries.is_known = false;
		free(process->nodes);
		process->nodes = NULL;
	}
}

void process_free(struct process_facts *process)
{
	for (enum library i = 0; i < LIBRARIES; i++)
		free(process->choices[i].entries);
	free(process->cpus.list);
	free(process->libibverbs);
	map_clear(&process->holdings, free);
	free(process->denied);
	free(process->nodes);
	free(process->libraries.providers);
	free(process->libraries.drivers);
}
