/* SPDX-License-Identifier: GPL-2.0-only */
/* Host names folded into ranges, as Slurm and clush write them: gpu[001-064,070],login1 */
#ifndef BASE_HOSTLIST_H
#define BASE_HOSTLIST_H

#include "base/writer.h"

/* Sorts @names. One that repeats is written once. */
void put_hostlist(struct writer *writer, const char **names, size_t count);

#endif
