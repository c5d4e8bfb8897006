// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/parse.h"
#include "sys/file.h"
#include "sys/maps.h"

static u64 device_key(unsigned int major, unsigned int minor)
{
	return (u64)major << 32 | minor;
}

/* The devices of the hugetlbfs mounts. smaps would say too, but walks every page table. */
static int find_huge_mounts(char *mounts, struct ranges *devices)
{
	unsigned int major, minor;
	const char *line;

	while ((line = strsep(&mounts, "\n"))) {
		struct range *device;

		if (!strstr(line, " - hugetlbfs ") ||
		    sscanf(line, "%*u %*u %u:%u", &major, &minor) != 2)
			continue;
		device = array_add(devices->list, devices->count);
		if (!device)
			return -ENOMEM;
		device->first = device->last = device_key(major, minor);
	}
	return 0;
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

static int add_mapping(struct maps *maps, const char *line, const struct ranges *huge_devices)
{
	unsigned int major, minor;
	struct mapping *mapping;
	u64 start, end, offset;
	int path_at = 0;

	if (sscanf(line, "%llx-%llx %*s %llx %x:%x %*u %n", &start, &end, &offset, &major, &minor,
		   &path_at) != 5 ||
	    !path_at)
		return 0;
	mapping = array_add(maps->list, maps->count);
	if (!mapping)
		return -ENOMEM;
	line += path_at;
	*mapping = (struct mapping){
		start,
		end,
		classify(line, ranges_contain(huge_devices, device_key(major, minor))),
		.offset = offset,
	};
	if (mapping->kind <= MAPPING_ANONYMOUS || starts_with(line, "/anon_hugepage"))
		return 0;
	mapping->path = strdup(line);
	return mapping->path ? 0 : error_no_memory();
}

int maps_parse(char *text, char *mounts, struct maps *maps)
{
	struct ranges huge_devices = {};
	int err = find_huge_mounts(mounts, &huge_devices);

	*maps = (struct maps){};
	while (!err && text)
		err = add_mapping(maps, strsep(&text, "\n"), &huge_devices);
	free(huge_devices.list);
	return err;
}

int maps_read(struct host *host, u32 pid, struct maps *maps)
{
	char *text = file_text(host, SOURCE_FILE, "/proc/%u/maps", pid);
	char *mounts = file_text(host, SOURCE_FILE, "/proc/%u/mountinfo", pid);
	const int err = maps_parse(text, mounts, maps);

	free(text);
	free(mounts);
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
