// SPDX-License-Identifier: GPL-2.0-only
/* A folder of the made-up host is what the paths of its files imply. */
#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "tests/fuzz/fuzz.h"

typeof(stat) __wrap_stat;

struct folder {
	char *path;
	struct dirent *entries;
	size_t count, position;
};

/* The one that dirfd() was last asked about. */
static const struct folder *current;

static void add_entry(struct folder *folder, struct span path)
{
	const size_t start = strlen(folder->path) + 1;
	struct dirent entry = {};

	if (path.length <= start || path.data[start - 1] != '/' ||
	    memcmp(path.data, folder->path, start - 1) != 0)
		return;
	memcpy(entry.d_name, path.data + start, min_u64(path.length - start, NAME_MAX));
	*strchrnul(entry.d_name, '/') = '\0';
	for (size_t i = 0; i < folder->count; i++)
		if (!strcmp(folder->entries[i].d_name, entry.d_name))
			return;
	*array_add(folder->entries, folder->count) = entry;
}

FAKE(int, closedir, DIR *handle)
{
	struct folder *folder = (struct folder *)handle;

	free(folder->entries);
	free(folder->path);
	free(folder);
	return 0;
}

FAKE(DIR *, opendir, const char *path)
{
	struct folder *folder = calloc(1, sizeof(*folder));
	const struct file *file;

	folder->path = strdup(path);
	for (size_t i = 0; (file = file_at(i)); i++)
		add_entry(folder, file->path);
	if (folder->count)
		return (DIR *)folder;
	__wrap_closedir((DIR *)folder);
	errno = ENOENT;
	return NULL;
}

FAKE(struct dirent *, readdir, DIR *handle)
{
	struct folder *folder = (struct folder *)handle;

	return folder->position < folder->count ? &folder->entries[folder->position++] : NULL;
}

FAKE(int, dirfd, DIR *handle)
{
	current = (const struct folder *)handle;
	return 0;
}

FAKE(int, statx, int fd, const char *name, int flags, unsigned int mask, struct statx *result)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", current->path, name);
	if (__wrap_stat(path, &status))
		return -1;
	*result = (struct statx){ .stx_mode = status.st_mode,
				  .stx_rdev_major = major(status.st_rdev),
				  .stx_rdev_minor = minor(status.st_rdev) };
	return 0;
}

FAKE(int, glob, const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *paths)
{
	const struct file *file;

	if (!(flags & GLOB_APPEND))
		*paths = (glob_t){};
	for (size_t i = 0; (file = file_at(i)); i++) {
		char *path = strndup(file->path.data, file->path.length);

		if (fnmatch(pattern, path, FNM_PATHNAME))
			free(path);
		else
			*array_add(paths->gl_pathv, paths->gl_pathc) = path;
	}
	return paths->gl_pathc ? 0 : GLOB_NOMATCH;
}

FAKE(void, globfree, glob_t *paths)
{
	while (paths->gl_pathc)
		free(paths->gl_pathv[--paths->gl_pathc]);
	free(paths->gl_pathv);
}
