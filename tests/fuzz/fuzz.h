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
#include "host/host.h"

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
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed);

/* What the command has done since it started. */
struct run {
	struct writer out, errors;
	bool output_is_cut;
	bool wants_json, is_batch, is_completing, is_replaying;
	struct span
		snapshots; /* the texts of the files "1", "2"..., with a form feed between two */
	unsigned int sleeps, datagrams, snapshots_tried;
};

extern struct run run;

/* run.c */
/* Cut the first line off @text, and its newline too. */
struct span take_line(struct span *text);
struct span take_command(struct span *input);
/* Run the command and judge what it did. */
void run_command(struct span command, struct span standard_input, struct span snapshots);
__printf(1, 2) _Noreturn void finding(const char *format, ...);

/* netlink_fuzzer.c */
/* Returns the errno that the input has in place of a datagram, or 0. */
int take_datagram(struct span *input, struct span *datagram);

/* judge.c */
void judge_run(int status);

/* host.c */
/* Have the live host answer from host.jsonl, but for RDMA netlink. Returns that file's text. */
struct span make_up_host(void);

/* streams.c */
int descriptor_open(void);
void descriptor_close(int fd);
bool has_open_descriptors(void);

/* system.c */
/* A datagram_tap that breaks the socket in time, since some commands have no other end. */
int limit_datagrams(const void *bytes, size_t length);

/* mutator.c */
extern unsigned int mutator_state;
unsigned int pick(unsigned int count);
void put_mutated_bytes(struct writer *out, struct span bytes);
/* Change one attribute, and keep the lengths around it right. @attrs must be aligned. */
void put_mutated_attrs(struct writer *out, struct span attrs);
/* Put @new in the place of @old within @input, if there is room. Returns the size of the whole. */
size_t splice_input(struct span input, size_t max_size, struct span old, const struct writer *new);

#endif
