// SPDX-License-Identifier: GPL-2.0-only
/* Devices in network namespaces that only a name keeps alive. */
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/map.h"
#include "lib/live/sources.h"
#include "live/netns.h"

struct visit {
	const char *path;
	struct writer *text;
};

static int take_device(struct span device, void *context)
{
	const struct visit *visit = context;

	put_format(visit->text, "%s/%s\n", visit->path,
		   span_string(device, RDMA_NLDEV_ATTR_DEV_NAME));
	return 0;
}

/* A name may be left of a namespace that has gone. */
static int list_inside(const char *path, struct writer *text)
{
	const int fd = netns_open(path);
	int home, err;

	if (fd < 0)
		return fd == -EINVAL || fd == -ENOENT ? 0 : fd;
	err = netns_enter(fd, &home);
	close(fd);
	if (err)
		return err;
	err = list_devices(NULL, take_device, &(struct visit){ path, text });
	return netns_return(home) ?: err;
}

static int find_used(struct map *used)
{
	struct stat netns;
	glob_t paths;
	int err = 0;

	glob("/proc/[0-9]*/ns", GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc && !err; i++) {
		char path[sizeof("/proc/4294967295/ns/net")];

		snprintf(path, sizeof(path), "%s/net", paths.gl_pathv[i]);
		if (!stat(path, &netns))
			err = map_put(used, netns.st_ino, used);
	}
	globfree(&paths);
	return err;
}

int read_stranded(const struct question *question, struct writer *text)
{
	struct map used = {};
	struct stat netns;
	glob_t names;
	int err;

	glob("/var/run/{,docker/}netns/*", GLOB_BRACE, NULL, &names);
	err = names.gl_pathc ? find_used(&used) : -ENOENT;
	for (size_t i = 0; i < names.gl_pathc && !err; i++)
		if (!stat(names.gl_pathv[i], &netns) && !map_get(&used, netns.st_ino))
			err = map_put(&used, netns.st_ino, &used) ?:
				      list_inside(names.gl_pathv[i], text);
	globfree(&names);
	map_clear(&used, NULL);
	return err;
}
