/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as iproute2 prints them, and values as people read them. */
#ifndef OUT_TEXT_H
#define OUT_TEXT_H

#include "out/printer.h"

void text_put_record(struct writer *writer, const struct record *record,
		     const struct print_options *options);
/* A value alone, on one line. */
void text_put_value(struct writer *writer, const struct field *field, const struct value *value);

/* 512B, 1.5MiB */
void put_size(struct writer *writer, u64 bytes);
/* 800ns, 12.3us, 78.0s */
void put_duration(struct writer *writer, u64 nanoseconds);

#endif
