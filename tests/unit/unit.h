/* SPDX-License-Identifier: GPL-2.0-only */
/* cmocka, with the headers that it expects before it. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/writer.h"

#include <cmocka.h>

/* @call fails with -@code, and its message holds @text. */
#define assert_refused(call, code, text)                                       \
	do {                                                                   \
		assert_int_equal(call, -(code));                               \
		if (!strstr(error_message(), text))                            \
			fail_msg("'%s' is not in: %s", text, error_message()); \
	} while (0)

/* Check what a memory writer holds, and empty it. */
#define assert_written(writer, text)                              \
	do {                                                      \
		assert_string_equal(writer_string(writer), text); \
		writer_free(writer);                              \
	} while (0)

#endif
