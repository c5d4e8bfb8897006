// SPDX-License-Identifier: GPL-2.0-only
/* Finds a process's uverbs descriptors, and borrows each in turn. */
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/query.h"
#include "sys/holder.h"

struct search {
	const struct query *query;
	int pidfd;
	struct verbs_file *nodes; /* one for each device, without a descriptor */
	size_t node_count;
	struct verbs_file *files;
	size_t file_count;
};

static int add_node(struct session *session, const struct device *device, void *context)
{
	struct search *search = context;
	struct verbs_file *slot;
	struct uverbs_node node;
	const int err = device_uverbs(session, device, &node);

	if (err)
		return err == -ENOENT ? 0 : err;
	slot = array_add(search->nodes, search->node_count);
	if (!slot)
		return -ENOMEM;
	*slot = (struct verbs_file){ device, node, search->query->pid };
	return 0;
}

static bool is_duplicate(const struct search *search, const struct holder *holder)
{
	for (size_t i = 0; i < search->file_count; i++)
		if (holders_share_file(holder,
				       &(const struct holder){ holder->pid, search->files[i].fd }))
			return true;
	return false;
}

static int add_file(const struct holder *holder, void *context)
{
	struct search *search = context;
	const u64 wanted = search->query->fd;
	struct verbs_file *file;

	for (size_t i = 0; i < search->node_count; i++) {
		if (search->nodes[i].node.number != holder->device ||
		    (wanted != VALUE_UNKNOWN && wanted != (u64)holder->fd) ||
		    is_duplicate(search, holder))
			continue;
		file = array_add(search->files, search->file_count);
		if (!file)
			return -ENOMEM;
		*file = search->nodes[i];
		file->fd = holder->fd;
	}
	return 0;
}

static int check_alive(const struct search *search)
{
	struct pollfd exited = { .fd = search->pidfd, .events = POLLIN };

	if (poll(&exited, 1, 0) > 0)
		return error_set(ESRCH, "process %u exited during the query", search->query->pid);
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

	if (err)
		return err;
	if (!proc_is_ours(&session->tasks))
		return error_set(ESRCH, "/proc belongs to another pid namespace; mount this one's");
	err = holders_in_process(query->pid, add_file, search);
	if (err == -ENOMEM || (!err && search->file_count))
		return err;
	return check_alive(search) ?: err ? no_permission(query->pid) : no_files(query);
}

static int refuse_borrowing(const struct search *search, int code)
{
	if (code == EPERM)
		return no_permission(search->query->pid);
	/* It has closed the file meanwhile, perhaps on its way out. */
	if (code == EBADF || code == ESRCH)
		return 0;
	return error_errno(code, "cannot borrow a descriptor of process %u", search->query->pid);
}

static int borrow(const struct search *search, const struct query_kind *kind,
		  struct verbs_file *file)
{
	const struct uverbs uverbs = { syscall(SYS_pidfd_getfd, search->pidfd, file->fd, 0),
				       file->node.driver_id };
	struct stat status;
	int err = 0;

	if (uverbs.fd < 0)
		return refuse_borrowing(search, errno);
	/* The number may have gone to another file since we looked. */
	if (!fstat(uverbs.fd, &status) && S_ISCHR(status.st_mode) &&
	    status.st_rdev == file->node.number)
		err = kind->ask(search->query, &uverbs, file);
	close(uverbs.fd);

	if (err == -EIO)
		return error_set(ENODEV, "device %s has been removed", file->device->name);
	return err ? error_errno(-err, "cannot query descriptor %d of process %u", file->fd,
				 file->pid) :
		     0;
}

static int ask_and_put(struct session *session, const struct query_kind *kind,
		       struct search *search, struct sink *sink)
{
	int err = find_files(session, search);

	for (size_t i = 0; i < search->file_count && !err; i++)
		err = borrow(search, kind, &search->files[i]);
	err = err ?: check_alive(search);
	for (size_t i = 0; i < search->file_count && !err; i++)
		if (search->files[i].count)
			err = kind->put(session, &search->files[i], sink);
	return err;
}

int query_run(struct session *session, const struct query_kind *kind, const struct query *query,
	      struct sink *sink)
{
	struct search search = { query, syscall(SYS_pidfd_open, query->pid, 0) };
	int err;

	if (search.pidfd < 0)
		return error_errno(errno, "cannot open process %u", query->pid);
	err = ask_and_put(session, kind, &search, sink);
	close(search.pidfd);
	while (search.file_count)
		free(search.files[--search.file_count].answers);
	free(search.files);
	free(search.nodes);
	return err;
}
