/* SPDX-License-Identifier: GPL-2.0-only */
/* Filling a struct layout from the modules' BTF and from tracefs. */
#ifndef LOADER_BPF_LAYOUT_H
#define LOADER_BPF_LAYOUT_H

#include "loader/kernel_btf.h"

#define LAYOUT_PARTS 32
#define GAP_SIZE 160

struct layout_findings {
	struct layout layout;
	char gaps[LAYOUT_PARTS][GAP_SIZE]; /* by bit */
};

/* Look for the @parts; the others stay unknown. */
void layout_find(struct layout_findings *findings, const struct kernel_btf *kernel, u32 parts);
/* Why one of @parts is not known, to complete "because ..."; NULL if all are. */
const char *layout_gap(const struct layout_findings *findings, u32 parts);

#endif
