/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The members of kernel structs that the programs read. libbpf finds their real
 * offsets in the running kernel's BTF.
 */
#ifndef KERNEL_TYPES_H
#define KERNEL_TYPES_H

#include <linux/types.h>

#define __relocated __attribute__((preserve_access_index))

struct task_struct {
	int tgid;
	struct task_struct *group_leader;
	char comm[16];
} __relocated;

struct rdma_restrack_entry {
	struct task_struct *task;
	const char *kern_name;
	__u32 id;
} __relocated;

struct ib_device {
	char name[64];
	__u32 index;
} __relocated;

struct ib_cq {
	struct ib_device *device;
	struct rdma_restrack_entry res;
} __relocated;

#endif
