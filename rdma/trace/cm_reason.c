// SPDX-License-Identifier: GPL-2.0-only
/* How a connection attempt has ended, and why, in words. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "rdma/trace/cm.h"

const char *const cm_outcome_names[OUTCOMES] = {
	"established", "rejected", "unreachable", "addr_error",
	"route_error", "pending",  "abandoned",
};

/* By the reason codes of an InfiniBand REJ message, which RoCE shares. */
static const char *const rejections[] = {
	[1] = "the peer has no QP available",
	[2] = "the peer has no EE context available",
	[3] = "the peer is out of resources",
	[4] = "the peer has given up",
	[5] = "the peer does not support the request",
	[6] = "the peer does not know the communication id",
	[7] = "the peer does not know the communication instance",
	[8] = "nobody listens on that port",
	[9] = "the peer does not accept the QP type",
	[10] = "the peer still has a stale connection to this QP number",
	[11] = "the peer has no such reliable datagram channel",
	[12] = "the peer does not accept the GID",
	[13] = "the peer does not accept the LID",
	[14] = "the peer does not accept the service level",
	[15] = "the peer does not accept the traffic class",
	[16] = "the peer does not accept the hop limit",
	[17] = "the peer does not accept the packet rate",
	[18] = "the peer does not accept the alternate path's GID",
	[19] = "the peer does not accept the alternate path's LID",
	[20] = "the peer does not accept the alternate path's service level",
	[21] = "the peer does not accept the alternate path's traffic class",
	[22] = "the peer does not accept the alternate path's hop limit",
	[23] = "the peer does not accept the alternate path's packet rate",
	[24] = "the peer redirects to another port and CM",
	[25] = "the peer redirects to another port",
	[26] = "the peer does not accept the path MTU",
	[27] = "the peer cannot serve so many RDMA reads at once",
	[28] = "the peer's program refused the connection, or its kernel did",
	[29] = "the peer does not accept the RNR retry count",
	[30] = "the peer has seen this communication id before",
	[31] = "the peer does not speak this version of the CM protocol",
	[32] = "the peer does not accept the flow label",
	[33] = "the peer does not accept the alternate path's flow label",
	[35] = "the peer does not support the vendor's options",
};

/* By the status of a SIDR reply, which answers a datagram socket. */
static const char *const datagram_refusals[] = {
	[1] = "nobody listens on that port",
	[2] = "the peer's program refused the request, or its kernel did",
	[3] = "the peer has no QP available",
	[4] = "the peer redirects to another port",
	[5] = "the peer does not speak this version of the CM protocol",
};

/* What an attempt is waiting for after each step. */
static const char *const waits[] = {
	[CM_RESOLVE_ADDR] = "waiting for the peer's link address (an ARP or neighbour reply)",
	[CM_ADDR_RESOLVED] = "waiting for the program to resolve the route",
	[CM_RESOLVE_ROUTE] = "waiting for the route (on InfiniBand, from the subnet administrator)",
	[CM_ROUTE_RESOLVED] = "waiting for the program to connect",
	[CM_CONNECT] = "waiting for the peer to answer the request",
	[CM_CONNECT_RESPONSE] = "waiting for the program to confirm the peer's reply",
	[CM_CONNECT_REQUEST] = "waiting for the program to accept",
	[CM_ACCEPT] = "waiting for the peer to confirm the reply",
};

#define LOOK_UP(table, index, unknown) names_lookup(NAMES(table, unknown), index)

__printf(3, 4) static void say(struct cm_verdict *verdict, enum cm_outcome outcome,
			       const char *format, ...)
{
	va_list args;

	verdict->outcome = outcome;
	va_start(args, format);
	vsnprintf(verdict->reason, sizeof(verdict->reason), format, args);
	va_end(args);
}

static const char *address_trouble(const struct cm_attempt *attempt)
{
	switch (-attempt->status) {
	case ETIMEDOUT:
		return attempt->identity.dst.family == AF_INET ?
			       "no ARP reply from the peer or its gateway in the time allowed" :
			       "no neighbour advertisement from the peer or its gateway in the time allowed";
	case ENETUNREACH:
	case EHOSTUNREACH:
		return "no IP route to the peer";
	case ENODEV:
		return "no RDMA device has the source address";
	case EADDRNOTAVAIL:
		return "the source address is not one of this host's, or no port is free";
	case EADDRINUSE:
		return "the source port is in use";
	default:
		return NULL;
	}
}

static void judge_address(const struct cm_attempt *attempt, struct cm_verdict *verdict)
{
	const char *trouble = address_trouble(attempt);

	if (trouble)
		say(verdict, OUTCOME_ADDR_ERROR, "%s", trouble);
	else
		say(verdict, OUTCOME_ADDR_ERROR, "cannot resolve the address: %s",
		    strerror(-attempt->status));
}

static void judge_route(int status, struct cm_verdict *verdict)
{
	if (status == -ETIMEDOUT)
		say(verdict, OUTCOME_ROUTE_ERROR,
		    "no answer from the subnet administrator arrived in time");
	else
		say(verdict, OUTCOME_ROUTE_ERROR, "no path to the peer: %s", strerror(-status));
}

