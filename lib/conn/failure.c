// SPDX-License-Identifier: GPL-2.0-only
/* What brought a QP to ERR, in words. */
#include <string.h>

#include "base/array.h"
#include "lib/conn/parts.h"

static const char closed[] = "it was moved to ERR on purpose, as by a disconnect";

/* The first row that fits counts; a status of 0 fits all. */
static const struct failure {
	struct qp_failure failure;
	const char *words;
} failures[] = {
	{ { CAUSE_SEND, WC_RETRY_EXC_ERR }, "retries exceeded: the peer did not answer" },
	{ { CAUSE_SEND, WC_RNR_RETRY_EXC_ERR },
	  "RNR retries exceeded: the peer had no receive posted" },
	{ { CAUSE_SEND, WC_REM_ACCESS_ERR },
	  "remote access error: the peer refused an rkey or an address" },
	{ { CAUSE_SEND, WC_REM_INV_REQ_ERR },
	  "invalid request: too long for the peer's buffer, or not allowed there" },
	{ { CAUSE_SEND, WC_REM_OP_ERR },
	  "remote operation error: the peer's receive request was faulty" },
	{ { CAUSE_SEND, WC_LOC_PROT_ERR },
	  "local protection error: a send had a bad lkey or address" },
	{ { CAUSE_SEND, WC_LOC_LEN_ERR },
	  "local length error: a send had a length that is not allowed" },
	{ { CAUSE_SEND }, "a send request failed" },
	{ { CAUSE_RECV, WC_LOC_LEN_ERR },
	  "local length error: a message was too long for its receive buffer" },
	{ { CAUSE_RECV, WC_LOC_PROT_ERR },
	  "local protection error: a receive had a bad lkey or address" },
	{ { CAUSE_RECV }, "a receive request failed" },
	{ { CAUSE_REFUSED, WC_REM_ACCESS_ERR },
	  "it refused the peer an access with a bad rkey or address" },
	{ { CAUSE_REFUSED }, "it refused a request of the peer" },
	{ { CAUSE_CQ_OVERRUN }, "CQ overrun: its completions were not polled in time" },
	{ { CAUSE_MODIFY }, closed },
	{ { CAUSE_INJECTED }, "a fault was injected" },
};

static const char *const cause_names[] = {
	[CAUSE_MODIFY] = "modify",
	[CAUSE_SEND] = "send",
	[CAUSE_RECV] = "recv",
	[CAUSE_REFUSED] = "refused",
	[CAUSE_CQ_OVERRUN] = "cq_overrun",
	[CAUSE_INJECTED] = "injected",
};

/* As libibverbs numbers them, whose first 22 are the kernel's. */
static const char *const status_names[] = {
	"SUCCESS",
	"LOC_LEN_ERR",
	"LOC_QP_OP_ERR",
	"LOC_EEC_OP_ERR",
	"LOC_PROT_ERR",
	"WR_FLUSH_ERR",
	"MW_BIND_ERR",
	"BAD_RESP_ERR",
	"LOC_ACCESS_ERR",
	"REM_INV_REQ_ERR",
	"REM_ACCESS_ERR",
	"REM_OP_ERR",
	"RETRY_EXC_ERR",
	"RNR_RETRY_EXC_ERR",
	"LOC_RDD_VIOL_ERR",
	"REM_INV_RD_REQ_ERR",
	"REM_ABORT_ERR",
	"INV_EECN_ERR",
	"INV_EEC_STATE_ERR",
	"FATAL_ERR",
	"RESP_TIMEOUT_ERR",
	"GENERAL_ERR",
	"TM_ERR",
	"TM_RNDV_INCOMPLETE",
};

const struct names completion_status_names = { status_names, ARRAY_SIZE(status_names), "UNKNOWN" };

const char *conn_failure_words(struct qp_failure failure)
{
	array_for_each(row, failures, ARRAY_SIZE(failures))
		if (row->failure.cause == failure.cause &&
		    (!row->failure.status || row->failure.status == failure.status))
			return row->words;
	return NULL;
}

/* 0 if it is not there. */
static u8 number_of(const char *name, const char *const *names, size_t count)
{
	while (--count && (!names[count] || strcmp(names[count], name) != 0))
		continue;
	return count;
}

const char *conn_failure_by_names(const char *cause, const char *status)
{
	return conn_failure_words((struct qp_failure){
		number_of(cause, cause_names, ARRAY_SIZE(cause_names)),
		number_of(status, status_names, ARRAY_SIZE(status_names)),
	});
}

bool conn_was_closed(const struct conn *conn)
{
	return conn->failure == closed;
}
