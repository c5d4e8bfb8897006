// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "bpf/verbs_abi.h"
#include "rdma/trace/wr_functions.h"

#define MAX_FUNCTIONS 256 /* of a process; a provider has some dozens */

#define AGREES(ours, theirs, member) \
	(offsetof(struct ours, member) == offsetof(struct theirs, member))

_Static_assert(AGREES(user_qp, ibv_qp, send_cq) && AGREES(user_qp, ibv_qp, state) &&
		       AGREES(user_send_wr, ibv_send_wr, send_flags) &&
		       AGREES(user_buffer, ibv_sge, length) &&
		       AGREES(user_buffer, ibv_data_buf, length) &&
		       AGREES(user_wc, ibv_wc, qp_num) && USER_WC_BYTES == sizeof(struct ibv_wc) &&
		       USER_WC_RECV == IBV_WC_RECV && USER_SEND_SIGNALED == IBV_SEND_SIGNALED &&
		       USER_CQ_CAPACITY_OFFSET == offsetof(struct ibv_cq, cqe) &&
		       USER_DEVICE_NAME_OFFSET == offsetof(struct ibv_device, name) &&
		       USER_QP_REQUEST_OFFSET == offsetof(struct ibv_qp_ex, wr_id) &&
		       USER_CQ_CURRENT_OFFSET == offsetof(struct ibv_cq_ex, comp_mask),
	       "verbs_abi.h must agree with libibverbs");

struct slot {
	enum wr_role role;
	size_t offset;
};

#define QP_SLOT(name) offsetof(struct ibv_qp_ex, wr_##name)
/* Later libraries have added these two behind it, which our header may lack. */
#define AFTER_ABORT(places) (QP_SLOT(abort) + (places) * sizeof(u64))
#define QP_BYTES AFTER_ABORT(3)

static const struct slot qp_slots[] = {
	{ ROLE_COMPLETE, QP_SLOT(complete) },
	{ ROLE_ABORT, QP_SLOT(abort) },
	{ ROLE_SET_SGE, QP_SLOT(set_sge) },
	{ ROLE_SET_SGE_LIST, QP_SLOT(set_sge_list) },
	{ ROLE_SET_INLINE, QP_SLOT(set_inline_data) },
	{ ROLE_SET_INLINE_LIST, QP_SLOT(set_inline_data_list) },
	{ ROLE_BUILD, QP_SLOT(rdma_write) },
	{ ROLE_BUILD, QP_SLOT(send) },
	{ ROLE_BUILD, QP_SLOT(rdma_read) },
	{ ROLE_BUILD, QP_SLOT(rdma_write_imm) },
	{ ROLE_BUILD, QP_SLOT(send_imm) },
	{ ROLE_BUILD, QP_SLOT(send_inv) },
	{ ROLE_BUILD, QP_SLOT(send_tso) },
	{ ROLE_BUILD, QP_SLOT(atomic_cmp_swp) },
	{ ROLE_BUILD, QP_SLOT(atomic_fetch_add) },
	{ ROLE_BUILD, QP_SLOT(bind_mw) },
	{ ROLE_BUILD, QP_SLOT(local_inv) },
	{ ROLE_BUILD, AFTER_ABORT(1) }, /* atomic_write */
	{ ROLE_BUILD, AFTER_ABORT(2) }, /* flush */
};

static const struct slot cq_slots[] = {
	{ ROLE_STEP_POLL, offsetof(struct ibv_cq_ex, start_poll) },
	{ ROLE_STEP_POLL, offsetof(struct ibv_cq_ex, next_poll) },
};

struct open_file {
	int fd;
	u64 identity;
};

bool functions_have(const struct functions *functions, const struct function *function)
{
	array_for_each(each, functions->list, functions->count)
		if (function_is(each, function))
			return true;
	return false;
}

int functions_add(struct functions *functions, const struct function *function)
{
	struct function *added;

	if (functions_have(functions, function))
		return 0;
	if (functions->count == MAX_FUNCTIONS)
		return error_set(E2BIG, "it has more than %d functions to post and poll",
				 MAX_FUNCTIONS);
	added = array_add(functions->list, functions->count);
	if (!added)
		return -ENOMEM;
	*added = *function;
	return 0;
}

/* Not by device: an overlay shows a file under another, and to a uprobe it is the same. */
static u64 file_identity(const struct stat *status)
{
	const u64 parts[] = { (u32)status->st_ino, status->st_size, status->st_mtim.tv_sec,
			      status->st_mtim.tv_nsec };

	return hash_bytes(0, parts, sizeof(parts));
}

/* This link leads to the file even if it lies in a container, or has been deleted. */
static int open_mapped_file(struct finder *finder, const struct mapping *code)
{
	struct open_file *file;
	struct stat status;
	char path[80];
	int fd, err;

	snprintf(path, sizeof(path), "/proc/%u/map_files/%llx-%llx", finder->pid, code->start,
		 code->end);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	if (fstat(fd, &status)) {
		err = error_errno(errno, "cannot look at %s", path);
		close(fd);
		return err;
	}
	file = map_get_or_add(&finder->files, file_identity(&status), sizeof(*file));
	if (file && !file->identity)
		*file = (struct open_file){ fd, file_identity(&status) };
	else
		close(fd);
	return file ? map_put(&finder->files_by_address, code->start, file) : -ENOMEM;
}

