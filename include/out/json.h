/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as JSON objects. */
#ifndef OUT_JSON_H
#define OUT_JSON_H

#include "out/printer.h"

void json_put_record(struct writer *writer, const struct record *record,
		     const struct print_options *options);
/* A quoted string that is valid UTF-8 and safe on a terminal, whatever @text holds. */
void json_put_string(struct writer *writer, const char *text);

#endif
