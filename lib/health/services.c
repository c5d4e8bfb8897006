// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the facts that concern only the whole host: daemons, storage and namespaces. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "lib/health/gather.h"
#include "sys/capability.h"
#include "sys/file.h"

/* Those of Slurm, PBS, Grid Engine and LSF */
#define BATCH_DAEMONS "/slurmd/pbs_mom/sge_execd/sbatchd/"
#define NVME_FOLDER "/sys/class/nvme"

bool is_batch_daemon(const char *name)
{
	char entry[sizeof(BATCH_DAEMONS) + 1];

	snprintf(entry, sizeof(entry), "/%s/", name);
	return strstr(BATCH_DAEMONS, entry);
}

static bool is_whole_host(const struct facts *facts)
{
	return !facts->process_count && !facts->device;
}

static int add_daemon(struct session *session, struct facts *facts, u32 pid)
{
	struct process_facts *daemon;
	u64 uid;

	/* Any user can take that name. */
	if (!task_uid(&session->tasks, pid, &uid) || uid)
		return 0;
	daemon = array_add(facts->daemons, facts->daemon_count);
	if (!daemon)
		return -ENOMEM;
	daemon->pid = pid;
	snprintf(daemon->name, sizeof(daemon->name), "%s", task_comm(&session->tasks, pid) ?: "");
	memlock_read(session->host, pid, &daemon->memlock);
	return 0;
}

int gather_daemons(struct session *session, const struct scope *scope, struct facts *facts)
{
	struct writer pids = WRITER_TO_MEMORY;
	int err = 0;

	if (!is_whole_host(facts) || !facts->device_count)
		return 0;
	file_try(session->host, (struct question){ SOURCE_NAMED, .name = BATCH_DAEMONS },
		 "which batch system runs", &pids);
	for (const char *at = writer_string(&pids); *at && !err; at += *at == '/') {
		err = add_daemon(session, facts, strtoul(at, NULL, 10));
		at += strcspn(at, "/");
	}
	writer_free(&pids);
	return err;
}

static int add_controller(struct host *host, struct facts *facts, const char *name)
{
	struct controller_facts *controller;
	char transport[16];

	file_read(host, transport, sizeof(transport), NVME_FOLDER "/%s/transport", name);
	if (strcmp(transport, "rdma") != 0)
		return 0;
	controller = array_add(facts->controllers, facts->controller_count);
	if (!controller)
		return -ENOMEM;
	snprintf(controller->name, sizeof(controller->name), "%s", name);
	file_read(host, controller->state, sizeof(controller->state), NVME_FOLDER "/%s/state",
		  name);
	file_read(host, controller->address, sizeof(controller->address), NVME_FOLDER "/%s/address",
		  name);
	return 0;
}

int gather_controllers(struct session *session, const struct scope *scope, struct facts *facts)
{
	char *names = is_whole_host(facts) ?
			      file_try_text(session->host, SOURCE_FOLDER, NVME_FOLDER) :
			      NULL;
	int err = 0;

	for (char *rest = names; rest && *rest && !err;)
		err = add_controller(session->host, facts, strsep(&rest, "/"));
	free(names);
	return err;
}

int gather_stranded(struct session *session, const struct scope *scope, struct facts *facts)
{
	struct writer text = WRITER_TO_MEMORY;

	if (!is_whole_host(facts) || facts->netns_is_shared || !facts->hidden_devices)
		return 0;
	if (!in_host_pid_namespace(session->host) ||
	    !has_host_capability(session->host, CAP_SYS_PTRACE))
		return facts_note(facts,
				  "only root on the host can tell which namespaces have a process");
	if (!file_try(session->host, (struct question){ SOURCE_STRANDED },
		      "the devices of other namespaces", &text))
		facts->stranded = strdup(writer_string(&text));
	writer_free(&text);
	return 0;
}