static int add_function(struct finder *finder, enum wr_role role, u64 address,
			const struct mapping *code)
{
	const bool is_open = map_get(&finder->files_by_address, code->start);
	const int err = is_open ? 0 : open_mapped_file(finder, code);
	const struct open_file *file = map_get(&finder->files_by_address, code->start);

	if (!file)
		return err;
	return functions_add(&finder->found,
			     &(struct function){ role, file->fd, file->identity,
						 address - code->start + code->offset });
}

int finder_add_function(struct finder *finder, enum wr_role role, u64 address)
{
	const struct mapping *code = maps_find(&finder->maps, address);

	if (!code) {
		finder_rest(finder);
		if (maps_read(finder->host, finder->pid, &finder->maps))
			return -ENOMEM;
		code = maps_find(&finder->maps, address);
	}
	if (!code || code->kind != MAPPING_FILE)
		return error_set(code ? EINVAL : ESRCH, "its provider's code lies in no file");
	return add_function(finder, role, address, code);
}

/* What cannot be read is left zero. Only a refusal is an error, and -EAGAIN the rest. */
static int read_memory(const struct finder *finder, u64 address, void *copy, size_t size)
{
	const struct iovec local = { memset(copy, 0, size), size };
	const struct iovec remote = { (void *)address, size };

	if (process_vm_readv(finder->pid, &local, 1, &remote, 1, 0) > 0)
		return 0;
	return errno == EPERM ? error_errno(EPERM, "cannot read its memory") : -EAGAIN;
}

static u64 pointer_at(const void *object, size_t offset)
{
	u64 pointer;

	memcpy(&pointer, (const char *)object + offset, sizeof(pointer));
	return pointer;
}

static bool holds(const struct mapping *code, u64 address)
{
	return address >= code->start && address < code->end;
}

/*
 * Behind an object that is not extended lies the provider's own data. So a slot counts
 * only if it points into the provider's @code, and only if the first two both do.
 */
static int add_slots(struct finder *finder, const void *object, const struct slot *slots,
		     size_t count, const struct mapping *code)
{
	int err = 0;

	if (!holds(code, pointer_at(object, slots[0].offset)) ||
	    !holds(code, pointer_at(object, slots[1].offset)))
		return 0;
	for (size_t i = 0; !err && i < count; i++) {
		const u64 address = pointer_at(object, slots[i].offset);

		if (holds(code, address))
			err = add_function(finder, slots[i].role, address, code);
	}
	return err;
}

/* Other objects have no pointers where a QP has its CQs. */
static int read_cq(const struct finder *finder, const struct user_qp *qp, u64 address,
		   struct ibv_cq_ex *cq)
{
	const int err = read_memory(finder, address, cq, sizeof(*cq));

	return err ?: (u64)cq->context == qp->context ? 0 : -EAGAIN;
}

int finder_add_qp(struct finder *finder, u64 address)
{
	union {
		struct user_qp base;
		char bytes[QP_BYTES];
	} qp;
	struct ibv_cq_ex cqs[2];
	struct ibv_context context;
	const struct mapping *code;
	int err = read_memory(finder, address, &qp, sizeof(qp));

	err = err ?: read_cq(finder, &qp.base, qp.base.send_cq, &cqs[0]);
	err = err ?: read_cq(finder, &qp.base, qp.base.recv_cq ?: qp.base.send_cq, &cqs[1]);
	err = err ?: read_memory(finder, qp.base.context, &context, sizeof(context));
	err = err ?: finder_add_function(finder, ROLE_POLL_CQ, (u64)context.ops.poll_cq);
	err = err ?: finder_add_function(finder, ROLE_POST_SEND, (u64)context.ops.post_send);
	if (err)
		return err;
	code = maps_find(&finder->maps, (u64)context.ops.post_send);
	err = add_slots(finder, &qp, qp_slots, ARRAY_SIZE(qp_slots), code);
	for (size_t i = 0; !err && i < ARRAY_SIZE(cqs); i++)
		err = add_slots(finder, &cqs[i], cq_slots, ARRAY_SIZE(cq_slots), code);
	if (err || !holds(code, pointer_at(&qp, QP_SLOT(complete))))
		return err;
	finder->has_seen_rts |= qp.base.state >= IBV_QPS_RTS;
	return finder->has_seen_rts ? 0 : -EINPROGRESS;
}

void finder_rest(struct finder *finder)
{
	maps_free(&finder->maps);
	map_clear(&finder->files_by_address, NULL);
}

static void close_file(void *file)
{
	close(((struct open_file *)file)->fd);
	free(file);
}

void finder_free(struct finder *finder)
{
	finder_rest(finder);
	map_clear(&finder->files, close_file);
	free(finder->found.list);
	finder->found = (struct functions){};
}
