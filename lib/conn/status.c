// SPDX-License-Identifier: GPL-2.0-only
/* What the last two looks prove of a connection. */
#include <math.h>

#include "base/clock.h"
#include "lib/conn/parts.h"

/* How far a retransmit can take a PSN back. rxe keeps 128 packets in flight; NICs do not say. */
#define SOFTWARE_WINDOW 256
#define HARDWARE_WINDOW 65536

enum motion {
	MOTION_NONE,
	MOTION_FORWARD,
	MOTION_REWOUND,
	MOTION_UNSURE, /* a retransmit could explain it */
};

static const struct driver *driver_of_conn(const struct conn *conn)
{
	return conn->port->device->driver;
}

static u32 window(const struct conn *conn)
{
	return driver_of_conn(conn)->is_software ? SOFTWARE_WINDOW : HARDWARE_WINDOW;
}

static bool is_new(const struct conn *conn)
{
	return conn->before.qp.state == NOT_TOLD;
}

static bool has_work(const struct conn_sample *sample)
{
	return sample->outstanding && sample->outstanding != NOT_TOLD;
}

/* Each PSN is set on the way to the state in which it counts. */
static u32 sq_step(const struct conn *conn)
{
	return conn->before.qp.state < QP_STATE_RTS ?
		       0 :
		       psn_step(conn->before.qp.sq_psn, conn->now.qp.sq_psn);
}

static u32 rq_step(const struct conn *conn)
{
	return conn->before.qp.state < QP_STATE_RTR ?
		       0 :
		       psn_step(conn->before.qp.rq_psn, conn->now.qp.rq_psn);
}

static bool can_be_rewound(const struct conn *conn)
{
	return conn->type != QP_TYPE_UC && driver_of_conn(conn)->psns != PSNS_ACKNOWLEDGED &&
	       conn->before.outstanding;
}

static enum motion send_motion(const struct conn *conn)
{
	const struct conn_sample *before = &conn->before, *now = &conn->now;
	const struct port_tally *rise = &conn->port->rise;
	const u32 step = sq_step(conn);

	if (psn_step(before->acked_psn, now->acked_psn))
		return MOTION_FORWARD;
	if (!step || (now->acked_psn != NOT_TOLD && has_work(before) && has_work(now)))
		return MOTION_NONE;
	if (!can_be_rewound(conn))
		return MOTION_FORWARD;
	/* A short step back looks like a long one forward, for which the port must have the
	 * packets. */
	if (step >= PSN_COUNT - window(conn) && rise->packets < step)
		return MOTION_REWOUND;
	if (!rise->errors || (step > window(conn) && step < PSN_COUNT - window(conn)))
		return MOTION_FORWARD;
	return MOTION_UNSURE;
}

/* In SQD its owner holds the work back. */
static bool could_send_throughout(const struct conn *conn)
{
	return conn->before.qp.state == QP_STATE_RTS && conn->now.qp.state == QP_STATE_RTS;
}

void conn_note_wait(struct conn *conn)
{
	const enum motion motion = send_motion(conn);
	const bool waits = motion == MOTION_REWOUND ||
			   (motion == MOTION_NONE && has_work(&conn->before) &&
			    has_work(&conn->now));

	conn->waited_ns = waits && could_send_throughout(conn) ?
				  conn->waited_ns + conn->port->device->elapsed_ns :
				  0;
}

/* Only one host's looks at the two ends are of the same time. */
static bool has_far_end_in_step(const struct conn *conn)
{
	return conn->far && conn_host(conn->far) == conn_host(conn) && !is_new(conn->far) &&
	       conn->type == QP_TYPE_RC && could_send_throughout(conn) &&
	       driver_of_conn(conn)->psns == PSNS_NEXT &&
	       driver_of_conn(conn->far)->psns == PSNS_NEXT;
}

static bool is_ahead(const struct conn *conn, const struct conn_sample *near,
		     const struct conn_sample *far)
{
	const u32 unaccepted = psn_step(far->qp.rq_psn, near->qp.sq_psn);

	return unaccepted && unaccepted <= window(conn);
}

/* What it had sent before the first look has still not been accepted. */
static bool is_unheard(const struct conn *conn)
{
	return has_far_end_in_step(conn) && !rq_step(conn->far) &&
	       is_ahead(conn, &conn->before, &conn->far->before) &&
	       is_ahead(conn, &conn->now, &conn->far->now);
}

bool conn_sends(const struct conn *conn)
{
	const enum motion motion = send_motion(conn);

	return motion == MOTION_FORWARD ||
	       (motion == MOTION_UNSURE && has_far_end_in_step(conn) && rq_step(conn->far));
}

bool conn_has_live_psns(const struct conn *conn)
{
	return driver_of_conn(conn)->psns != PSNS_UNKNOWN && !conn->port->device->is_iwarp;
}

const char *conn_why_unknown(const struct conn *conn)
{
	if (is_new(conn))
		return "it was seen only once";
	if (!conn_has_live_psns(conn))
		return "its driver does not show progress";
	if (conn->waited_ns)
		return "it has work and made no progress, but the interval is too short to tell";
	if (send_motion(conn) == MOTION_UNSURE)
		return "what it sent may have been repeats";
	if (has_work(&conn->now) && conn->now.qp.state == QP_STATE_RTS)
		return "it has only just been given work";
	return NULL;
}

enum conn_status conn_judge(struct conn *conn)
{
	const u32 state = conn->now.qp.state;

	if (state == QP_STATE_ERR || state == QP_STATE_SQE)
		return CONN_FAILED;
	if (state == QP_STATE_INIT)
		return CONN_CONNECTING;
	if (!conn->waited_ns && is_unheard(conn))
		conn->waited_ns = conn->port->device->elapsed_ns;
	if (conn->waited_ns >= LEAST_STALL_NS ||
	    (conn->waited_ns && has_risen(conn->port->rise.errors)))
		return CONN_STALLED;
	if (conn_sends(conn) || rq_step(conn))
		return CONN_MOVING;
	if (conn_why_unknown(conn))
		return CONN_UNKNOWN;
	return conn->now.outstanding ? CONN_QUIET : CONN_IDLE;
}

static double rate(const struct conn *conn, u32 step)
{
	const u64 elapsed = conn->port->device->elapsed_ns;

	if (is_new(conn) || conn->port->may_wrap || !elapsed ||
	    (!step && !conn_has_live_psns(conn)))
		return NAN;
	return (double)step * NS_PER_SECOND / (double)elapsed;
}

double conn_tx_rate(const struct conn *conn)
{
	const enum motion motion = send_motion(conn);
	const u32 acked = psn_step(conn->before.acked_psn, conn->now.acked_psn);

	if (motion == MOTION_UNSURE)
		return has_far_end_in_step(conn) ? rate(conn, rq_step(conn->far)) : NAN;
	return rate(conn, motion == MOTION_FORWARD ? acked ?: sq_step(conn) : 0);
}

double conn_rx_rate(const struct conn *conn)
{
	return conn->now.qp.rq_psn == NOT_TOLD ? NAN : rate(conn, rq_step(conn));
}
