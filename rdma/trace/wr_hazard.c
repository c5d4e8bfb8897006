// SPDX-License-Identifier: GPL-2.0-only
/* Whom a return probe could harm on this host. */
#include <stdlib.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "rdma/trace/wr.h"
#include "sys/file.h"

enum uprobe_hazard hazard_find(struct host *host)
{
	struct utsname names = {};
	enum uprobe_hazard hazard;
	char *cpus;

	uname(&names);
	hazard = uprobe_hazard_of(names.machine, names.release);
	cpus = hazard == HAZARD_SHADOW_STACK ? file_text(host, SOURCE_FILE, "/proc/cpuinfo") : NULL;
	if (cpus && !strstr(cpus, "user_shstk"))
		hazard = HAZARD_NONE;
	free(cpus);
	return hazard;
}

int hazard_check(struct host *host, enum uprobe_hazard hazard, u32 pid)
{
	char *threads, *rest;
	int err = 0;

	if (!hazard)
		return 0;
	rest = threads = file_text(host, SOURCE_FOLDER, "/proc/%u/task", pid);
	if (!threads)
		return error_set(ESRCH, "its threads cannot be listed");
	for (const char *id; !err && (id = strsep(&rest, "/")) && *id;) {
		char *status = file_text(host, SOURCE_FILE, "/proc/%u/task/%s/status", pid, id);

		err = status ? uprobe_check_thread(hazard, status) : 0;
		free(status);
	}
	free(threads);
	return err;
}
