/* SPDX-License-Identifier: GPL-2.0-only */
/* Byte strings set aside to be read back in order, on disk once they are many. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include <stdio.h>

#include "base/writer.h"

struct spool {
	struct writer recent; /* what is not in @file */
	FILE *file;
	size_t chunks; /* in @file */
	bool has_no_disk;
};

#define SPOOL_EMPTY ((struct spool){ .recent = WRITER_TO_MEMORY })

typedef int spool_fn(const char *bytes, size_t length, void *context);

/* @length is far below a megabyte. */
int spool_add(struct spool *spool, u32 tag, const void *bytes, size_t length);
/* Visit the strings that have @tag. They are aligned to four bytes. */
int spool_replay(struct spool *spool, u32 tag, spool_fn *visit, void *context);
void spool_free(struct spool *spool);

#endif
