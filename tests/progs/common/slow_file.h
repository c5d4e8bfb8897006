/* SPDX-License-Identifier: GPL-2.0-only */
/* A file on FUSE whose pages come only when the test says so. Needs root. */
#ifndef TESTS_SLOW_FILE_H
#define TESTS_SLOW_FILE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SLOW_FILE_BYTES (16U << 20)
#define SLOW_FILE_FILLING 0x5a

struct slow_file {
	uint8_t *pages; /* a private, writable mapping, followed by one page past the file's end */
	atomic_bool asked;
	atomic_bool answers;
};

/* The page before the mapping is ordinary memory. */
struct slow_file *slow_file_map(void);
void slow_file_await_read(const struct slow_file *file);

#endif
