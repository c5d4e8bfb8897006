/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The members of kernel structs that the programs read. libbpf finds their real
 * offsets in the running kernel's BTF.
 */
#ifndef KERNEL_TYPES_H
#define KERNEL_TYPES_H

#include <linux/types.h>

#define __relocated __attribute__((preserve_access_index))

typedef struct {
	int counter;
} atomic_t;

struct list_head {
	struct list_head *next;
} __relocated;

enum ib_poll_context {
	IB_POLL_SOFTIRQ,
};

struct task_struct {
	int tgid;
	struct task_struct *group_leader;
	char comm[16];
	struct mm_struct *mm;
	struct signal_struct *signal;
	const struct cred *cred;
	struct css_set *cgroups;
} __relocated;

struct rdma_restrack_entry {
	_Bool valid;
	struct task_struct *task;
	const char *kern_name;
	__u32 id;
} __relocated;

struct rdmacg_device {
	char *name;
} __relocated;

struct ib_device {
	char name[64];
	__u32 index;
	__u32 phys_port_cnt;
	struct ib_port_data *port_data;
	struct rdmacg_device cg_device;
} __relocated;

struct ib_uverbs_device {
	struct ib_device *ib_dev;
} __relocated;

struct ib_uverbs_file {
	struct ib_uverbs_device *device;
} __relocated;

enum ib_qp_type {
	IB_QPT_UD = 4
};

struct ib_cq {
	struct ib_device *device;
	struct ib_ucq_object *uobject;
	void *cq_context;
	atomic_t usecnt;
	enum ib_poll_context poll_ctx;
	unsigned int comp_vector;
	struct rdma_restrack_entry res;
} __relocated;

#endif
