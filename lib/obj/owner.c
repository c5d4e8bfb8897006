// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "obj/summary.h"
#include "obj/listing.h"
#include "base/error.h"
#include "obj/device.h"
#include "obj/owner.h"
#include "sys/holder.h"

/* The name on the QPs that it makes for other modules. */
#define CONNECTION_MANAGER "rdma_cm"

struct context {
	u32 pid; /* 0 while unknown */
};

struct parent {
	u32 pid; /* 0 if the kernel gave none */
	u64 ctxn;
};

struct owners {
	struct session *session;
	const struct device *device;

	bool has_contexts, has_consumers, has_qps;
	bool contexts_are_unlisted; /* so only those with a PD or CQ are known */
	struct map contexts;	    /* struct context, by ctxn */
	struct map pds;		    /* struct parent, by pdn */
	struct map consumers;	    /* module names, by lqpn */
	struct map qps;		    /* the pids of their processes, by lqpn */
};

struct collector {
	struct sink sink;
	struct owners *owners;
};

/* If /proc does not say, the thread stands for its process. */
static u32 process_of(struct session *session, u32 tid)
{
	u64 tgid;

	return task_tgid(&session->tasks, tid, &tgid) ? tgid : tid;
}

int process_find(struct session *session, u64 id, u32 *pid)
{
	const struct question question = { SOURCE_THREAD, .pid = id };
	const int err = id && id <= INT32_MAX ? host_confirm(session->host, &question) : -ESRCH;

	if (err == -ESRCH)
		return error_set(ESRCH, "there is no process %llu", id);
	if (err)
		return is_unread(err) ? err : error_errno(-err, "cannot look for process %llu", id);
	*pid = process_of(session, id);
	return 0;
}

static u32 creating_process(const struct object *object)
{
	const u32 tid = object_creator(object);

	return tid ? process_of(object->session, tid) : 0;
}

static int collect(struct owners *owners, const struct resource *resource,
		   int (*put)(struct sink *sink, const struct record *record))
{
	const struct listing listing = listing_of_all(owners->session, resource, owners->device);
	struct collector collector = { { put }, owners };
	const int err = resource_list(owners->session, &listing, &collector.sink);

	owners->contexts_are_unlisted |= resource == &resource_ctx && is_refusal(err);
	/* Without this clue there are others, or the owner stays unknown. */
	return is_refusal(err) ? 0 : err;
}

static int add_copy(struct map *map, u64 key, const void *value, size_t size)
{
	void *copy = malloc(size);

	free(map_remove(map, key));
	if (copy && !map_put(map, key, memcpy(copy, value, size)))
		return 0;
	free(copy);
	return error_no_memory();
}

static int take_context(struct sink *sink, const struct record *record)
{
	struct owners *owners = container_of(sink, struct collector, sink)->owners;
	const struct context context = { creating_process(record->data) };

	return add_copy(&owners->contexts, object_number(record->data, RDMA_NLDEV_ATTR_RES_CTXN),
			&context, sizeof(context));
}

/* Whoever made something in a context has that context open. */
static int take_hint(struct sink *sink, const struct record *record)
{
	struct owners *owners = container_of(sink, struct collector, sink)->owners;
	const u64 ctxn = object_number(record->data, RDMA_NLDEV_ATTR_RES_CTXN);
	struct context *context = map_get(&owners->contexts, ctxn);

	if (!context && owners->contexts_are_unlisted && ctxn != VALUE_UNKNOWN)
		return take_context(sink, record);
	if (context && !context->pid)
		context->pid = creating_process(record->data);
	return 0;
}

static int take_pd(struct sink *sink, const struct record *record)
{
	struct owners *owners = container_of(sink, struct collector, sink)->owners;
	const struct parent pd = { creating_process(record->data),
				   object_number(record->data, RDMA_NLDEV_ATTR_RES_CTXN) };
	const u64 pdn = object_number(record->data, RDMA_NLDEV_ATTR_RES_PDN);

	return take_hint(sink, record) ?: add_copy(&owners->pds, pdn, &pd, sizeof(pd));
}

