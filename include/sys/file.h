/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files of /proc, sysfs and /dev. Missing ones are routine, so no message is left.
 * Any other failure to read one is a gap of the host, of which the command warns.
 */
#ifndef SYS_FILE_H
#define SYS_FILE_H

#include <sys/stat.h>

#include "host/host.h"

/* The answer of @source about a path, for free(); NULL if there is none. */
__printf(3, 4) char *file_text(struct host *host, enum source source, const char *path_format, ...);
/*
 * Read the start of a file into @text, without its last newline and terminated.
 * Returns the length or a negative errno.
 */
__printf(4, 5) ssize_t
	file_read(struct host *host, char *text, size_t size, const char *path_format, ...);
/* The same for a caller that deals with every failure, also with an older snapshot's. */
__printf(4, 5) ssize_t file_read_optional(struct host *host, char *text, size_t size,
					  const char *path_format, ...);
/* Does @err say that there is no such file, process or value? */
bool file_is_absent(int err);
/* Its failure is no gap. Fills only the mode, the device that it stands for, and the inode. */
__printf(3, 4) int file_status(struct host *host, struct stat *status, const char *path_format,
			       ...);

/*
 * For what older snapshots lack, which is then a gap too, and no failure of the command.
 * The first takes any question, and names the gap by @what.
 */
int file_try(struct host *host, struct question question, const char *what, struct writer *answer);
__printf(3, 4) char *file_try_text(struct host *host, enum source source, const char *path_format,
				   ...);
__printf(2, 3) bool file_try_exists(struct host *host, const char *path_format, ...);
/* VALUE_UNKNOWN unless the file begins with a number, decimal or after "0x". */
__printf(2, 3) u64 file_try_number(struct host *host, const char *path_format, ...);

/* In words, the failure @err that a question without a message has just had. */
const char *file_failure(int err);

/* What follows "@key:" and its white space at the start of a line, or NULL. */
const char *file_find_key(const char *text, const char *key);
/* The same for "@key=". Its value ends at a newline. */
const char *file_find_setting(const char *text, const char *key);

#endif
