// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/parse.h"
#include "sys/capability.h"
#include "sys/file.h"
#include "sys/limits.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define CGROUP_V1_ROOT CGROUP_ROOT "/rdma"
#define CGROUP_HYBRID_ROOT CGROUP_ROOT "/unified"
#define LIMITS_UNKNOWN "the limits of some cgroups are unknown: "
#define FILES_LINE "\nMax open files"
#define KIB 1024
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

static u64 soft_limit(const char *limits, const char *name)
{
	const char *line = strstr(limits, name);

	return line ? number_or_unlimited(line + strlen(name)) : VALUE_UNKNOWN;
}

static u64 status_number(const char *status, const char *key, u64 unit)
{
	const char *value = file_find_key(status, key);

	return value ? strtoull(value, NULL, 10) * unit : VALUE_UNKNOWN;
}

static u64 count_files(struct host *host, u32 pid)
{
	char *names = file_try_text(host, SOURCE_FOLDER, "/proc/%u/fd", pid);
	u64 count = names ? 0 : VALUE_UNKNOWN;

	for (const char *at = names; at && *at; at++)
		count += *at == '/';
	free(names);
	return count;
}

void allowances_read(struct host *host, u32 pid, struct allowance allowances[ALLOWANCES])
{
	struct allowance *files = &allowances[ALLOWANCE_FILES];
	char text[TEXT_SIZE];
	u64 room;

	file_read(host, text, sizeof(text), "/proc/%u/limits", pid);
	allowances[ALLOWANCE_ADDRESS_SPACE].limit = soft_limit(text, "\nMax address space");
	allowances[ALLOWANCE_DATA].limit = soft_limit(text, "\nMax data size");
	files->limit = soft_limit(text, FILES_LINE);
	sscanf(strstr(text, FILES_LINE) ?: "", FILES_LINE " %*s %llu", &files->ceiling);

	file_read(host, text, sizeof(text), "/proc/%u/status", pid);
	allowances[ALLOWANCE_ADDRESS_SPACE].used = status_number(text, "VmSize", KIB);
	allowances[ALLOWANCE_DATA].used = status_number(text, "VmData", KIB);
	room = status_number(text, "FDSize", 1);
	files->used = room > files->limit / 2 ? count_files(host, pid) : VALUE_UNKNOWN;
}

void cpus_parse(const char *text, struct ranges *cpus)
{
	char *list = text ? strndup(text, strcspn(text, "\n")) : NULL;

	if (list && parse_ranges("CPUs", list, UINT32_MAX, cpus))
		cpus->count = 0;
	free(list);
}

void memlock_read(struct host *host, u32 pid, struct memlock *memlock)
{
	const char *capabilities;
	char text[TEXT_SIZE];

	file_read(host, text, sizeof(text), "/proc/%u/limits", pid);
	memlock->limit = soft_limit(text, "\nMax locked memory");

	file_read(host, text, sizeof(text), "/proc/%u/status", pid);
	capabilities = file_find_key(text, "CapEff");
	memlock->pinned = status_number(text, "VmPin", KIB);

	if (memlock->pinned == VALUE_UNKNOWN || memlock->limit == VALUE_UNKNOWN || !capabilities)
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
		struct cgroup_limit limit = { max[i], current[i], .root = root,
					      .path_length = length };

		limit.headroom = headroom(limit.max, limit.current);
		if (limit.current != VALUE_UNLIMITED && limit.headroom < limits[i].headroom)
			limits[i] = limit;
	}
}

static bool is_unified_root(struct host *host, const char *folder)
{
	return file_read_optional(host, (char[1]){}, 1, "%s/cgroup.controllers", folder) != -ENOENT;
}

/* Where the rdma controller is mounted; NULL if it is not. */
static const char *find_root(struct host *host)
{
	const int err = file_status(host, &(struct stat){}, CGROUP_V1_ROOT "/tasks");

	if (!err)
		return CGROUP_V1_ROOT;
	if (!file_is_absent(err) && !is_unread(err))
		host_note_gap(host, "cannot read " CGROUP_V1_ROOT ": %s", strerror(-err));
	if (is_unified_root(host, CGROUP_ROOT))
		return CGROUP_ROOT;
	return is_unified_root(host, CGROUP_HYBRID_ROOT) ? CGROUP_HYBRID_ROOT : NULL;
}

static void clear_limits(struct cgroup_limit *limits)
{
	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++)
		limits[i] = (struct cgroup_limit){ .headroom = VALUE_UNLIMITED };
}

int cgroup_limits_read(struct host *host, const char *cgroup, const char *device,
		       struct cgroup_limit limits[CGROUP_RESOURCES])
{
	const size_t earlier_gaps = host->gap_count;
	const char *root = find_root(host);

	clear_limits(limits);
	if (starts_with(cgroup, "/../") || !strcmp(cgroup, "/.."))
		return error_set(EOPNOTSUPP,
				 LIMITS_UNKNOWN "they lie outside this cgroup namespace");
	/* The root cgroup can have no limit. */
	if (!root)
		return !strcmp(cgroup, "/") ?
			       0 :
			       error_set(EOPNOTSUPP, LIMITS_UNKNOWN CGROUP_ROOT " is not mounted");

	/* The top counts too: in a cgroup namespace it is not the real root. */
	for (const char *end = strchr(cgroup, '\0'); end; end = memrchr(cgroup, '/', end - cgroup))
		read_level(host, root, cgroup, end - cgroup, device, limits);
	if (host->gap_count == earlier_gaps)
		return 0;
	clear_limits(limits);
	return error_set(EREMOTEIO, LIMITS_UNKNOWN "their files cannot be read");
}
