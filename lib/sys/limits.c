// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

void memlock_read(u32 pid, struct memlock *memlock)
{
	const char *pinned, *capabilities, *limit;
	char text[TEXT_SIZE];

	file_read(text, sizeof(text), "/proc/%u/limits", pid);
	limit = strstr(text, MEMLOCK_LINE);
	memlock->limit = limit ? number_or_unlimited(limit + strlen(MEMLOCK_LINE)) : VALUE_UNKNOWN;

	file_read(text, sizeof(text), "/proc/%u/status", pid);
	pinned = file_find_key(text, "VmPin");
	capabilities = file_find_key(text, "CapEff");
	memlock->pinned = pinned ? strtoull(pinned, NULL, 10) * 1024 : VALUE_UNKNOWN;

	if (!pinned || !limit || !capabilities)
		memlock->headroom = VALUE_UNKNOWN;
	else if (strtoull(capabilities, NULL, 16) & BIT(CAP_IPC_LOCK) &&
		 in_host_user_namespace(pid))
		memlock->headroom = VALUE_UNLIMITED;
	else
		memlock->headroom = headroom(memlock->limit, memlock->pinned);
}

/* Lines read "DEVICE hca_handle=N hca_object=N", where N may be "max". */
static u64 find_amount(const char *text, const char *device, enum cgroup_resource resource)
{
	const char *key = resource == CGROUP_HANDLES ? " hca_handle=" : " hca_object=";
	const size_t length = strlen(device);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!strncmp(line, device, length) && !strncmp(line + length, " hca_", 5)) {
			const char *amount = strstr(line + length, key);

			return amount ? number_or_unlimited(amount + strlen(key)) : VALUE_UNLIMITED;
		}
	}
	return VALUE_UNLIMITED;
}

static void read_level(const char *root, const char *cgroup, int length, const char *device,
		       struct cgroup_limit *limits)
{
	char max[TEXT_SIZE], current[TEXT_SIZE];

	if (file_read(max, sizeof(max), "%s%.*s/rdma.max", root, length, cgroup) <= 0)
		return;
	file_read(current, sizeof(current), "%s%.*s/rdma.current", root, length, cgroup);
	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++) {
		struct cgroup_limit limit = { find_amount(max, device, i),
					      find_amount(current, device, i),
					      .path_length = length };

		limit.headroom = headroom(limit.max, limit.current);
		if (limit.current != VALUE_UNLIMITED && limit.headroom < limits[i].headroom)
			limits[i] = limit;
	}
}

void cgroup_limits_read(const char *cgroup, const char *device,
			struct cgroup_limit limits[CGROUP_RESOURCES])
{
	const char *root = access(CGROUP_V1_ROOT "/tasks", F_OK) ? CGROUP_ROOT : CGROUP_V1_ROOT;

	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++)
		limits[i] = (struct cgroup_limit){ .headroom = VALUE_UNLIMITED };
	/* The top counts too: in a cgroup namespace it is not the real root. */
	for (const char *end = strchr(cgroup, '\0'); end; end = memrchr(cgroup, '/', end - cgroup))
		read_level(root, cgroup, end - cgroup, device, limits);
}
