/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of `rdma watch`, and how a burst of them is folded. */
#ifndef RDMA_WATCH_LOG_H
#define RDMA_WATCH_LOG_H

#include <netinet/in.h>

#include "rdma/trace/tracer.h"

#define CAUSE_SIZE 320

enum watch_event {
	EVENT_QP_FAILED,
	EVENT_QP_IN_ERROR,
	EVENT_QP_STALLED,
	EVENT_QP_RESUMED,
	EVENT_QP_CUT_OFF,
	EVENT_ASYNC_ERROR,
	EVENT_CONNECTION_FAILED,
	EVENT_REGISTRATION_FAILED,
	EVENT_PORT_DOWN,
	EVENT_PORT_UP,
	EVENT_GID_ADDED,
	EVENT_GID_REMOVED,
	EVENT_DEVICE_ADDED,
	EVENT_DEVICE_REMOVED,
	EVENT_DEVICE_RENAMED,
	EVENT_ERRORS_RISING,
	EVENT_PROCESS_EXIT,
	EVENTS_LOST,
	EVENT_SNAPSHOT,
};

enum log_level {
	LEVEL_USUAL, /* for its event */
	LEVEL_NOTE,
	LEVEL_WARNING,
	LEVEL_ERROR,
};

/* Zeroed, it is nobody. */
struct party {
	u32 pid;
	char name[DEVICE_NAME_SIZE];
	char job[32];
	u64 rank;
	bool has_rank, is_kernel;
};

/* What is zero or empty is not known. */
struct incident {
	enum watch_event event;
	enum log_level level;
	u64 time_ns;
	char device[DEVICE_NAME_SIZE];
	u32 port, lqpn, rqpn, peer_pid;
	struct in6_addr peer;
	struct party party;
	char what[256], cause[CAUSE_SIZE];
};

struct log {
	struct trace *trace;
	struct map folds;
	bool has_trouble; /* that is worth a snapshot; for the caller to clear */
};

extern const struct schema watch_schema;

struct incident incident_on(enum watch_event event, const char *device, u32 port, u64 time_ns);
/* Add to its cause. */
__printf(2, 3) void incident_explain(struct incident *incident, const char *format, ...);
/* "QP 17 on mlx5_0/1 to QP 18 at 10.0.0.2 (pid 5)", as far as it is known. */
void incident_put_qp(struct writer *text, const struct incident *incident);

/* The message is the party, these words and the cause. */
__printf(3, 4) int log_put(struct log *log, struct incident *incident, const char *format, ...);
/* The same with @words after its QP. */
int log_put_qp(struct log *log, struct incident *incident, const char *words);
/* Print the folds that are due by @now. */
int log_flush(struct log *log, u64 now);
void log_free(struct log *log);

/* incident.c, for log.c */
enum log_level incident_level(const struct incident *incident);
int incident_print(struct trace *trace, const struct incident *incident, u64 count);

/* Texts that differ only in their numbers have the same. */
u64 hash_words(u64 seed, const char *text);

#endif
