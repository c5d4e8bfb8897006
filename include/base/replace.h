/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a file so that a reader sees the old one or the new, never a part. */
#ifndef BASE_REPLACE_H
#define BASE_REPLACE_H

#include <sys/types.h>

/* Returns a negative errno without a message. */
typedef int fill_fn(int fd, const void *content);

/* Call it before the work of making the content. */
int replace_check(const char *path);
int replace_file(const char *path, mode_t mode, fill_fn *fill, const void *content);

#endif
