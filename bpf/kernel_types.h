/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The members of the kernel's own structs that the programs read. libbpf finds
 * their offsets in vmlinux's BTF. No struct of a module belongs here, even if
 * vmlinux has one of that name: see include/bpf/layout.h.
 */
#ifndef KERNEL_TYPES_H
#define KERNEL_TYPES_H

#include <asm/resource.h>
#include <linux/types.h>

#define __relocated __attribute__((preserve_access_index))

struct list_head {
	struct list_head *next;
} __relocated;

struct task_struct {
	int tgid;
	int exit_code;
	struct task_struct *group_leader, *real_parent;
	char comm[16];
	struct mm_struct *mm;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	const struct cred *cred;
	struct css_set *cgroups;
	__u64 self_exec_id;
} __relocated;

struct rlimit {
	unsigned long rlim_cur;
} __relocated;

typedef struct {
	int counter;
} __relocated atomic_t;

struct signal_struct {
	atomic_t live;
	struct task_struct *curr_target;
	struct pid *pids[2];
	struct rlimit rlim[RLIM_NLIMITS];
} __relocated;

struct ns_common {
	unsigned int inum;
} __relocated;

struct pid_namespace {
	struct ns_common ns;
} __relocated;

struct upid {
	int nr;
	struct pid_namespace *ns;
} __relocated;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} __relocated;

enum cgroup_subsys_id {
	rdma_cgrp_id,
	CGROUP_SUBSYS_COUNT
};

struct kernfs_node {
	const char *name;
} __relocated;

struct cgroup_root {
	int hierarchy_id;
} __relocated;

struct cgroup {
	struct cgroup_root *root;
	struct kernfs_node *kn;
} __relocated;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
} __relocated;

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
} __relocated;

struct inode {
	__u32 i_rdev;
} __relocated;

struct qstr {
	const unsigned char *name;
} __relocated;

struct dentry {
	struct qstr d_name;
} __relocated;

struct path {
	struct dentry *dentry;
} __relocated;

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
} __relocated;

struct kobject {
	const char *name;
} __relocated;

struct class
{
	const char *name;
} __relocated;

struct device_private {
	struct device *device;
} __relocated;

struct device {
	struct kobject kobj;
	struct device_private *p;
	struct list_head dma_pools;
	const struct class *class;
} __relocated;

struct net_device {
	char name[16];
	unsigned int mtu;
} __relocated;

#endif
