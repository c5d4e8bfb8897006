// SPDX-License-Identifier: GPL-2.0-only
#include "obj/owner_fields.h"
#include "base/error.h"
#include "sys/job.h"

static struct tasks *tasks_of(const struct object *object)
{
	return &object->session->tasks;
}

/* A search fails only once for a device. If that has gone, the listing says so. */
static struct owner owner_of(const struct object *object)
{
	struct owner owner;
	const int err = owner_find(object, &owner);

	if (err && err != -ENODEV)
		warning("some owners on %s are unknown: %s", object->device->name, error_reason());
	return owner;
}

/* As iproute2 has it, and so never inferred. */
bool object_get_comm(const struct field *field, const void *data, struct value *value)
{
	const u32 thread = object_creator(data);

	value->num = !thread;
	value->text = thread ? task_comm(tasks_of(data), thread) :
			       attr_string(object_attr(data, RDMA_NLDEV_ATTR_RES_KERN_NAME));
	return value->text;
}

bool object_get_owner(const struct field *field, const void *data, struct value *value)
{
	const struct owner owner = owner_of(data);

	value->num = !owner.pid;
	value->text = owner.pid ? task_comm(tasks_of(data), owner.pid) : owner.module;
	return value->text;
}

/* A living thread goes by its own name only. */
bool object_get_other_comm(const struct field *field, const void *data, struct value *value)
{
	return !object_creator(data) && object_get_owner(field, data, value);
}

bool object_get_tgid(const struct field *field, const void *data, struct value *value)
{
	const struct owner owner = owner_of(data);

	value->num = owner.pid;
	/* Where /proc hides a thread, that only stands in for its process. */
	return owner.thread ? task_tgid(tasks_of(data), owner.thread, &value->num) : owner.pid;
}

bool object_get_uid(const struct field *field, const void *data, struct value *value)
{
	const u32 pid = owner_of(data).pid;

	return pid && task_uid(tasks_of(data), pid, &value->num);
}

bool object_get_cgroup(const struct field *field, const void *data, struct value *value)
{
	const u32 pid = owner_of(data).pid;

	value->text = pid ? task_cgroup(tasks_of(data), pid) : NULL;
	return value->text;
}

bool object_get_job_cgroup(const struct field *field, const void *data, struct value *value)
{
	const u32 pid = owner_of(data).pid;

	value->text = pid ? task_job_cgroup(tasks_of(data), pid) : NULL;
	return value->text;
}

static const struct job *job_of(const struct object *object)
{
	const u32 pid = owner_of(object).pid;

	return pid ? task_job(tasks_of(object), pid) : NULL;
}

bool object_get_job(const struct field *field, const void *data, struct value *value)
{
	const struct job *job = job_of(data);

	value->text = job ? job->name : "";
	return *value->text;
}

bool object_get_full_job(const struct field *field, const void *data, struct value *value)
{
	const struct job *job = job_of(data);

	value->text = job ? job->full_name : "";
	return *value->text;
}

bool object_get_rank(const struct field *field, const void *data, struct value *value)
{
	const u32 pid = owner_of(data).pid;

	return pid && task_rank(tasks_of(data), pid, &value->num);
}
