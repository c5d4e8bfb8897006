/* SPDX-License-Identifier: GPL-2.0-only */
/* Prometheus's text format. Samples come in any order, and go out metric by metric. */
#ifndef OUT_PROMETHEUS_H
#define OUT_PROMETHEUS_H

#include "base/writer.h"
#include "record/record.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* A sample has this label and all the outer ones. The value may hold any byte. */
struct label {
	const struct label *outer;
	const char *name, *value;
};

#define LABEL(outer, name, value) (&(const struct label){ outer, name, value })

/* Zeroed, it is empty. A failure sticks until exposition_finish(). */
struct exposition {
	struct family *families;
	size_t count;
	int error;
};

/* A @value of VALUE_UNKNOWN adds nothing. */
void exposition_add(struct exposition *exposition, const struct metric *metric,
		    const struct label *labels, u64 value);
/* A sample for each field that has a metric: of one record, or of the sum of several. */
void exposition_add_record(struct exposition *exposition, const struct record *record,
			   const struct label *labels);
void exposition_add_sum(struct exposition *exposition, const struct record *records, size_t count,
			const struct label *labels);
/* Write everything, or after a failure nothing, and leave @exposition empty. */
int exposition_finish(struct exposition *exposition, struct writer *out);

#endif
