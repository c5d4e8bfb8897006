/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where in its memory a process has its QPs. libibverbs gives the kernel each one's
 * address, to have it back in events, and the command finds the functions from there.
 */
#ifndef WR_OBJECTS_H
#define WR_OBJECTS_H

#include "hook.h"
#include "wr_thread.h"

#define MAX_NEW_OBJECTS 32768
#define FILE_WORDS 128 /* within which struct ib_uverbs_file has its list of objects */

/* How struct ib_uobject has begun since Linux 4.19. Its @file shows that we have found one. */
struct uobject {
	__u64 user_handle, file, context, object;
	__u64 next; /* the list's node */
};

struct object_key {
	__u64 pid, address;
};

struct bpf_iter__task_file {
	struct task_struct *task;
	struct file *file;
} __relocated;

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_NEW_OBJECTS);
	__type(key, struct object_key);
	__type(value, __u64);
} made_at SEC(".maps");

/* The command is woken, so that it can attach before the first request. */
__noinline int announce_object(__u64 address)
{
	const struct wr_thread *thread = this_thread();
	struct wr_object event = { WR_EVENT_OBJECT, .address = address };

	if (!thread || !thread->holder.pid)
		return 0;
	event.owner = thread->holder;
	if (bpf_ringbuf_output(&events, &event, sizeof(event), BPF_RB_FORCE_WAKEUP))
		__sync_fetch_and_add(&losses.ring_full, 1);
	return 0;
}

/* Makes @task the holder of what is announced next, and tells if it is wanted. */
__noinline int select_holder(__u64 task)
{
	struct wr_thread *thread = this_thread();

	if (!thread)
		return false;
	owner_read(&thread->holder, &(struct tracked){ .task = (const void *)task });
	return thread->holder.is_wanted;
}

static __always_inline bool read_uobject(struct uobject *copy, __u64 node, __u64 file)
{
	const void *start = (const void *)node - __builtin_offsetof(struct uobject, next);

	return !bpf_probe_read_kernel(copy, sizeof(*copy), start) && copy->file == file;
}

/* A node of the list has the list's head before it, which no other pointer to an object has. */
__noinline __u64 first_object_at(__u64 head, __u64 file)
{
	const __u64 node = (__u64)read_pointer((const void *)head);
	struct uobject first;

	if (node == head || (__u64)read_pointer((const void *)node + sizeof(node)) != head)
		return 0;
	return read_uobject(&first, node, file) ? node : 0;
}

/* The list is not locked. If it changes under us, the walk ends early or meets a stale object. */
__noinline int announce_next_object(void)
{
	struct wr_thread *walk = this_thread();
	struct uobject object;

	if (!walk || walk->cursor == walk->list ||
	    !read_uobject(&object, walk->cursor, walk->object))
		return 0;
	walk->cursor = object.next;
	if (object.user_handle)
		announce_object(object.user_handle);
	return 1;
}

LONG_LOOP(announce_listed_objects, announce_next_object)

__noinline int announce_file(__u64 file)
{
	struct wr_thread *walk = this_thread();

	announce_object(0);
	for (__u64 word = 0; walk && word < FILE_WORDS; word++) {
		const __u64 head = file + word * sizeof(word), node = first_object_at(head, file);

		if (!node)
			continue;
		walk->object = file;
		walk->list = head;
		walk->cursor = node;
		return announce_listed_objects();
	}
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline bool is_uverbs_file(const struct file *file)
{
	static const char prefix[] = "uverbs";
	const __u64 name = read_bytes(BPF_CORE_READ(file, f_path.dentry, d_name.name),
				      sizeof(prefix) - 1);
	__u64 wanted = 0;

	__builtin_memcpy(&wanted, prefix, sizeof(prefix));
	return name == wanted && BPF_CORE_READ(file, f_inode, i_rdev);
}

SEC("iter/task_file")
int open_files(const struct bpf_iter__task_file *context)
{
	/* By way of memory they become plain numbers, which global functions can take. */
	const void *const typed[] = { context->task, context->file };
	const struct task_struct *task = read_pointer(&typed[0]);
	const struct file *file = read_pointer(&typed[1]);

	if (task && file && is_uverbs_file(file) && select_holder((__u64)task))
		announce_file((__u64)BPF_CORE_READ(file, private_data));
	return 0;
}

ON_ENTRY(object_made, "alloc_commit_idr_uobject", const struct uobject *object)
{
	const struct task_struct *task = current_task();
	const struct object_key key = { pid_of(task), (__u64)read_pointer(&object->user_handle) };

	if (!key.address || !select_holder((__u64)task))
		return 0;
	bpf_map_update_elem(&made_at, &key, &(__u64){ bpf_ktime_get_ns() }, BPF_ANY);
	return announce_object(key.address);
}

#endif
