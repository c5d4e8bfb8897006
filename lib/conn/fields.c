// SPDX-License-Identifier: GPL-2.0-only
/* A connection as a record. */
#include "lib/conn/parts.h"

struct row {
	const struct conn_owner *owner, *peer_owner;
	const char *device, *peer_device, *peer_host, *state, *peer_state;
	const char *cause, *mismatch, *waits_for;
	u64 device_index, port, lqpn, rqpn, pid, uid, rank, peer_pid, peer_rank;
	u64 local_port, peer_port, gid_type, outstanding, receives, stalled_ns;
	double tx_pps, rx_pps;
	char local[ADDRESS_TEXT_SIZE], peer[ADDRESS_TEXT_SIZE];
	struct path path;
	u8 type, qp_state, status, far_end;
	bool is_culprit;
};

static const char *const statuses[] = { "unknown", "connecting", "moving", "idle",
					"quiet",   "stalled",	 "failed" };
static const char *const far_ends[] = { "unknown", "paired", "missing", "gone", "unready" };

static const struct conn_owner *owner_in(const struct field *field, const void *row)
{
	return *(const struct conn_owner *const *)(row + field->member.offset);
}

static bool get_name(const struct field *field, const void *row, struct value *value)
{
	const struct conn_owner *owner = owner_in(field, row);

	if (owner)
		*value = (struct value){ .num = !owner->pid, .text = owner->name };
	return owner && *owner->name;
}

static bool get_job(const struct field *field, const void *row, struct value *value)
{
	value->text = owner_in(field, row)->job.name;
	return *value->text;
}

static bool get_full_job(const struct field *field, const void *row, struct value *value)
{
	value->text = owner_in(field, row)->job.full_name;
	return *value->text;
}

#define AT(member) MEMBER(struct row, member)
#define LATER FIELD_VARIES
#define DETAIL FIELD_TEXT_DETAIL

/* clang-format off */
static const struct field fields[] = {
	{ "ifindex", KIND_UINT, 0, FIELD_JSON_ONLY, AT(device_index), .help = "device index" },
	{ "ifname", KIND_TEXT, AT(device), .heading = "DEV", .help = "device name" },
	{ "port", KIND_UINT, 0, DETAIL, AT(port), .get = member_get_nonzero, .help = "port number" },
	{ "lqpn", KIND_UINT, AT(lqpn), .help = "QP number" },
	{ "type", KIND_ENUM, 0, DETAIL, AT(type), .names = &qp_type_names, .help = "transport" },
	{ "state", KIND_ENUM, 0, DETAIL, AT(qp_state), .names = &qp_state_names, .help = "QP state" },
	{ "pid", KIND_UINT, AT(pid), .get = member_get_nonzero, .help = "the process that holds it" },
	{ "comm", KIND_OWNER, AT(owner), .get = get_name, .help = "its name, or the module that uses it" },
	{ "uid", KIND_UINT, 0, DETAIL, AT(uid), .help = "its user" },
	{ "job", KIND_TEXT, 0, FIELD_JOB, AT(owner), .get = get_job, .alias = get_full_job,
	  .help = "its Slurm job, pod or container; as a filter, also the bare id" },
	{ "rank", KIND_UINT, AT(rank), .help = "its rank, by its environment" },
	{ "process_state", KIND_TEXT, 0, DETAIL, AT(state),
	  .help = "running, sleeping, uninterruptible, stopped or zombie" },
	{ "local", KIND_TEXT, 0, LATER | DETAIL, AT(local), .help = "its IP address, GID or LID" },
	{ "local_port", KIND_UINT, 0, LATER | DETAIL, AT(local_port), .get = member_get_nonzero,
	  .help = "its port in the connection manager" },
	{ "peer", KIND_TEXT, 0, LATER, AT(peer), .help = "the peer's address" },
	{ "peer_port", KIND_UINT, 0, LATER | DETAIL, AT(peer_port), .get = member_get_nonzero,
	  .help = "the peer's port in the connection manager" },
	{ "rqpn", KIND_UINT, AT(rqpn), .get = member_get_nonzero, .help = "the peer's QP number" },
	{ "far_end", KIND_ENUM, 0, LATER | DETAIL, AT(far_end), .names = NAMES(far_ends, "unknown"),
	  .help = "paired, gone, unready, on a host that is missing, or unknown" },
	{ "peer_host", KIND_TEXT, 0, LATER, AT(peer_host), .help = "the far end's host" },
	{ "peer_ifname", KIND_TEXT, 0, LATER | DETAIL, AT(peer_device), .help = "its device" },
	{ "peer_pid", KIND_UINT, 0, LATER, AT(peer_pid), .get = member_get_nonzero, .help = "its process" },
	{ "peer_comm", KIND_OWNER, 0, LATER | DETAIL, AT(peer_owner), .get = get_name,
	  .help = "that one's name, or a module" },
	{ "peer_rank", KIND_UINT, 0, LATER, AT(peer_rank), .help = "its rank" },
	{ "peer_process_state", KIND_TEXT, 0, LATER | DETAIL, AT(peer_state), .help = "its state" },
	{ "gid_type", KIND_ENUM, 0, LATER | DETAIL, AT(gid_type), .names = &gid_type_names,
	  .help = "type of the source GID" },
	PATH_FIELDS(LATER | DETAIL, struct row, path),
	{ "status", KIND_ENUM, 0, LATER, AT(status), .names = NAMES(statuses, "unknown"),
	  .help = "connecting, moving, idle, quiet, stalled, failed or unknown" },
	{ "tx_pps", KIND_REAL, 0, LATER, AT(tx_pps), .help = "packets of its own requests, per second" },
	{ "rx_pps", KIND_REAL, 0, LATER, AT(rx_pps), .help = "packets of the peer's requests, per second" },
	{ "outstanding", KIND_UINT, 0, LATER, AT(outstanding), .heading = "SENDS",
	  .help = "send requests that have not completed" },
	{ "receives", KIND_UINT, 0, LATER | DETAIL, AT(receives), .help = "receive requests that are posted" },
	{ "stalled_ns", KIND_NANOSECONDS, 0, LATER | FIELD_JSON_ONLY, AT(stalled_ns),
	  .help = "how long it was seen to be stalled" },
	{ "culprit", KIND_BOOL, 0, LATER | FIELD_JSON_ONLY, AT(is_culprit),
	  .help = "whether the waits end at its owner, or go round through it" },
	{ "waits_for", KIND_PROSE, 0, LATER | FIELD_JSON_ONLY, AT(waits_for),
	  .help = "where the waits of a stalled one end" },
	{ "mismatch", KIND_PROSE, 0, LATER, AT(mismatch), .help = "what its ends disagree on" },
	{ "cause", KIND_PROSE, 0, LATER, AT(cause), .help = "why it is stalled, failed or unknown" },
};
/* clang-format on */

