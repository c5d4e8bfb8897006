// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/replace.h"

static int name_in_folder(const char *path, const char *name, char result[PATH_MAX])
{
	const char *slash = strrchr(path, '/');
	const int length = slash ? slash + 1 - path : 0;

	return snprintf(result, PATH_MAX, "%.*s%s", length, path, name) < PATH_MAX ? 0 :
										     ENAMETOOLONG;
}

int replace_check(const char *path)
{
	char folder[PATH_MAX];
	struct stat old;
	int code;

	/* As root, the rename would do away with a device node or a link. */
	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		return error_set(EINVAL, "cannot replace %s: it is not a regular file", path);
	code = *path ? name_in_folder(path, ".", folder) : ENOENT;
	if (!code && faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS))
		code = errno;
	return code ? error_errno(code, "cannot write %s", path) : 0;
}

/* Returns 0 or a positive errno. */
static int write_and_rename(char *draft, const char *path, mode_t mode, fill_fn *fill,
			    const void *content)
{
	const int fd = mkostemp(draft, O_CLOEXEC);
	int code;

	if (fd < 0)
		return errno;
	code = -fill(fd, content);
	if (!code && (fchmod(fd, mode) || fsync(fd)))
		code = errno;
	if (close(fd) && !code)
		code = errno;
	if (!code && rename(draft, path))
		code = errno;
	if (code)
		unlink(draft);
	return code;
}

int replace_file(const char *path, mode_t mode, fill_fn *fill, const void *content)
{
	char draft[PATH_MAX];
	sigset_t all, old;
	/* Hidden, so that those who read the whole folder pass it over. */
	int code = name_in_folder(path, ".rdma.XXXXXX", draft);

	/* A signal would leave the draft behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	code = code ?: write_and_rename(draft, path, mode, fill, content);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return code ? error_errno(code, "cannot write %s", path) : 0;
}
