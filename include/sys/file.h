/* SPDX-License-Identifier: GPL-2.0-only */
/* Small files of /proc and sysfs. Missing ones are routine, so no message is left. */
#ifndef SYS_FILE_H
#define SYS_FILE_H

#include <sys/types.h>

#include "base/types.h"

/*
 * Read the start of a file into @text, without its last newline and terminated.
 * Returns the length or a negative errno.
 */
__printf(3, 4) ssize_t file_read(char *text, size_t size, const char *path_format, ...);
/* What follows "@key:" and its white space at the start of a line, or NULL. */
const char *file_find_key(const char *text, const char *key);

#endif