const struct schema conn_schema = SCHEMA("conn", fields, member_get);

static u64 told(u32 number)
{
	return number == NOT_TOLD ? VALUE_UNKNOWN : number;
}

static void fill_near_end(struct row *row, const struct conn *conn)
{
	const struct conn_owner *owner = conn->owner;

	*row = (struct row){
		.owner = owner,
		.device = conn->port->device->name,
		.state = conn_owner_state(owner),
		.device_index = conn->port->device->index,
		.port = conn->port->number,
		.lqpn = conn->lqpn,
		.rqpn = conn->rqpn,
		.pid = owner->pid,
		.uid = owner->uid,
		.rank = owner->rank,
		.local_port = conn->local.port,
		.peer_port = conn->peer.port,
		.gid_type = conn_gid_type(conn),
		.outstanding = told(conn->now.outstanding),
		.receives = told(conn->receives),
		.stalled_ns = conn->status == CONN_STALLED ? conn->waited_ns : VALUE_UNKNOWN,
		.tx_pps = conn_tx_rate(conn),
		.rx_pps = conn_rx_rate(conn),
		.path = conn->path,
		.type = conn->type,
		.qp_state = conn->now.qp.state,
		.status = conn->status,
		.far_end = conn->far_end,
		.is_culprit = conn_owner_is_culprit(owner),
	};
}

static void fill_far_end(struct row *row, const struct conn *conn)
{
	const struct conn *far = conn->far;
	/* Where only the far end has addresses, they are ours the other way round. */
	const bool is_mirrored = far && !address_is_known(&conn->peer.address);

	address_text(is_mirrored ? &far->peer.address : &conn->local.address, row->local);
	address_text(is_mirrored ? &far->local.address : &conn->peer.address, row->peer);
	row->peer_rank = far ? far->owner->rank : VALUE_UNKNOWN;
	row->peer_host = conn->far_host ? conn->far_host->name : NULL;
	if (!far)
		return;
	row->peer_owner = far->owner;
	row->peer_host = conn_host(far)->name;
	row->peer_device = far->port->device->name;
	row->peer_pid = far->owner->pid;
	row->peer_state = conn_owner_state(far->owner);
}

static const char *text_of(struct writer *writer)
{
	return writer->length ? writer_string(writer) : NULL;
}

int conn_put(const struct conn *conn, struct sink *sink)
{
	struct writer cause = WRITER_TO_MEMORY, mismatch = WRITER_TO_MEMORY,
		      root = WRITER_TO_MEMORY;
	const struct waits *waits = &conn->owner->waits;
	struct row row;
	int err;

	fill_near_end(&row, conn);
	fill_far_end(&row, conn);
	conn_put_cause(&cause, conn);
	conn_put_mismatch(&mismatch, conn);
	if (conn->status == CONN_STALLED && waits->root && (waits->depth || waits->is_in_cycle))
		conn_put_root(&root, waits->root);
	row.cause = text_of(&cause);
	row.mismatch = text_of(&mismatch);
	row.waits_for = text_of(&root);
	err = sink_put(sink, &conn_schema, &row);
	writer_free(&cause);
	writer_free(&mismatch);
	writer_free(&root);
	return err;
}
