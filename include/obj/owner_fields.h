/* SPDX-License-Identifier: GPL-2.0-only */
/* An object's owner as fields of its record. */
#ifndef OBJ_OWNER_FIELDS_H
#define OBJ_OWNER_FIELDS_H

#include "obj/owner.h"

field_getter object_get_comm, object_get_other_comm, object_get_owner, object_get_tgid,
	object_get_uid, object_get_cgroup, object_get_job_cgroup, object_get_job,
	object_get_full_job, object_get_rank;

/* clang-format off */
#define OWNER_FIELDS \
	{ "pid", KIND_UINT, RDMA_NLDEV_ATTR_RES_PID, .alias = object_get_tgid, \
	  .help = "thread that made it; as a filter, also its process" }, \
	{ "comm", KIND_OWNER, .get = object_get_comm, .alias = object_get_other_comm, \
	  .help = "that thread's name, or a module" }, \
	{ "owner", KIND_OWNER, 0, FIELD_ON_REQUEST, .get = object_get_owner, \
	  .help = "name of the process that holds it, or the module that uses it" }, \
	{ "tgid", KIND_UINT, 0, FIELD_ON_REQUEST, .get = object_get_tgid, .help = "that process" }, \
	{ "uid", KIND_UINT, 0, FIELD_ON_REQUEST, .get = object_get_uid, .help = "its user" }, \
	{ "cgroup", KIND_TEXT, 0, FIELD_ON_REQUEST | FIELD_CGROUP, .get = object_get_cgroup, \
	  .alias = object_get_job_cgroup, .help = "its cgroup; as a filter, also those below" }, \
	{ "job", KIND_TEXT, 0, FIELD_JOB | FIELD_ON_REQUEST | FIELD_IN_RATES, .get = object_get_job, \
	  .alias = object_get_full_job, \
	  .help = "its Slurm job, pod or container; as a filter, also the bare id" }, \
	{ "rank", KIND_UINT, 0, FIELD_ON_REQUEST | FIELD_IN_RATES, .get = object_get_rank, \
	  .help = "its rank, by its environment" }
/* clang-format on */

#endif
