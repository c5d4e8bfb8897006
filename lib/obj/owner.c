// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>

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
	if (!id || id > INT32_MAX || (kill(id, 0) && errno == ESRCH))
		return error_set(ESRCH, "there is no process %llu", id);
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
	const struct listing listing = { resource,
					 { .device = owners->device },
					 .any_order = true };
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

static size_t count_contexts(u32 pid, void *data)
{
	const struct owners *owners = data;
	const struct context *context;
	size_t count = 0;

	for (size_t cursor = 0; (context = map_next(&owners->contexts, &cursor));)
		count += context->pid == pid;
	return count;
}

/* A context that we missed would make its owner look like an heir. */
static bool knows_all_contexts(const struct owners *owners)
{
	struct tally tally;

	return !owners->contexts_are_unlisted ||
	       (!resource_tally(owners->session, owners->device, &resource_ctx, &tally) &&
		tally.count == owners->contexts.count);
}

/* The contexts that are left belong to a process if it alone has that many files unexplained. */
static int ask_holders(struct owners *owners)
{
	const size_t orphans = count_contexts(0, owners);
	struct context *context;
	struct uverbs_node node;
	struct heir heir;
	int err;

	if (!orphans || !proc_is_ours(&owners->session->tasks) || !knows_all_contexts(owners) ||
	    device_uverbs(owners->session, owners->device, &node))
		return 0;
	err = holders_find_heir(node.number, count_contexts, owners, &heir);
	for (size_t cursor = 0;
	     !err && heir.files >= orphans && (context = map_next(&owners->contexts, &cursor));)
		context->pid = context->pid ?: heir.pid;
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
	if (!err && (owners->contexts_are_unlisted || count_contexts(0, owners)))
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

	if (lqpn == VALUE_UNKNOWN || strcmp(owner->module, CONNECTION_MANAGER) != 0)
		return 0;
	if (!owners->has_consumers)
		err = collect(owners, &resource_cm_id, take_consumer);
	owners->has_consumers = true;
	owner->module = map_get(&owners->consumers, lqpn) ?: owner->module;
	return err;
}

/* A cm_id has neither PD nor context, but may have a QP. Returns 0 if not. */
static u32 infer_from_qp(struct owners *owners, const struct object *cm_id, u64 *pdn)
{
	const u64 port = object_number(cm_id, RDMA_NLDEV_ATTR_PORT_INDEX);
	const u64 lqpn = object_number(cm_id, RDMA_NLDEV_ATTR_RES_LQPN);
	struct request request;
	struct object qp;

	if (port == VALUE_UNKNOWN || lqpn == VALUE_UNKNOWN)
		return 0;
	resource_request(&request, &resource_qp, owners->device, port);
	request_put_u32(&request, RDMA_NLDEV_ATTR_RES_LQPN, lqpn);
	if (object_fetch(&qp, owners->session, owners->device, &request))
		return 0;
	*pdn = object_number(&qp, RDMA_NLDEV_ATTR_RES_PDN);
	return creating_process(&qp);
}

static u32 infer(struct owners *owners, const struct object *object)
{
	const bool is_cm_id = object_attr(object, RDMA_NLDEV_ATTR_RES_CM_IDN);
	u64 pdn = object_number(object, RDMA_NLDEV_ATTR_RES_PDN);
	const u32 pid = is_cm_id ? infer_from_qp(owners, object, &pdn) : 0;
	const struct parent *pd = map_get(&owners->pds, pdn);
	const struct context *context;

	if (pid || (pd && pd->pid))
		return pid ?: pd->pid;
	context = map_get(&owners->contexts,
			  pd ? pd->ctxn : object_number(object, RDMA_NLDEV_ATTR_RES_CTXN));
	return context ? context->pid : 0;
}

int owners_find(struct owners *owners, const struct object *object, struct owner *owner)
{
	int err;

	*owner = (struct owner){ .kind = OWNER_PROCESS, .pid = creating_process(object) };
	if (owner->pid)
		return 0;
	owner->module = attr_string(object_attr(object, RDMA_NLDEV_ATTR_RES_KERN_NAME));
	if (owner->module) {
		owner->kind = OWNER_KERNEL;
		return find_consumer(owners, object, owner);
	}
	err = load_contexts(owners);
	owner->pid = err ? 0 : infer(owners, object);
	owner->is_inferred = owner->pid;
	owner->kind = owner->pid ? OWNER_PROCESS : OWNER_UNKNOWN;
	return err;
}

void owners_free(struct owners *owners)
{
	map_clear(&owners->contexts, free);
	map_clear(&owners->pds, free);
	map_clear(&owners->consumers, free);
}
