/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel types that only mr.bpf.c reads. */
#ifndef MR_TYPES_H
#define MR_TYPES_H

#include "kernel_types.h"

#define RDMACG_RESOURCE_HCA_HANDLE 0

typedef struct {
	__s64 counter;
} __relocated atomic64_t;

struct mm_struct {
	atomic64_t pinned_vm;
} __relocated;

struct user_namespace {
	int level;
} __relocated;

struct cred {
	struct {
		__u64 bits;
	} cap_effective;
	struct user_namespace *user_ns;
} __relocated;

struct rdma_cgroup {
	struct list_head rpools;
} __relocated;

struct rdmacg_resource {
	int max, usage;
} __relocated;

struct rdmacg_resource_pool {
	struct rdmacg_device *device;
	struct rdmacg_resource resources[2];
	struct list_head cg_node;
} __relocated;

#endif
