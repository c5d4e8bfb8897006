/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each fuzzer runs the whole command, from main(), on a host that is made up.
 * They differ in which part of it the input plays. `seal` renames every call
 * that leaves the command to __wrap_NAME, so none can reach the real host.
 *
 * An input is a command line and, after its newline, the fuzzer's own part.
 * Spaces divide the words; a NUL makes the next byte part of a word.
 */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <errno.h>
#include <stdio.h>

#include "base/writer.h"
#include "host/attrs.h"

#define HOST_PATH "tests/fuzz/host.txt"

/* Begins the definition of what the command gets in place of @name. */
#define FAKE(type, name, ...)       \
	typeof(name) __wrap_##name; \
	type __wrap_##name(__VA_ARGS__)

static inline int fail_with(int code)
{
	errno = code;
	return -1;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* What the command has done since it started. */
struct run {
	struct writer out, errors;
	bool output_is_cut;
	bool wants_json, is_batch, is_completing;
	unsigned int sleeps, datagrams, ioctls;
};

extern struct run run;

/* run.c */
/* Cut the first line off @text, and its newline too. */
struct span take_line(struct span *text);
struct span take_command(struct span *input);
/* Run the command and judge what it did. */
void run_command(struct span command, struct span standard_input);
__printf(1, 2) _Noreturn void finding(const char *format, ...);

/* netlink_fuzzer.c */
/* Returns the errno that the input has in place of a datagram, or 0. */
int take_datagram(struct span *input, struct span *datagram);

/* judge.c */
void judge_run(int status);

/* files.c */
struct file {
	struct span path, content;
};

/* Files in the notation of host.txt, which hide the host's until the next call. */
void files_overlay(struct span text);
const struct file *file_find(const char *path);
/* All of them, in turn; NULL after the last. */
const struct file *file_at(size_t index);
/* The file's content as a string, cut to fit. */
const char *file_text(const struct file *file, char *text, size_t size);
/* Set, it learns of each file that is found. */
extern void (*file_tap)(const struct file *file);

/* descriptors.c */
int descriptor_open(const char *path);
const struct file *descriptor_file(int fd);
void descriptor_close(int fd);
size_t descriptors_in_use(void);

/* system.c */
/* A datagram_tap that breaks the socket in time, since some commands have no other end. */
int limit_datagrams(const void *bytes, size_t length);

#endif
