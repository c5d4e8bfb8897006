// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "out/text.h"
#include "rdma/top/columns.h"

#define UNKNOWN "-"

static const struct column ports[MAX_COLUMNS] = {
	{ "LINK", CONTENT_TEXT, LABEL_NAME, 0, .sorts_first = true },
	{ "STATE", CONTENT_STATE, LABEL_STATE, 2 },
	{ "NETDEV", CONTENT_TEXT, LABEL_NETDEV, 6 },
	{ "TX", CONTENT_THROUGHPUT, FIGURE_TX_BYTES, 1 },
	{ "RX", CONTENT_THROUGHPUT, FIGURE_RX_BYTES, 1 },
	{ "TX_PPS", CONTENT_RATE, FIGURE_TX_PACKETS, 4 },
	{ "RX_PPS", CONTENT_RATE, FIGURE_RX_PACKETS, 4 },
	{ "ERR/S", CONTENT_RATE, FIGURE_ERRORS, 3, .is_alarming = true },
	{ "ERRORS", CONTENT_COUNT, FIGURE_ERRORS, 7 },
	{ "LAST_ERROR", CONTENT_TEXT, LABEL_LAST_ERROR, 8 },
	{ "SENT", CONTENT_SIZE, FIGURE_TX_BYTES, 9 },
	{ "RECEIVED", CONTENT_SIZE, FIGURE_RX_BYTES, 9 },
	{ "HISTORY", CONTENT_HISTORY, 0, 5 },
};

static const struct column processes[MAX_COLUMNS] = {
	{ "PID", CONTENT_ID, FIGURE_PID, 0 },
	{ "COMMAND", CONTENT_TEXT, LABEL_NAME, 0 },
	{ "UID", CONTENT_ID, FIGURE_UID, 8 },
	{ "CTX", CONTENT_COUNT, FIGURE_CTX, 10 },
	{ "PD", CONTENT_COUNT, FIGURE_PD, 10 },
	{ "CQ", CONTENT_COUNT, FIGURE_CQ, 5 },
	{ "QP", CONTENT_COUNT, FIGURE_QP, 2 },
	{ "QP_ERR", CONTENT_COUNT, FIGURE_QP_ERR, 4, .is_alarming = true },
	{ "MR", CONTENT_COUNT, FIGURE_MR, 3 },
	{ "SRQ", CONTENT_COUNT, FIGURE_SRQ, 11 },
	{ "CM_ID", CONTENT_COUNT, FIGURE_CM_ID, 11 },
	{ "REGISTERED", CONTENT_SIZE, FIGURE_REGISTERED, 9 },
	{ "PINNED", CONTENT_SIZE, FIGURE_PINNED, 2 },
	{ "HEADROOM", CONTENT_SIZE, FIGURE_HEADROOM, 12 },
	{ "TX", CONTENT_THROUGHPUT, FIGURE_TX_BYTES, 1, .sorts_first = true },
	{ "RX", CONTENT_THROUGHPUT, FIGURE_RX_BYTES, 1 },
	{ "JOB", CONTENT_TEXT, LABEL_JOB, 7 },
	{ "CGROUP", CONTENT_PATH, LABEL_CGROUP, 13 },
	{ "HISTORY", CONTENT_HISTORY, 0, 6 },
};

static const struct column cgroups[MAX_COLUMNS] = {
	{ "CGROUP", CONTENT_PATH, LABEL_NAME, 0 },
	{ "JOB", CONTENT_TEXT, LABEL_JOB, 6 },
	{ "CTX", CONTENT_COUNT, FIGURE_CTX, 9 },
	{ "PD", CONTENT_COUNT, FIGURE_PD, 9 },
	{ "CQ", CONTENT_COUNT, FIGURE_CQ, 5 },
	{ "QP", CONTENT_COUNT, FIGURE_QP, 2 },
	{ "QP_ERR", CONTENT_COUNT, FIGURE_QP_ERR, 4, .is_alarming = true },
	{ "MR", CONTENT_COUNT, FIGURE_MR, 3 },
	{ "SRQ", CONTENT_COUNT, FIGURE_SRQ, 10 },
	{ "CM_ID", CONTENT_COUNT, FIGURE_CM_ID, 10 },
	{ "REGISTERED", CONTENT_SIZE, FIGURE_REGISTERED, 8 },
	{ "PINNED", CONTENT_SIZE, FIGURE_PINNED, 2 },
	{ "TX", CONTENT_THROUGHPUT, FIGURE_TX_BYTES, 1, .sorts_first = true },
	{ "RX", CONTENT_THROUGHPUT, FIGURE_RX_BYTES, 1 },
	{ "HISTORY", CONTENT_HISTORY, 0, 7 },
};

