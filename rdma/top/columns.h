/* SPDX-License-Identifier: GPL-2.0-only */
/* Which fields each pane shows, and in what form. The fields' own tables say the rest. */
#ifndef RDMA_TOP_COLUMNS_H
#define RDMA_TOP_COLUMNS_H

#include "record/row.h"

#define MAX_COLUMNS 64

enum pane_id {
	PANE_PORTS,
	PANE_PROCESSES,
	PANE_CGROUPS,
	PANE_JOBS,
	PANE_QPS,
	PANES
};

enum form {
	FORM_VALUE,
	FORM_ID,   /* a number that is no amount, and so sorts upwards */
	FORM_PATH, /* its end says most */
	FORM_RATE,
	FORM_LAST_ERROR, /* the name of the error counter that rose last */
	FORM_HISTORY,
	FORM_HIDDEN, /* no column, although the field has a metric */
};

/* How other code finds a column. */
enum role {
	ROLE_NONE,
	ROLE_NAME,
	ROLE_STATE,
	ROLE_COUNTER_SET,
	ROLE_TX,
	ROLE_RX,
	ROLE_TX_PACKETS,
	ROLE_RX_PACKETS,
	ROLES
};

struct column {
	char heading[32];
	struct field_id id;
	unsigned int rank; /* on a narrow screen the lowest get the room */
	enum form form;
	enum role role;
	bool is_alarming; /* unless it is zero */
	bool is_urgent;	  /* and so gets room early while a row has it above zero */
	bool is_rare;	  /* and so takes no room on a screen while no row has it */
	bool sorts_first;
	const struct field *field; /* the one that @id names, or else one of top's own */
	size_t cell;		   /* in a row of the pane */
};

struct columns {
	struct column list[MAX_COLUMNS];
	size_t count;
	const struct column *by_role[ROLES];
	struct row_type type; /* has no other fields, since reading some is costly */
};

/* The pane's layout, and any other field of @schema that has a metric. @columns is zeroed. */
int columns_init(struct columns *columns, enum pane_id pane, const struct schema *schema);

static inline bool column_is_text(const struct column *column)
{
	const enum kind kind = column->field->kind;

	return column->form == FORM_LAST_ERROR || kind == KIND_TEXT || kind == KIND_OWNER ||
	       kind == KIND_ENUM;
}

static inline bool column_is_throughput(const struct column *column)
{
	return column->form == FORM_RATE && column->field->kind == KIND_BYTES;
}

#endif
