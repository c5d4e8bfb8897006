/* SPDX-License-Identifier: GPL-2.0-only */
/* A host's answers, frame by frame, in memory. rdma-snapshot(5) describes the file. */
#ifndef SNAPSHOT_SNAPSHOT_H
#define SNAPSHOT_SNAPSHOT_H

#include "base/map.h"
#include "host/host.h"

#define SNAPSHOT_FORMAT "rdma-snapshot"
#define SNAPSHOT_VERSION 1

/* Of a file, once unpacked */
#define SNAPSHOT_MAX_MIB 512
#define SNAPSHOT_MAX_LINES 2000000
#define SNAPSHOT_MAX_INTERVALS 3600
#define SNAPSHOT_MAX_LINE ((size_t)1024 * 1024)

#define NO_DEVICE UINT32_MAX

/* What tells one question from another. No string is NULL. */
struct key {
	enum source source;
	u32 device, port, pid;
	u64 id;
	bool with_driver_qps;
	const char *name;
	const char *view; /* the namespaces and root it was asked in; empty for the host's own */
};

struct answer {
	struct key key;
	struct writer value;	/* of a list: each entry as the payload of an attribute */
	int error;		/* negative; it came after the value */
	char *reason;		/* or NULL */
	struct writer warnings; /* lines */
	u64 time;		/* since the snapshot began, of counters and objects; else 0 */
	size_t entry_count;	/* while recording */
	struct answer *same_hash;
};

struct snapshot_frame {
	u64 time;		 /* since the snapshot began */
	struct answer **answers; /* in the order of asking */
	size_t count;
	struct map by_hash;
};

/* Zeroed, it is empty. */
struct snapshot {
	struct host_identity identity; /* as it began */
	char boot_id[sizeof("01234567-89ab-cdef-0123-456789abcdef")];
	u64 interval; /* between frames */
	bool has_keys, has_queries;
	struct snapshot_frame *frames;
	size_t frame_count;
};

/* As in the file; NULL for one that no snapshot holds. */
extern const char *const source_names[SOURCES];

/* @view counts only where the answer depends on it. */
struct key key_of(const struct question *question, const char *view);

int snapshot_add_frame(struct snapshot *snapshot, u64 time);
/* The last frame's answer, which is empty if it had none. NULL if out of memory. */
struct answer *snapshot_add_answer(struct snapshot *snapshot, const struct key *key);
struct answer *frame_find(const struct snapshot_frame *frame, const struct key *key);
/* In @frame, or else in the latest before it that has one. */
const struct answer *snapshot_find(const struct snapshot *snapshot, size_t frame,
				   const struct key *key);
void snapshot_free(struct snapshot *snapshot);

/* Give @answer as the host did: its value, its warnings and its error. */
int answer_repeat(const struct answer *answer, answer_fn *take, void *context);

/* unpack.c: "-" is standard input. The message names @path. Free @snapshot even after a failure. */
int snapshot_read(struct snapshot *snapshot, const char *path);
/* parse.c: the same for a file's unpacked text, into an empty snapshot. */
int snapshot_parse(struct snapshot *snapshot, struct span text);
/* write.c: compressed, to @fd, which stays open. Returns a negative errno without a message. */
int snapshot_write(const struct snapshot *snapshot, int fd);

#endif
