/* SPDX-License-Identifier: GPL-2.0-only */
/* A port, an owner or a QP as top remembers it from one sample to the next. */
#ifndef RDMA_TOP_ENTRY_H
#define RDMA_TOP_ENTRY_H

#include "record/record.h"

#define HISTORY_LENGTH 120

enum label {
	LABEL_NAME,
	LABEL_STATE,
	LABEL_TYPE,
	LABEL_NETDEV,
	LABEL_LAST_ERROR,
	LABEL_JOB,
	LABEL_CGROUP,
	LABELS
};

enum figure {
	/* Totals, which have a rate too */
	FIGURE_TX_BYTES,
	FIGURE_RX_BYTES,
	FIGURE_TX_PACKETS,
	FIGURE_RX_PACKETS,
	FIGURE_ERRORS,
	RATES,

	FIGURE_PID = RATES,
	FIGURE_UID,
	FIGURE_CTX, /* from here in the order of enum usage_object */
	FIGURE_PD,
	FIGURE_CQ,
	FIGURE_QP,
	FIGURE_MR,
	FIGURE_SRQ,
	FIGURE_CM_ID,
	FIGURE_QP_ERR,
	FIGURE_REGISTERED,
	FIGURE_PINNED,
	FIGURE_HEADROOM,

	FIGURE_LQPN,
	FIGURE_RQPN,
	FIGURE_SQ_PSN,
	FIGURE_RQ_PSN,
	FIGURE_PDN,
	FIGURE_CNTN,
	FIGURES
};

enum health {
	HEALTH_NEUTRAL,
	HEALTH_GOOD,
	HEALTH_BAD
};

/* Rates, the newest first. Zeroed, it is empty. */
struct history {
	float rates[HISTORY_LENGTH];
	size_t count;
};

/* What is unknown is NULL, VALUE_UNKNOWN or NAN. */
struct entry {
	u64 key;	      /* the same in each sample */
	enum health health;   /* of its state */
	char *labels[LABELS]; /* escaped, so safe to print */
	u64 figures[FIGURES];
	double rates[RATES]; /* per second */
	struct history *history;
};

struct entries {
	struct entry *list;
	size_t count;
	u64 time; /* when the totals were read */
};

/* An entry of which nothing is known yet, or NULL if out of memory. */
struct entry *entries_add(struct entries *entries, u64 key);
/* Rates and histories of @fresh from @entries, which it then replaces, even after a failure. */
int entries_advance(struct entries *entries, struct entries *fresh, bool with_history);
void entries_free(struct entries *entries);

/* These leave the label unknown if there is no such text. */
int entry_set_text(struct entry *entry, enum label label, const char *text);
int entry_set_field(struct entry *entry, enum label label, const struct record *record,
		    const char *name);
int entry_set_link(struct entry *entry, const char *device, u64 port);

void history_add(struct history *history, double rate);
/* The highest of the newest @count rates; NAN if none is known. */
double history_peak(const struct history *history, size_t count);

#endif
