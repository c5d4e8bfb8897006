// SPDX-License-Identifier: GPL-2.0-only
/*
 * mlx5's dump of a QP is a run of segments, of which one holds the QP's context.
 * The layouts are those of the kernel's mlx5_ifc.h.
 */
#include "lib/conn/parts.h"

#define SEGMENT_HEAD 16
#define CONTEXT_SIZE 232
/* The reply to QUERY_QP has this much before the context. */
#define REPLY_HEAD 24
#define PRIMARY_PATH 0xc0
#define DGID_OFFSET ((PRIMARY_PATH + 0x80) / 8)
#define COUNTER_MASK 0xffff

/* Offset and width in bits, from the highest bit of the first byte. */
#define SEGMENT_WORDS 0x0, 16
#define SEGMENT_INDEX 0x40, 32
#define SERVICE_TYPE 0x8, 8
#define MTU 0x40, 3
#define REMOTE_QPN 0xa8, 24
#define HAS_GRH PRIMARY_PATH + 0x28, 1
#define REMOTE_LID PRIMARY_PATH + 0x30, 16
#define ACK_TIMEOUT PRIMARY_PATH + 0x40, 5
#define SGID_INDEX PRIMARY_PATH + 0x48, 8
#define TRAFFIC_CLASS PRIMARY_PATH + 0x64, 8
#define RETRY_COUNT 0x38d, 3
#define RNR_RETRY 0x390, 3
#define NEXT_SEND_PSN 0x3c8, 24
#define LAST_ACKED_PSN 0x448, 24
#define MIN_RNR_NAK 0x4a3, 5
#define RQ_TYPE 0x565, 3
#define HW_SQ_COUNTER 0x5a0, 16
#define SW_SQ_COUNTER 0x5b0, 16
#define HW_RQ_COUNTER 0x5c0, 32
#define SW_RQ_COUNTER 0x5e0, 32

enum {
	SERVICE_RC,
	SERVICE_UC
};

/* No field crosses a 32-bit word. */
static u32 bits(const char *data, size_t offset, unsigned int width)
{
	u32 word;

	memcpy(&word, data + offset / 32 * sizeof(word), sizeof(word));
	return ntohl(word) >> (32 - offset % 32 - width) & (BIT(width) - 1);
}

static bool is_context_of(const char *context, const struct conn *conn)
{
	return conn->rqpn && bits(context, REMOTE_QPN) == conn->rqpn &&
	       bits(context, SERVICE_TYPE) ==
		       (conn->type == QP_TYPE_RC ? SERVICE_RC : SERVICE_UC) &&
	       mtu_bytes(bits(context, MTU));
}

/* The kernel does not say how the firmware wraps it, so it must agree with the QP's record. */
static const char *find_context(struct span dump, const struct conn *conn)
{
	while (dump.length >= SEGMENT_HEAD) {
		const size_t size = bits(dump.data, SEGMENT_WORDS) * sizeof(u32);

		if (!size || size > dump.length)
			break;
		for (size_t at = SEGMENT_HEAD; at <= SEGMENT_HEAD + REPLY_HEAD; at += REPLY_HEAD)
			if (size >= at + CONTEXT_SIZE &&
			    bits(dump.data, SEGMENT_INDEX) == conn->lqpn &&
			    is_context_of(dump.data + at, conn))
				return dump.data + at;
		dump = (struct span){ dump.data + size, dump.length - size };
	}
	return NULL;
}

static struct path path_of(const char *context, const struct conn *conn)
{
	const bool is_roce = conn->port->device->is_roce;
	struct path path = {
		.dlid = is_roce ? 0 : bits(context, REMOTE_LID),
		.mtu = mtu_bytes(bits(context, MTU)),
		.sgid_index = bits(context, SGID_INDEX),
		.tos = bits(context, TRAFFIC_CLASS),
		.timeout = bits(context, ACK_TIMEOUT),
		.retry_count = bits(context, RETRY_COUNT),
		.rnr_retry = bits(context, RNR_RETRY),
		.rnr_timer = bits(context, MIN_RNR_NAK),
		.has_rnr_timer = conn->type == QP_TYPE_RC,
		.has_retries = conn->type == QP_TYPE_RC && conn->now.qp.state > QP_STATE_RTR,
	};

	path.has_tos = path.is_global = is_roce || bits(context, HAS_GRH);
	memcpy(&path.dgid, context + DGID_OFFSET, sizeof(path.dgid));
	return path;
}

/* The counters are in blocks of 64 bytes, of which a request takes one or more. */
static void take_send_queue(struct conn *conn, const char *context)
{
	const u32 blocks = (bits(context, SW_SQ_COUNTER) - bits(context, HW_SQ_COUNTER)) &
			   COUNTER_MASK;
	const u32 acked = bits(context, LAST_ACKED_PSN);

	if (conn->now.qp.state == QP_STATE_RTR) {
		conn->now.outstanding = 0;
	} else if (conn->type == QP_TYPE_RC) {
		conn->now.acked_psn = acked;
		if (blocks || psn_step(acked, bits(context, NEXT_SEND_PSN)) <= 1)
			conn->now.outstanding = blocks;
	}
}

bool conn_take_mlx5_dump(struct conn *conn, struct span dump)
{
	const char *context = find_context(dump, conn);

	if (!context)
		return false;
	conn->path = path_of(context, conn);
	take_send_queue(conn, context);
	/* Any other type has its receives in an SRQ, or none. */
	if (!bits(context, RQ_TYPE))
		conn->receives = (bits(context, SW_RQ_COUNTER) - bits(context, HW_RQ_COUNTER)) &
				 COUNTER_MASK;
	return true;
}
