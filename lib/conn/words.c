// SPDX-License-Identifier: GPL-2.0-only
/* A connection's cause, and what its ends disagree on. Each clause is a thing that was seen. */
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "lib/conn/parts.h"

/* The lowest two bits carry marks of congestion. */
#define DSCP(tos) ((tos) >> 2)

__printf(2, 3) static void clause(struct writer *text, const char *format, ...)
{
	char words[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(words, sizeof(words), format, args);
	va_end(args);
	put_format(text, "%s%s", text->length ? "; " : "", words);
}

const char *conn_owner_state(const struct conn_owner *owner)
{
	switch (owner->state) {
	case 'R':
		return "running";
	case 'S':
		return "sleeping";
	case 'D':
		return "uninterruptible";
	case 'T':
	case 't':
		return "stopped";
	case 'Z':
		return "zombie";
	default:
		return NULL;
	}
}

void conn_put_owner(struct writer *text, const struct conn_owner *owner)
{
	if (owner->rank != VALUE_UNKNOWN)
		put_format(text, "rank %llu, ", owner->rank);
	if (owner->pid)
		put_format(text, "pid %u (%s)", owner->pid, owner->name);
	else if (*owner->name)
		put_format(text, "module %s", owner->name);
	else
		put_string(text, "an unknown owner");
	if (*owner->job.name)
		put_format(text, " of %s", owner->job.name);
	put_format(text, " on %s", owner->host->name);
}

static void put_far_fault(struct writer *text, const struct conn *conn)
{
	const struct conn *far = conn->far;

	if (conn->far_end == FAR_GONE)
		clause(text, "the far end is gone from %s", conn->far_host->name);
	else if (conn->far_end == FAR_UNREADY)
		clause(text, "QP %u on %s is still in INIT", conn->rqpn, conn->far_host->name);
	else if (far && far->status == CONN_FAILED && conn->status != CONN_FAILED)
		clause(text, "the far end is in %s",
		       names_lookup(&qp_state_names, far->now.qp.state));
}

void conn_put_mismatch(struct writer *text, const struct conn *conn)
{
	const struct conn *far = conn->far;
	const u64 type = conn_gid_type(conn), far_type = far ? conn_gid_type(far) : VALUE_UNKNOWN;

	/* Theirs is in the cause. */
	if (conn->status != CONN_STALLED && conn->status != CONN_FAILED)
		put_far_fault(text, conn);
	if (!far)
		return;
	if (conn->path.mtu && far->path.mtu && conn->path.mtu != far->path.mtu)
		clause(text, "path MTU %u here, %u there", conn->path.mtu, far->path.mtu);
	if (conn->path.has_tos && far->path.has_tos && DSCP(conn->path.tos) != DSCP(far->path.tos))
		clause(text, "traffic class %u here, %u there", conn->path.tos, far->path.tos);
	if (far->path.is_global && conn->path.is_global && !conn->local.port &&
	    address_is_known(&conn->local.address) &&
	    !IN6_ARE_ADDR_EQUAL(&far->path.dgid, &conn->local.address))
		clause(text, "the far end sends to another GID than this one's");
	if (type != VALUE_UNKNOWN && far_type != VALUE_UNKNOWN && type != far_type)
		clause(text, "GID type %s here, %s there", names_lookup(&gid_type_names, type),
		       names_lookup(&gid_type_names, far_type));
}

/* A peer that is only written to never posts any, so it takes RNR NAKs to make that the cause. */
static void put_receives(struct writer *text, const struct conn *conn)
{
	const struct port_tally *rise = &conn->port->rise;
	const u32 receives = conn->far ? conn->far->receives : NOT_TOLD;

	if (!receives && has_risen(rise->rnr_naks))
		clause(text, "the peer has no receive posted");
	else if (receives == NOT_TOLD && has_risen(rise->rnr_naks))
		clause(text, "its port hears of a peer with no receive posted");
	else
		clause(text, "nothing is acknowledged");
}

static void put_stall(struct writer *text, const struct conn *conn)
{
	const struct conn *far = conn->far;
	size_t length;

	clause(text, "no progress for %.1f s or more", (double)conn->waited_ns / NS_PER_SECOND);
	length = text->length;
	if (conn->port->fault)
		clause(text, "its port is %s", conn->port->fault);
	if (far && far->port != conn->port && far->port->fault)
		clause(text, "the peer's port is %s", far->port->fault);
	put_far_fault(text, conn);
	if (text->length == length)
		put_receives(text, conn);
	if (far && far->owner->is_stopped && far->owner != conn->owner)
		clause(text, "the peer's process %u is stopped", far->owner->pid);
}

static void put_failure(struct writer *text, const struct conn *conn)
{
	if (conn->failure)
		clause(text, "%s", conn->failure);
	else
		clause(text, "it is in %s, and its driver does not say why",
		       names_lookup(&qp_state_names, conn->now.qp.state));
	if (conn->port->fault)
		clause(text, "its port is %s", conn->port->fault);
	put_far_fault(text, conn);
}

void conn_put_cause(struct writer *text, const struct conn *conn)
{
	const struct conn_owner *owner = conn->owner;
	const bool is_awaited = owner->waits.root == owner && owner->waits.waiters &&
				!owner->waits.is_in_cycle;

	if (conn->status == CONN_STALLED)
		put_stall(text, conn);
	else if (conn->status == CONN_FAILED)
		put_failure(text, conn);
	else if (conn->status == CONN_UNKNOWN)
		clause(text, "%s", conn_why_unknown(conn));
	if (owner->is_stopped)
		clause(text, "its process is stopped%s",
		       is_awaited ? ", and others wait for it" : "");
	else if (is_awaited)
		clause(text, "others wait for its owner");
}

void conn_put_sentence(struct writer *text, const struct conn *conn)
{
	struct writer cause = WRITER_TO_MEMORY;
	char peer[ADDRESS_TEXT_SIZE];

	put_format(text, "QP %u on %s, to QP %u", conn->lqpn, conn->port->device->name, conn->rqpn);
	if (*address_text(&conn->peer.address, peer))
		put_label(text, " at ", peer, "");
	if (conn->far && conn->far->owner->pid)
		put_format(text, " (pid %u)", conn->far->owner->pid);
	conn_put_cause(&cause, conn);
	put_format(text, ", %s: %s", conn->status == CONN_FAILED ? "has failed" : "is stalled",
		   writer_string(&cause));
	writer_free(&cause);
}