static void judge_rejection(int status, struct cm_verdict *verdict)
{
	/* iWARP runs on TCP, and reports its errors. */
	if (status == -ECONNREFUSED)
		say(verdict, OUTCOME_REJECTED, "nobody listens on that port, or the peer refused");
	else if (status == -ECONNRESET)
		say(verdict, OUTCOME_REJECTED,
		    "the peer's program refused the connection, or it was reset");
	else if (status < 0)
		say(verdict, OUTCOME_REJECTED, "the peer refused: %s", strerror(-status));
	else
		say(verdict, OUTCOME_REJECTED, "%s (reject reason %d)",
		    LOOK_UP(rejections, status, "the peer refused"), status);
}

static void judge_unreachable(const struct cm_attempt *attempt, struct cm_verdict *verdict)
{
	if (attempt->status > 0)
		say(verdict, OUTCOME_REJECTED, "%s (SIDR status %d)",
		    LOOK_UP(datagram_refusals, attempt->status, "the peer refused"),
		    attempt->status);
	else if (attempt->status != -ETIMEDOUT)
		say(verdict, OUTCOME_UNREACHABLE, "cannot reach the peer: %s",
		    strerror(-attempt->status));
	else
		say(verdict, OUTCOME_UNREACHABLE, "no answer to the %s arrived in time",
		    attempt->is_passive ? "reply" : "request");
}

static void judge_connect_error(int status, struct cm_verdict *verdict)
{
	const bool has_no_route = status == -EHOSTUNREACH || status == -ENETUNREACH;

	say(verdict, has_no_route ? OUTCOME_UNREACHABLE : OUTCOME_REJECTED,
	    "cannot complete the connection: %s", strerror(-status));
}

/* Software iWARP makes its TCP connection within the call, which so has the peer's answer. */
static void judge_request(int status, struct cm_verdict *verdict)
{
	switch (-status) {
	case ECONNREFUSED:
		say(verdict, OUTCOME_REJECTED,
		    "nobody listens on that port, or a firewall refuses");
		break;
	case ECONNRESET:
		say(verdict, OUTCOME_REJECTED, "the peer reset the connection");
		break;
	case ETIMEDOUT:
		say(verdict, OUTCOME_UNREACHABLE, "no answer to the request arrived in time");
		break;
	case EHOSTUNREACH:
	case ENETUNREACH:
		judge_connect_error(status, verdict);
		break;
	default:
		say(verdict, OUTCOME_ABANDONED, "cannot send the request: %s", strerror(-status));
	}
}

static void judge_handler(const struct cm_attempt *attempt, struct cm_verdict *verdict)
{
	const int code = attempt->status < 0 ? -attempt->status : ECANCELED;

	/* That is how rdma_ucm turns a request away. */
	if (attempt->is_passive && attempt->identity.owner.host_pid && code == ENOMEM)
		say(verdict, OUTCOME_REJECTED,
		    "the listener's backlog is full, or the kernel is out of memory");
	else
		say(verdict, attempt->is_passive ? OUTCOME_REJECTED : OUTCOME_ABANDONED,
		    "the owner's event handler failed: %s", strerror(code));
}

void cm_judge(const struct cm_attempt *attempt, struct cm_verdict *verdict)
{
	const int status = attempt->status;

	if (!attempt->ended_at) {
		say(verdict, OUTCOME_PENDING, "%s", LOOK_UP(waits, attempt->last_step, "waiting"));
		return;
	}
	switch (attempt->last_step) {
	case CM_ESTABLISHED:
		*verdict = (struct cm_verdict){ OUTCOME_ESTABLISHED };
		break;
	case CM_RESOLVE_ADDR:
	case CM_ADDR_ERROR:
		judge_address(attempt, verdict);
		break;
	case CM_RESOLVE_ROUTE:
	case CM_ROUTE_ERROR:
		judge_route(status, verdict);
		break;
	case CM_REJECTED:
		judge_rejection(status, verdict);
		break;
	case CM_UNREACHABLE:
		judge_unreachable(attempt, verdict);
		break;
	case CM_CONNECT_ERROR:
		judge_connect_error(status, verdict);
		break;
	case CM_HANDLER_FAILED:
		judge_handler(attempt, verdict);
		break;
	case CM_REJECT:
		say(verdict, OUTCOME_REJECTED, "this program refused the connection");
		break;
	case CM_ACCEPT:
		say(verdict, OUTCOME_REJECTED, "cannot accept: %s", strerror(-status));
		break;
	case CM_CONNECT:
		judge_request(status, verdict);
		break;
	case CM_DISCONNECTED:
		say(verdict, OUTCOME_ABANDONED, "disconnected, and never seen established");
		break;
	case CM_DEVICE_REMOVAL:
		say(verdict, OUTCOME_ABANDONED, "the device was removed");
		break;
	default:
		say(verdict, OUTCOME_ABANDONED, "destroyed while %s",
		    LOOK_UP(waits, status, "waiting"));
	}
}