static size_t count_orphans(const struct owners *owners)
{
	const struct context *context;
	size_t count = 0;

	for (size_t cursor = 0; (context = map_next(&owners->contexts, &cursor));)
		count += !context->pid;
	return count;
}

static int count_by_process(const struct owners *owners, struct map *counts)
{
	const struct context *context;

	for (size_t cursor = 0; (context = map_next(&owners->contexts, &cursor));) {
		size_t *count = map_get_or_add(counts, context->pid, sizeof(*count));

		if (!count)
			return -ENOMEM;
		++*count;
	}
	return 0;
}

/* A context that we missed would make its owner look as if it held those of others. */
static bool knows_all_contexts(const struct owners *owners)
{
	struct tally tally;

	return !owners->contexts_are_unlisted ||
	       (!resource_tally(owners->session, owners->device, &resource_ctx, false, &tally) &&
		tally.count == owners->contexts.count);
}

/* The contexts that are left belong to a process if it alone has that many files unexplained. */
static int ask_holders(struct owners *owners)
{
	const size_t orphans = count_orphans(owners);
	struct context *context;
	struct uverbs_node node;
	struct sole_holder sole;
	struct map owned = {};
	int err;

	if (!orphans || !proc_is_ours(&owners->session->tasks) || !knows_all_contexts(owners))
		return 0;
	err = device_uverbs(owners->session, owners->device, &node);
	if (err && err != -ENOENT && err != -ENODEV)
		host_note_gap(owners->session->host, "cannot find the node of %s: %s",
			      owners->device->name, error_reason());
	if (err)
		return 0;
	err = count_by_process(owners, &owned) ?:
		      holders_find_sole(owners->session->host, node.number, &owned, &sole);
	map_clear(&owned, free);
	for (size_t cursor = 0;
	     !err && sole.files >= orphans && (context = map_next(&owners->contexts, &cursor));)
		context->pid = context->pid ?: sole.pid;
	return err;
}

static int load_contexts(struct owners *owners)
{
	int err;

	if (owners->has_contexts)
		return 0;
	owners->has_contexts = true;
	err = collect(owners, &resource_ctx, take_context);
	err = err ?: collect(owners, &resource_pd, take_pd);
	if (!err && (owners->contexts_are_unlisted || count_orphans(owners)))
		err = collect(owners, &resource_cq, take_hint);
	return err ?: ask_holders(owners);
}

static int take_consumer(struct sink *sink, const struct record *record)
{
	struct owners *owners = container_of(sink, struct collector, sink)->owners;
	const char *module = attr_string(object_attr(record->data, RDMA_NLDEV_ATTR_RES_KERN_NAME));
	const u64 lqpn = object_number(record->data, RDMA_NLDEV_ATTR_RES_LQPN);

	if (!module || lqpn == VALUE_UNKNOWN)
		return 0;
	return add_copy(&owners->consumers, lqpn, module, strlen(module) + 1);
}

static int find_consumer(struct owners *owners, const struct object *object, struct owner *owner)
{
	const u64 lqpn = object_number(object, RDMA_NLDEV_ATTR_RES_LQPN);
	int err = 0;

	if (!owners->has_consumers)
		err = collect(owners, &resource_cm_id, take_consumer);
	owners->has_consumers = true;
	owner->module = map_get(&owners->consumers, lqpn) ?: owner->module;
	return err;
}

/* Returns 0 if neither its PD nor its context leads to a process. */
static u32 process_by_parents(const struct owners *owners, const struct object *object)
{
	const struct parent *pd = map_get(&owners->pds,
					  object_number(object, RDMA_NLDEV_ATTR_RES_PDN));
	const struct context *context;

	if (pd && pd->pid)
		return pd->pid;
	context = map_get(&owners->contexts,
			  pd ? pd->ctxn : object_number(object, RDMA_NLDEV_ATTR_RES_CTXN));
	return context ? context->pid : 0;
}

