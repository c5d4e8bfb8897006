/* SPDX-License-Identifier: GPL-2.0-only */
/* What brought a QP to ERR. */
#ifndef BPF_QP_FAILURE_H
#define BPF_QP_FAILURE_H

#include <linux/types.h>

/* As rdma_sim numbers them. */
enum failure_cause {
	CAUSE_UNKNOWN,
	CAUSE_MODIFY,
	CAUSE_SEND,
	CAUSE_RECV,
	CAUSE_REFUSED,
	CAUSE_CQ_OVERRUN,
	CAUSE_INJECTED,
};

/* Of the kernel's enum ib_wc_status. */
enum completion_status {
	WC_SUCCESS = 0,
	WC_LOC_LEN_ERR = 1,
	WC_LOC_PROT_ERR = 4,
	WC_WR_FLUSH_ERR = 5,
	WC_REM_INV_REQ_ERR = 9,
	WC_REM_ACCESS_ERR = 10,
	WC_REM_OP_ERR = 11,
	WC_RETRY_EXC_ERR = 12,
	WC_RNR_RETRY_EXC_ERR = 13,
};

struct qp_failure {
	__u8 cause, status;
};

#endif
