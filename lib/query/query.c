// SPDX-License-Identifier: GPL-2.0-only
/* Finds a process's uverbs descriptors, and has each queried in turn. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/driver.h"
#include "query/query.h"
#include "sys/holder.h"

struct search {
	const struct query *query;
	const struct query_kind *kind;
	struct verbs_file *nodes; /* one for each device, without a descriptor */
	size_t node_count;
	struct verbs_file *files;
	size_t file_count;
	struct map open_files;	    /* behind those, so that each is queried once */
	struct verbs_file *current; /* being queried */
};

static int add_node(struct session *session, const struct device *device, void *context)
{
	struct search *search = context;
	struct verbs_file *slot;
	struct uverbs_node node;
	const int err = device_uverbs(session, device, &node);

	if (err)
		return err == -ENOENT ? 0 :
					as_refusal(err, "cannot find the node of %s", device->name);
	/* hns and mthca do not send the id that their every call needs. */
	if (!node.driver_id)
		node.driver_id = driver_of(session, device)->id;
	slot = array_add(search->nodes, search->node_count);
	if (!slot)
		return -ENOMEM;
	*slot = (struct verbs_file){ device, node, search->query->pid };
	return 0;
}

static int add_file(struct search *search, const struct holder *holder)
{
	const u64 wanted = search->query->fd;
	struct verbs_file *file;

	for (size_t i = 0; i < search->node_count; i++) {
		if (search->nodes[i].node.number != holder->device ||
		    (wanted != VALUE_UNKNOWN && wanted != (u64)holder->fd) ||
		    map_get(&search->open_files, holder->file))
			continue;
		file = array_add(search->files, search->file_count);
		if (!file || map_put(&search->open_files, holder->file, search))
			return -ENOMEM;
		*file = search->nodes[i];
		file->fd = holder->fd;
	}
	return 0;
}

static int no_permission(u32 pid)
{
	return error_set(EPERM,
			 "no permission to ptrace process %u; run this as root, or as its user "
			 "where kernel.yama.ptrace_scope is 0",
			 pid);
}

static int no_files(const struct query *query)
{
	const char *device = query->scope.device ? query->scope.device->name : "an RDMA device";

	if (query->fd != VALUE_UNKNOWN)
		return error_set(EBADF, "descriptor %llu of process %u is not open on %s",
				 query->fd, query->pid, device);
	return error_set(EBADF, "process %u does not have %s open", query->pid, device);
}

static int find_files(struct session *session, struct search *search)
{
	const struct query *query = search->query;
	int err = for_each_device(session, &query->scope, add_node, search);
	struct holders holders;

	/* The process may have no use for the device that is in trouble. */
	if (!query->scope.device && search->node_count)
		err = err == -ENODEV ? 0 : unless_refused(err);
	if (err)
		return err;
	if (!proc_is_ours(&session->tasks))
		return error_set(ESRCH, "%s", session->tasks.proc_fault);
	err = holders_read(session->host, query->pid, 0, &holders);
	for (size_t i = 0; i < holders.count && !err; i++)
		err = add_file(search, &holders.list[i]);
	free(holders.list);
	if (err == -ENOENT)
		return error_set(ESRCH, "process %u exited during the query", query->pid);
	if (err == -EACCES)
		return no_permission(query->pid);
	if (is_unread(err))
		return err;
	if (err)
		return error_errno(-err, "cannot list the descriptors of process %u", query->pid);
	return search->file_count ? 0 : no_files(query);
}

static int add_answer(struct span queried, void *context)
{
	const struct search *search = context;
	struct verbs_file *file = search->current;
	const struct verbs_file **answer = array_append(&file->answers, &file->count,
							search->kind->size);
	const u64 wanted = search->query->handle;

	if (!answer)
		return -ENOMEM;
	*answer = file;
	memcpy(answer + 1, queried.data, min_u64(queried.length, search->kind->queried_size));
	/* Where there is a handle, it comes first. */
	if (wanted != VALUE_UNKNOWN && memcmp(answer + 1, &wanted, sizeof(wanted)) != 0)
		file->count--;
	return 0;
}

static int ask(struct host *host, struct search *search, struct verbs_file *file)
{
	const u64 handle = search->query->handle;
	const struct question question = {
		SOURCE_QUERY,
		file->device,
		.pid = file->pid,
		.id = file->fd,
		.name = search->kind->schema.name,
		.node = file->node,
		.ids = { handle == VALUE_UNKNOWN ? 0 : handle, handle },
	};
	int err;

	if (!file->node.driver_id)
		return error_set(EOPNOTSUPP, "cannot query %s: its driver is unknown",
				 file->device->name);
	debug("query: descriptor %d is on %s, whose driver has id %u", file->fd, file->device->name,
	      file->node.driver_id);
	search->current = file;
	err = host->ask(host, &question, add_answer, search);
	return err == -EPERM ? no_permission(file->pid) : err;
}

static int ask_on_device(struct session *session, const struct device *device, void *context)
{
	struct search *search = context;
	int err = 0;

	for (size_t i = 0; i < search->file_count && !err; i++) {
		struct verbs_file *file = &search->files[i];

		err = file->device == device ? ask(session->host, search, file) : 0;
		if (err)
			file->count = 0;
	}
	return err;
}

int query_run(struct session *session, const struct query_kind *kind, const struct query *query,
	      struct sink *sink)
{
	struct search search = { query, kind };
	const int result = find_files(session, &search) ?:
				   for_each_device(session, &query->scope, ask_on_device, &search);
	int err = result == -ENODEV || is_refusal(result) ? 0 : result;
	char reason[MESSAGE_SIZE];

	snprintf(reason, sizeof(reason), "%s", error_reason());
	for (size_t i = 0; i < search.file_count && !err; i++)
		if (search.files[i].count)
			err = kind->put(session, &search.files[i], sink);
	while (search.file_count)
		free(search.files[--search.file_count].answers);
	free(search.files);
	free(search.nodes);
	map_clear(&search.open_files, NULL);
	return err || !result ? err : error_set(-result, "%s", reason);
}

static const struct verbs_file *file_of(const void *answer)
{
	return *(const struct verbs_file *const *)answer;
}

bool query_get_ifindex(const struct field *field, const void *data, struct value *value)
{
	value->num = file_of(data)->device->index;
	return true;
}

bool query_get_ifname(const struct field *field, const void *data, struct value *value)
{
	value->text = file_of(data)->device->name;
	return true;
}

bool query_get_pid(const struct field *field, const void *data, struct value *value)
{
	value->num = file_of(data)->pid;
	return true;
}

bool query_get_fd(const struct field *field, const void *data, struct value *value)
{
	value->num = file_of(data)->fd;
	return true;
}