static const struct column qps[MAX_COLUMNS] = {
	{ "LINK", CONTENT_TEXT, LABEL_NAME, 0, .sorts_first = true },
	{ "LQPN", CONTENT_ID, FIGURE_LQPN, 0 },
	{ "RQPN", CONTENT_ID, FIGURE_RQPN, 4 },
	{ "TYPE", CONTENT_TEXT, LABEL_TYPE, 2 },
	{ "STATE", CONTENT_STATE, LABEL_STATE, 1 },
	{ "SQ_PSN", CONTENT_ID, FIGURE_SQ_PSN, 6 },
	{ "RQ_PSN", CONTENT_ID, FIGURE_RQ_PSN, 7 },
	{ "PDN", CONTENT_ID, FIGURE_PDN, 8 },
	{ "CNTN", CONTENT_ID, FIGURE_CNTN, 5 },
	{ "SET_TX", CONTENT_THROUGHPUT, FIGURE_TX_BYTES, 3 },
	{ "SET_RX", CONTENT_THROUGHPUT, FIGURE_RX_BYTES, 3 },
};

const struct column *const columns_of[SUBJECTS] = { ports, processes, cgroups, qps };

double column_number(const struct column *column, const struct entry *entry)
{
	switch (column->content) {
	case CONTENT_ID ... CONTENT_SIZE:
		if (entry->figures[column->source] == VALUE_UNKNOWN)
			return NAN;
		return entry->figures[column->source];
	case CONTENT_THROUGHPUT ... CONTENT_RATE:
		return entry->rates[column->source];
	default:
		return NAN;
	}
}

bool column_is_known(const struct column *column, const struct entry *entry)
{
	if (column_is_text(column))
		return entry->labels[column->source];
	return !isnan(column_number(column, entry));
}

bool column_falls(const struct column *column)
{
	return column->content > CONTENT_ID;
}

int column_compare(const struct column *column, const struct entry *a, const struct entry *b)
{
	const double left = column_number(column, a), right = column_number(column, b);
	const int order = (left > right) - (left < right);

	if (column_is_text(column))
		return strverscmp(a->labels[column->source], b->labels[column->source]);
	return column_falls(column) ? -order : order;
}

/* Three digits and a decimal prefix. What is not zero never reads as zero. */
static void put_rate(struct writer *writer, double rate)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t prefix = 0;

	for (; rate >= 999.5 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		rate /= 1000;
	if (rate > 0 && rate < 0.01)
		put_string(writer, "<0.01");
	else
		put_format(writer, "%.*f%s", rate > 0 ? (rate < 9.995) + (rate < 99.95) : 0, rate,
			   prefixes[prefix]);
}

void put_throughput(struct writer *writer, double bytes_per_second, bool in_bytes)
{
	if (isnan(bytes_per_second)) {
		put_string(writer, UNKNOWN);
	} else if (in_bytes) {
		put_size(writer, bytes_per_second < (double)INT64_MAX ? bytes_per_second : 0x1p63);
		put_string(writer, "/s");
	} else {
		put_rate(writer, 8 * bytes_per_second);
		put_string(writer, "b/s");
	}
}

void column_put(struct writer *writer, const struct column *column, const struct entry *entry,
		bool in_bytes)
{
	const unsigned int source = column->source;

	if (!column_is_known(column, entry))
		put_string(writer, UNKNOWN);
	else if (column_is_text(column))
		put_string(writer, entry->labels[source]);
	else if (column->content == CONTENT_THROUGHPUT)
		put_throughput(writer, entry->rates[source], in_bytes);
	else if (column->content == CONTENT_RATE)
		put_rate(writer, entry->rates[source]);
	else if (column->content != CONTENT_SIZE)
		put_decimal(writer, entry->figures[source]);
	else if (entry->figures[source] == VALUE_UNLIMITED)
		put_string(writer, "unlimited");
	else
		put_size(writer, entry->figures[source]);
}
