/* SPDX-License-Identifier: GPL-2.0-only */
/* Names come from users and processes, and may hold any byte. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/writer.h"

#define UTF8_INVALID UINT32_MAX

/* Decode one character and step over it; an invalid sequence takes one byte. */
u32 utf8_next(const char **text);
/* Would a terminal act on this character, or let it rearrange the line? */
bool is_control(u32 character);

/* Write @text with control characters, invalid bytes and look-alikes of a space as \xNN. */
void put_line_escaped(struct writer *writer, const char *text);
/* The same, and spaces and backslashes too, so that it stays a single word. */
void put_word_escaped(struct writer *writer, const char *text);
/* Write @text with U+FFFD in place of each invalid byte. */
void put_valid_utf8(struct writer *writer, const char *text);

/* The columns that valid UTF-8 takes on a terminal. */
size_t text_width(const char *text);

#endif
