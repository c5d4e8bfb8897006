// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/listing.h"
#include "obj/owner.h"
#include "query/qp.h"

struct reply {
	const struct verbs_file *file;
	struct queried_qp qp;
};

struct reader {
	struct sink sink;
	struct qp_answers *answers;
};

struct lister {
	struct sink sink;
	u32 pid;
	struct map before; /* samples of the first listing, by device and number */
	bool is_second, has_two_listings;
	struct listed_qp *qps;
	size_t count;
};

#define AT(member) MEMBER(struct qp_answer, member)

static const struct field fields[] = {
	{ "ifindex", KIND_UINT, AT(device_index), .flags = FIELD_JSON_ONLY,
	  .help = "device index" },
	{ "ifname", KIND_TEXT, AT(device), .before = "dev ", .help = "device name" },
	{ "pid", KIND_UINT, AT(pid), .help = "process id" },
	{ "fd", KIND_UINT, AT(fd), .help = "its descriptor for the context" },
	{ "handle", KIND_UINT, AT(handle), .help = "the process's number for it" },
	{ "lqpn", KIND_UINT, AT(lqpn), .help = "QP number, where it is certain" },
	{ "port", KIND_UINT, AT(port), .get = member_get_nonzero, .help = "its port" },
	{ "state", KIND_ENUM, AT(sample.state), .names = &qp_state_names, .help = "QP state" },
	{ "rqpn", KIND_UINT, AT(rqpn), .get = member_get_nonzero, .help = "the peer's QP number" },
	PATH_FIELDS(0, struct qp_answer, path),
};

const struct schema query_qp_schema = SCHEMA("qp", fields, member_get);

/* What has not been set yet reads as zero, which for a timer is a value. */
static struct path path_of(const struct ib_uverbs_query_qp_resp *reply)
{
	struct path path = {
		.dlid = reply->dest.dlid,
		.mtu = mtu_bytes(reply->path_mtu),
		.sgid_index = reply->dest.sgid_index,
		.tos = reply->dest.traffic_class,
		.timeout = reply->timeout,
		.retry_count = reply->retry_cnt,
		.rnr_retry = reply->rnr_retry,
		.rnr_timer = reply->min_rnr_timer,
		.has_rnr_timer = true,
	};

	memcpy(&path.dgid, reply->dest.dgid, sizeof(path.dgid));
	path.has_tos = path.is_global = reply->dest.is_global &&
					!IN6_IS_ADDR_UNSPECIFIED(&path.dgid);
	/* irdma gives neither the address nor the time-out. */
	path.has_retries = reply->qp_state > QP_STATE_RTR && path_is_known(&path);
	return reply->dest_qp_num && reply->qp_state >= QP_STATE_RTR ? path : (struct path){};
}

static int take_reply(struct sink *sink, const struct record *record)
{
	struct qp_answers *answers = container_of(sink, struct reader, sink)->answers;
	struct qp_answer *answer = array_add(answers->list, answers->count);
	const struct reply *reply = record->data;
	const struct ib_uverbs_query_qp_resp *qp = (const void *)reply->qp.reply;

	if (!answer)
		return -ENOMEM;
	*answer = (struct qp_answer){
		.device_index = reply->file->device->index,
		.pid = reply->file->pid,
		.fd = reply->file->fd,
		.handle = reply->qp.handle,
		.port = qp->port_num,
		.rqpn = qp->dest_qp_num,
		.lqpn = VALUE_UNKNOWN,
		.sample = { qp->qp_state, qp->sq_psn, qp->rq_psn },
		.path = path_of(qp),
	};
	memcpy(answer->device, reply->file->device->name, sizeof(answer->device));
	return 0;
}

static int put_replies(struct session *session, const struct verbs_file *file, struct sink *sink)
{
	const struct reply *replies = file->answers;
	int err = 0;

	if (file->count == UVERBS_MAX_HANDLES)
		warning("the kernel names only the newest %d QPs of a context", UVERBS_MAX_HANDLES);
	for (size_t i = 0; i < file->count && !err; i++)
		err = sink_put(sink, NULL, &replies[i]);
	return err;
}

int query_qps_read(struct session *session, const struct query *query, struct qp_answers *answers)
{
	static const struct query_kind kind = {
		{ "qp" }, sizeof(struct reply), sizeof(struct queried_qp), put_replies
	};
	struct reader reader = { { take_reply }, answers };

	return query_run(session, &kind, query, &reader.sink);
}

static int take_listed(struct sink *sink, const struct record *record)
{
	struct lister *lister = container_of(sink, struct lister, sink);
	const struct object *object = record->data;
	const u32 lqpn = object_number(object, RDMA_NLDEV_ATTR_RES_LQPN);
	const u64 key = (u64)object->device->index << 32 | lqpn;
	struct qp_sample *before;
	struct listed_qp *qp;
	struct owner owner;
	const int err = owner_find(object, &owner);

	if (err || (owner.pid != lister->pid && owner.kind != OWNER_UNKNOWN))
		return err;
	if (!lister->is_second) {
		before = map_get_or_add(&lister->before, key, sizeof(*before));
		if (before)
			*before = qp_sample_of(object);
		return before ? 0 : -ENOMEM;
	}
	before = map_get(&lister->before, key);
	qp = array_add(lister->qps, lister->count);
	if (!qp)
		return -ENOMEM;
	*qp = (struct listed_qp){ object->device->index,
				  lqpn,
				  object_number_or(object, RDMA_NLDEV_ATTR_RES_RQPN, 0),
				  before ? *before : (struct qp_sample){ NOT_TOLD },
				  qp_sample_of(object),
				  object_number(object, RDMA_NLDEV_ATTR_RES_TYPE) == QP_TYPE_RC };
	return 0;
}

/* Part of a listing could make a wrong QP the only one that fits. */
static int list_device(struct session *session, const struct device *device, void *context)
{
	const struct listing listing = listing_of_all(session, &resource_qp, device);
	struct lister *lister = context;
	const size_t earlier = lister->count;
	const int err = resource_list(session, &listing, &lister->sink);

	if (!is_refusal(err) && err != -EAGAIN)
		return err;
	lister->count = earlier;
	if (lister->is_second)
		warning("the numbers of its QPs are unknown: %s", error_reason());
	return 0;
}

static int list_again(struct session *session, const struct query *query, struct lister *lister)
{
	struct host *host = session->host;

	/* A snapshot's next listing is in its next frame. */
	lister->has_two_listings = !host->interval || host->wait_until(host, 0);
	if (!lister->has_two_listings)
		map_clear(&lister->before, free);
	lister->is_second = true;
	return for_each_device(session, &query->scope, list_device, lister);
}

int query_qps_run(struct session *session, const struct query *query, struct sink *sink)
{
	struct lister lister = { { take_listed }, query->pid };
	struct qp_answers answers = {};
	int err = for_each_device(session, &query->scope, list_device, &lister);

	err = err ?: query_qps_read(session, query, &answers);
	err = err ?: list_again(session, query, &lister);
	err = err ?: qp_answers_match(&answers, lister.qps, lister.count, lister.has_two_listings);
	for (size_t i = 0; i < answers.count && !err; i++)
		err = sink_put(sink, &query_qp_schema, &answers.list[i]);
	map_clear(&lister.before, free);
	free(lister.qps);
	free(answers.list);
	return err;
}
