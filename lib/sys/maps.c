// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/parse.h"
#include "sys/maps.h"

static u64 device_key(unsigned int major, unsigned int minor)
{
	return (u64)major << 32 | minor;
}

/* The devices of the hugetlbfs mounts. smaps would say too, but walks every page table. */
static int find_huge_mounts(FILE *mounts, struct ranges *devices)
{
	unsigned int major, minor;
	char *line = NULL;
	size_t size = 0;
	int err = 0;

	while (mounts && !err && getline(&line, &size, mounts) > 0) {
		struct range *device;

		if (!strstr(line, " - hugetlbfs ") ||
		    sscanf(line, "%*u %*u %u:%u", &major, &minor) != 2)
			continue;
		device = array_add(devices->list, devices->count);
		if (device)
			device->first = device->last = device_key(major, minor);
		else
			err = -ENOMEM;
	}
	free(line);
	return err;
}

static enum mapping_kind classify(const char *path, bool is_on_hugetlbfs)
{
	if (is_on_hugetlbfs || starts_with(path, "/anon_hugepage"))
		return MAPPING_HUGE_PAGES;
	if (!strcmp(path, "[heap]"))
		return MAPPING_HEAP;
	if (!strcmp(path, "[stack]"))
		return MAPPING_STACK;
	/* Shared anonymous memory goes by the name of /dev/zero. */
	if (!*path || *path == '[' || starts_with(path, "/dev/zero"))
		return MAPPING_ANONYMOUS;
	if (starts_with(path, "/dmabuf") ||
	    (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/")))
		return MAPPING_DEVICE;
	return MAPPING_FILE;
}

static int add_mapping(struct maps *maps, char *line, const struct ranges *huge_devices)
{
	unsigned int major, minor;
	struct mapping *mapping;
	u64 start, end;
	int path_at = 0;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%llx-%llx %*s %*x %x:%x %*u %n", &start, &end, &major, &minor,
		   &path_at) != 4 ||
	    !path_at)
		return 0;
	mapping = array_add(maps->list, maps->count);
	if (!mapping)
		return -ENOMEM;
	line += path_at;
	*mapping = (struct mapping){
		start, end, classify(line, ranges_contain(huge_devices, device_key(major, minor)))
	};
	if (mapping->kind <= MAPPING_ANONYMOUS || starts_with(line, "/anon_hugepage"))
		return 0;
	mapping->path = strdup(line);
	return mapping->path ? 0 : error_no_memory();
}

int maps_parse(FILE *file, FILE *mounts, struct maps *maps)
{
	struct ranges huge_devices = {};
	int err = find_huge_mounts(mounts, &huge_devices);
	char *line = NULL;
	size_t size = 0;

	while (!err && getline(&line, &size, file) > 0)
		err = add_mapping(maps, line, &huge_devices);
	free(line);
	free(huge_devices.list);
	return err;
}

static FILE *open_proc_file(u32 pid, const char *name)
{
	char path[sizeof("/proc/4294967295/mountinfo")];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return fopen(path, "re");
}

int maps_read(u32 pid, struct maps *maps)
{
	FILE *file = open_proc_file(pid, "maps"), *mounts = open_proc_file(pid, "mountinfo");
	int err = 0;

	*maps = (struct maps){};
	if (file) {
		err = maps_parse(file, mounts, maps);
		fclose(file);
	}
	if (mounts)
		fclose(mounts);
	return err;
}

static int compare_address(const void *key, const void *element)
{
	const struct mapping *mapping = element;
	const u64 address = *(const u64 *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *maps_find(const struct maps *maps, u64 address)
{
	if (!maps->count)
		return NULL;
	return bsearch(&address, maps->list, maps->count, sizeof(*maps->list), compare_address);
}

void maps_free(struct maps *maps)
{
	while (maps->count)
		free(maps->list[--maps->count].path);
	free(maps->list);
	maps->list = NULL;
}
