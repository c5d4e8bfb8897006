// SPDX-License-Identifier: GPL-2.0-only
/* What a driver tells of a QP beyond its PSNs: rdma_sim in its fields, mlx5 in a raw context. */
#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"
#include "obj/raw.h"

/* Each QP has a dozen names to look up, and the first letter rules out most. */
static inline bool is(const char *name, const char *wanted)
{
	return *name == *wanted && !strcmp(name, wanted);
}

static void take_sim_number(struct conn *conn, const char *name, u32 number)
{
	struct path *path = &conn->path;

	if (is(name, "sq_used"))
		conn->now.outstanding = number;
	else if (is(name, "rq_used"))
		conn->receives = number;
	else if (is(name, "sgid_index"))
		path->sgid_index = number;
	else if (is(name, "dlid"))
		path->dlid = number;
	else if (is(name, "path_mtu"))
		path->mtu = number;
	else if (is(name, "timeout"))
		path->timeout = number;
	else if (is(name, "retry_cnt"))
		path->retry_count = number;
	else if (is(name, "rnr_retry"))
		path->rnr_retry = number;
	else if (is(name, "min_rnr_timer"))
		path->rnr_timer = number;
}

static void take_sim_fields(struct conn *conn, const struct object *qp)
{
	const char *cause = NULL, *status = "";
	struct path *path = &conn->path;
	struct value fields;

	object_get_driver_fields(&(const struct field){ .attr = RDMA_NLDEV_ATTR_DRIVER }, qp,
				 &fields);
	array_for_each(item, fields.items, fields.count) {
		const char *name = item->name + strlen(DRIVER_PREFIX);

		if (item->kind != KIND_TEXT)
			take_sim_number(conn, name, item->value.num);
		else if (is(name, "dgid"))
			path->is_global = inet_pton(AF_INET6, item->value.text, &path->dgid) == 1;
		else if (is(name, "err_cause"))
			cause = item->value.text;
		else if (is(name, "err_status"))
			status = item->value.text;
	}
	path->has_rnr_timer = path_is_known(path) && conn->type == QP_TYPE_RC;
	path->has_retries = path->has_rnr_timer && conn->now.qp.state > QP_STATE_RTR;
	conn->failure = cause ? conn_failure_by_names(cause, status) : NULL;
}

/* Each costs firmware commands. An XRC QP's record lacks the peer to check its context by. */
static bool needs_context(const struct conn *conn)
{
	const u32 only = conn_host(conn)->detailed_pid;

	return !conn->port->device->context_error && conn->type != QP_TYPE_XRC_INI &&
	       conn->now.qp.state >= QP_STATE_RTR && (!only || conn->owner->pid == only);
}

static int read_mlx5_context(struct conn *conn, const struct object *qp)
{
	struct conn_device *device = conn->port->device;
	struct span dump;
	int err;

	conn->receives = NOT_TOLD;
	if (!needs_context(conn))
		return 0;
	device->host->firmware_commands += COMMANDS_PER_DUMP;
	err = raw_read(&resource_qp, qp, conn->lqpn, &dump);
	if (!err && conn_take_mlx5_dump(conn, dump))
		device->has_known_contexts = true;
	else if (!err && !device->has_known_contexts)
		err = error_set(EOPNOTSUPP,
				"its firmware's dump of a QP has a form that is not known");
	if (!err || err == -ENOENT)
		return 0;
	if (err == -ENOMEM || err == -ENODEV)
		return err;
	warning("peers and outstanding work on %s may be unknown: %s", device->name,
		error_reason());
	device->context_error = err;
	return 0;
}

int conn_read_details(struct conn *conn, const struct object *qp)
{
	const enum qp_details details = conn->port->device->driver->qp_details;

	if (details == DETAILS_SIM_FIELDS)
		take_sim_fields(conn, qp);
	return details == DETAILS_MLX5_CONTEXT ? read_mlx5_context(conn, qp) : 0;
}
