/* SPDX-License-Identifier: GPL-2.0-only */
/* Histograms as people read them. */
#ifndef OUT_BARS_H
#define OUT_BARS_H

#include "base/writer.h"
#include "record/histogram.h"

/* Draw a histogram of KIND_NANOSECONDS or KIND_BYTES, with a bar for each power of two. */
void put_bars(struct writer *writer, const struct histogram *histogram, enum kind unit);

#endif
