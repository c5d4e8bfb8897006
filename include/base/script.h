/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a batch file as lines of words. */
#ifndef BASE_SCRIPT_H
#define BASE_SCRIPT_H

#include <stdio.h>

#include "base/types.h"

#define SCRIPT_MAX_LINE ((size_t)64 * 1024)

struct script {
	FILE *file;
	unsigned long line_number; /* where the last command ended */
	size_t length;
	char line[SCRIPT_MAX_LINE + 1];
	char *words[SCRIPT_MAX_LINE / 2 + 2]; /* NULL ends them */
	char **after_dashes;		      /* the word that followed a bare "--", or NULL */
};

/*
 * Fill @script->words with the next command: returns 1, or 0 at the end. After
 * -EINVAL the next line can be read; after any other error the file is no script.
 */
int script_next(struct script *script);

#endif
