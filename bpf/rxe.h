/* SPDX-License-Identifier: GPL-2.0-only */
/* Why rxe is about to move a QP to ERR. It has just noted that in a send request or its responder.
 */
#ifndef RXE_H
#define RXE_H

#include "bpf/qp_failure.h"
#include "common.h"

/* The error of the send request before @index, or 0. */
static __always_inline __u8 rxe_error_before(const void *queue, __u32 index)
{
	const __u64 slot = (index - 1) & NUMBER(queue, rxe_slot_mask);
	const void *request = ADDRESS(POINTER(queue, rxe_ring), rxe_slots) +
			      (slot << NUMBER(queue, rxe_slot_shift));
	const __u8 status = NUMBER(request, rxe_send_status);

	return status == WC_WR_FLUSH_ERR ? 0 : status;
}

static __always_inline struct qp_failure rxe_failure_of(const void *qp)
{
	const void *sends = POINTER(qp, rxe_sends);
	/* A request that could not be sent has not been completed yet. */
	__u8 status = rxe_error_before(sends, NUMBER(POINTER(sends, rxe_ring), rxe_completed)) ?:
			      rxe_error_before(sends, NUMBER(qp, rxe_next_send));

	if (status)
		return (struct qp_failure){ CAUSE_SEND, status };
	status = NUMBER(qp, rxe_responder_status);
	if (status == WC_REM_ACCESS_ERR || status == WC_REM_INV_REQ_ERR)
		return (struct qp_failure){ CAUSE_REFUSED, status };
	return (struct qp_failure){ status ? CAUSE_RECV : CAUSE_UNKNOWN, status };
}

#endif
