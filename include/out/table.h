/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records as aligned columns under a heading. A missing value is "-", and a
 * column without any value is left out.
 */
#ifndef OUT_TABLE_H
#define OUT_TABLE_H

#include "out/printer.h"

/* The first record makes *@table; the others must have its schema. */
int table_add(struct table **table, const struct record *record,
	      const struct print_options *options);
void table_print(const struct table *table, struct writer *writer);
void table_free(struct table *table);

#endif
