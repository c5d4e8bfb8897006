// SPDX-License-Identifier: GPL-2.0-only
/* What the kinds of query share. */
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/query.h"

/* The kernel gives out the lowest free handle, so so many free ones in a row are the end. */
#define GUESS_PATIENCE (256 * 1024)

static int compare_handles(const void *a, const void *b)
{
	return compare_u64(*(const u32 *)a, *(const u32 *)b);
}

/* -EBUSY: its owner is destroying or changing it right now. */
static int unless_absent(int err)
{
	return err == -ENOENT || err == -EINVAL || err == -EBUSY ? 0 : err;
}

static int guess_handles(const struct uverbs *uverbs, u32 highest_known, handle_fn *ask,
			 struct verbs_file *file)
{
	int err = 0;

	for (u32 handle = 0, misses = 0;
	     !err && (handle <= highest_known || misses < GUESS_PATIENCE); handle++) {
		err = ask(uverbs, handle, file);
		misses = err == -ENOENT ? misses + 1 : 0;
		err = unless_absent(err);
	}
	return err;
}

int query_handles(const struct query *query, const struct uverbs *uverbs, u16 type, handle_fn *ask,
		  bool may_guess, struct verbs_file *file)
{
	u32 handles[UVERBS_MAX_HANDLES];
	int count, err = 0;

	if (query->handle != VALUE_UNKNOWN && may_guess)
		return unless_absent(ask(uverbs, query->handle, file));
	count = uverbs_list_handles(uverbs, type, handles);
	if (count <= 0)
		return count;
	qsort(handles, count, sizeof(*handles), compare_handles);
	if (count == UVERBS_MAX_HANDLES && may_guess)
		return guess_handles(uverbs, handles[count - 1], ask, file);
	for (int i = 0; i < count && !err; i++)
		if (query->handle == VALUE_UNKNOWN || query->handle == handles[i])
			err = unless_absent(ask(uverbs, handles[i], file));
	return err;
}

void *query_add_answer(struct verbs_file *file, size_t size)
{
	const struct verbs_file **answer = array_append(&file->answers, &file->count, size);

	if (answer)
		*answer = file;
	return answer;
}

bool has_own_queries(const struct uverbs_node *node)
{
	return node->is_sim || node->driver_id == RDMA_DRIVER_MLX5;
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
