// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "sys/capability.h"
#include "sys/file.h"
#include "sys/limits.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define CGROUP_V1_ROOT CGROUP_ROOT "/rdma"
#define MEMLOCK_LINE "\nMax locked memory"
#define TEXT_SIZE 16384

static u64 number_or_unlimited(const char *text)
{
	char *end;
	const u64 number = strtoull(text, &end, 10);

	return end == text ? VALUE_UNLIMITED : number;
}

static u64 headroom(u64 limit, u64 used)
{
	return limit == VALUE_UNLIMITED ? limit : limit - min_u64(used, limit);
}

void memlock_read(struct host *host, u32 pid, struct memlock *memlock)
{
	const char *pinned, *capabilities, *limit;
	char text[TEXT_SIZE];

	file_read(host, text, sizeof(text), "/proc/%u/limits", pid);
	limit = strstr(text, MEMLOCK_LINE);
	memlock->limit = limit ? number_or_unlimited(limit + strlen(MEMLOCK_LINE)) : VALUE_UNKNOWN;

	file_read(host, text, sizeof(text), "/proc/%u/status", pid);
	pinned = file_find_key(text, "VmPin");
	capabilities = file_find_key(text, "CapEff");
	memlock->pinned = pinned ? strtoull(pinned, NULL, 10) * 1024 : VALUE_UNKNOWN;

	if (!pinned || !limit || !capabilities)
		memlock->headroom = VALUE_UNKNOWN;
	else if (strtoull(capabilities, NULL, 16) & BIT(CAP_IPC_LOCK) &&
		 in_host_user_namespace(host, pid))
		memlock->headroom = VALUE_UNLIMITED;
	else
		memlock->headroom = headroom(memlock->limit, memlock->pinned);
}

/* Lines read "DEVICE hca_handle=N hca_object=N", where N may be "max". */
bool cgroup_amounts_parse(char *text, const char *device, u64 amounts[CGROUP_RESOURCES])
{
	static const char *const keys[CGROUP_RESOURCES] = { " hca_handle=", " hca_object=" };
	bool is_found = false;
	const char *line;

	while (!is_found && (line = strsep(&text, "\n")))
		is_found = starts_with(line, device) && starts_with(line + strlen(device), " hca_");
	for (enum cgroup_resource i = 0; is_found && i < CGROUP_RESOURCES; i++) {
		const char *amount = strstr(line + strlen(device), keys[i]);

		amounts[i] = amount ? number_or_unlimited(amount + strlen(keys[i])) :
				      VALUE_UNLIMITED;
	}
	return is_found;
}

static bool read_amounts(struct host *host, const char *folder, const char *name,
			 const char *device, u64 *amounts)
{
	char *text = file_text(host, SOURCE_FILE, "%s/%s", folder, name);
	const bool is_found = cgroup_amounts_parse(text, device, amounts);

	free(text);
	return is_found;
}

static void read_level(struct host *host, const char *root, const char *cgroup, int length,
		       const char *device, struct cgroup_limit *limits)
{
	u64 max[CGROUP_RESOURCES], current[CGROUP_RESOURCES];
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s%.*s", root, length, cgroup);
	if (!read_amounts(host, folder, "rdma.max", device, max) ||
	    !read_amounts(host, folder, "rdma.current", device, current))
		return;
	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++) {
		struct cgroup_limit limit = { max[i], current[i], .path_length = length };

		limit.headroom = headroom(limit.max, limit.current);
		if (limit.current != VALUE_UNLIMITED && limit.headroom < limits[i].headroom)
			limits[i] = limit;
	}
}

void cgroup_limits_read(struct host *host, const char *cgroup, const char *device,
			struct cgroup_limit limits[CGROUP_RESOURCES])
{
	const bool is_v1 = !file_status(host, &(struct stat){}, CGROUP_V1_ROOT "/tasks");
	const char *root = is_v1 ? CGROUP_V1_ROOT : CGROUP_ROOT;

	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++)
		limits[i] = (struct cgroup_limit){ .headroom = VALUE_UNLIMITED };
	/* The top counts too: in a cgroup namespace it is not the real root. */
	for (const char *end = strchr(cgroup, '\0'); end; end = memrchr(cgroup, '/', end - cgroup))
		read_level(host, root, cgroup, end - cgroup, device, limits);
}
