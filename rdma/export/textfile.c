// SPDX-License-Identifier: GPL-2.0-only
/* Metrics in a file, for node_exporter's textfile collector. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/export/scrape.h"

/* The collector runs as another user. */
#define FILE_MODE 0644

/* Closes @fd. Returns 0 or a positive errno. */
static int fill(int fd, const struct writer *text)
{
	struct writer file = WRITER_TO_FD(fd);
	int code;

	put_bytes(&file, text->data, text->length);
	code = -writer_flush(&file);
	writer_free(&file);
	if (!code && (fchmod(fd, FILE_MODE) || fsync(fd)))
		code = errno;
	return close(fd) && !code ? errno : code;
}

/* Returns 0 or a positive errno. The draft does not end in ".prom", so it is not collected. */
static int replace(const char *path, const struct writer *text)
{
	char draft[PATH_MAX];
	int fd, code;

	if (snprintf(draft, sizeof(draft), "%s.XXXXXX", path) >= (int)sizeof(draft))
		return ENAMETOOLONG;
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return errno;
	code = fill(fd, text);
	if (!code && rename(draft, path))
		code = errno;
	if (code)
		unlink(draft);
	return code;
}

int scrape_to_file(struct scrape *scrape, const char *path)
{
	struct writer text = WRITER_TO_MEMORY;
	struct stat old;
	int err, code;

	/* As root, the rename would do away with a device node or a link. */
	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		return error_set(EINVAL, "cannot replace %s: it is not a regular file", path);
	err = scrape_run(scrape, &text);
	code = err ? 0 : replace(path, &text);
	writer_free(&text);
	return code ? error_errno(code, "cannot write %s", path) : err;
}