static int take_qp(struct sink *sink, const struct record *record)
{
	struct owners *owners = container_of(sink, struct collector, sink)->owners;
	struct owner owner;
	const int err = owner_find(record->data, &owner);

	if (err || !owner.pid)
		return err;
	return add_copy(&owners->qps, object_number(record->data, RDMA_NLDEV_ATTR_RES_LQPN),
			&owner.pid, sizeof(owner.pid));
}

static int load_qps(struct owners *owners)
{
	if (owners->has_qps)
		return 0;
	owners->has_qps = true;
	return collect(owners, &resource_qp, take_qp);
}

static u32 process_of_qp(const struct owners *owners, u64 lqpn)
{
	const u32 *pid = map_get(&owners->qps, lqpn);

	return pid ? *pid : 0;
}

/* Returns 0 unless one process has all of its QPs. */
static u32 process_of_set(const struct owners *owners, const struct object *set)
{
	const struct value qps = counter_set_qps(set);
	const u32 pid = qps.count ? process_of_qp(owners, qps.ranges[0].first) : 0;

	for (size_t i = 0; i < qps.count; i++)
		for (u64 lqpn = qps.ranges[i].first; lqpn <= qps.ranges[i].last; lqpn++)
			if (process_of_qp(owners, lqpn) != pid)
				return 0;
	return pid;
}

/* Counter sets and cm_ids have neither PD nor context, but may have QPs. */
static int find_process(struct owners *owners, const struct object *object, struct owner *owner)
{
	const u64 lqpn = object_number(object, RDMA_NLDEV_ATTR_RES_LQPN);
	int err = 0;

	if (object_attr(object, RDMA_NLDEV_ATTR_STAT_COUNTER_ID)) {
		err = load_qps(owners);
		owner->pid = process_of_set(owners, object);
	} else if (!object_attr(object, RDMA_NLDEV_ATTR_RES_CM_IDN)) {
		err = load_contexts(owners);
		owner->pid = process_by_parents(owners, object);
	} else if (lqpn != VALUE_UNKNOWN) {
		err = load_qps(owners);
		owner->pid = process_of_qp(owners, lqpn);
	}
	owner->kind = owner->pid ? OWNER_PROCESS : OWNER_UNKNOWN;
	return err;
}

static void free_owners(struct owners *owners)
{
	if (!owners)
		return;
	map_clear(&owners->contexts, free);
	map_clear(&owners->pds, free);
	map_clear(&owners->consumers, free);
	map_clear(&owners->qps, free);
	free(owners);
}

/* Commands go through one device after another, so only the last is kept. */
static struct owners *owners_on(struct session *session, const struct device *device)
{
	if (session->owners && session->owners->device == device)
		return session->owners;
	free_owners(session->owners);
	session->owners = malloc(sizeof(*session->owners));
	if (session->owners)
		*session->owners = (struct owners){ session, device };
	return session->owners;
}

static bool is_for_consumer(const struct object *object, const char *module)
{
	return !strcmp(module, CONNECTION_MANAGER) && object_attr(object, RDMA_NLDEV_ATTR_RES_LQPN);
}

int owner_find(const struct object *object, struct owner *owner)
{
	const char *module = attr_string(object_attr(object, RDMA_NLDEV_ATTR_RES_KERN_NAME));
	struct owners *owners;

	*owner = (struct owner){ OWNER_PROCESS, object_creator(object), creating_process(object) };
	if (owner->pid)
		return 0;
	*owner = (struct owner){ module ? OWNER_KERNEL : OWNER_UNKNOWN, .module = module };
	if (module && !is_for_consumer(object, module))
		return 0;
	owners = owners_on(object->session, object->device);
	if (!owners)
		return error_no_memory();
	return module ? find_consumer(owners, object, owner) : find_process(owners, object, owner);
}

void owners_forget(struct session *session)
{
	free_owners(session->owners);
	session->owners = NULL;
	tasks_clear(&session->tasks);
}
