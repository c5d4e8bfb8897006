// SPDX-License-Identifier: GPL-2.0-only
/* The field table of a usage report. Its metrics are those of a report by cgroup or by job. */
#include "usage/usage.h"

#define AT(member) MEMBER(struct usage, member)

static const char *const kinds[] = { "process", "cgroup", "user",	 "dev",
				     "job",	"kernel", "unattributed" };

static bool get_owner(const struct field *field, const void *data, struct value *value)
{
	const struct usage *usage = data;

	*value = (struct value){ .text = usage->name, .num = usage->kind >= USAGE_KERNEL };
	return *usage->name;
}

static bool get_comm(const struct field *field, const void *data, struct value *value)
{
	const struct usage *usage = data;

	return (usage->kind == USAGE_PROCESS || usage->kind >= USAGE_KERNEL) &&
	       get_owner(field, data, value);
}

static bool get_ifname(const struct field *field, const void *data, struct value *value)
{
	return ((const struct usage *)data)->kind == USAGE_DEVICE && get_owner(field, data, value);
}

static bool get_unlisted(const struct field *field, const void *data, struct value *value)
{
	static struct item items[USAGE_GAP_KINDS];
	const struct usage *usage = data;

	*value = (struct value){ .items = items };
	for (enum usage_object kind = 0; kind < USAGE_GAP_KINDS; kind++)
		if (usage->unlisted[kind])
			items[value->count++] = (struct item){ usage_object_name(kind),
							       KIND_PROSE,
							       { .text = usage->unlisted[kind] } };
	return value->count;
}

static const struct metric objects = { "rdma_cgroup_objects",
				       "Objects of each kind that the cgroup holds.", "kind" };
static const struct metric headroom = { "rdma_cgroup_headroom",
					"How many more the rdma cgroup controller allows.",
					"resource" };

#define OBJECTS(kind) \
	KIND_UINT, AT(objects[kind]), .flags = FIELD_VARIES, .metric = &objects, .adds_up = true

static const struct field fields[] = {
	{ "kind", KIND_ENUM, AT(kind), .flags = FIELD_JSON_ONLY, .names = NAMES(kinds, "unknown"),
	  .help = "process, cgroup, user, dev, job, kernel or unattributed" },
	{ "owner", KIND_OWNER, AT(name), .get = get_owner, .help = "the name of that" },
	{ "ifname", KIND_TEXT, .flags = FIELD_JSON_ONLY, .get = get_ifname, .help = "device name" },
	{ "pid", KIND_UINT, AT(pid), .flags = FIELD_VARIES, .help = "process id" },
	{ "comm", KIND_OWNER, .flags = FIELD_JSON_ONLY, .get = get_comm,
	  .help = "process or module name" },
	{ "uid", KIND_UINT, AT(uid), .flags = FIELD_VARIES, .help = "user id" },
	{ "ctx", OBJECTS(USAGE_CTX), .help = "user contexts" },
	{ "pd", OBJECTS(USAGE_PD), .help = "protection domains" },
	{ "cq", OBJECTS(USAGE_CQ), .help = "completion queues" },
	{ "qp", OBJECTS(USAGE_QP), .help = "queue pairs" },
	{ "mr", OBJECTS(USAGE_MR), .help = "memory regions" },
	{ "srq", OBJECTS(USAGE_SRQ), .help = "shared receive queues" },
	{ "cm_id", OBJECTS(USAGE_CM_ID), .help = "connection manager ids" },
	{ "qp_err", KIND_UINT, AT(qps_in_error), .flags = FIELD_TEXT_DETAIL,
	  .help = "QPs in state ERR", .adds_up = true,
	  METRIC("rdma_cgroup_qps_in_error", "Its QPs in state ERR.") },
	{ "qp_stalled", KIND_UINT, AT(stalled_qps), .heading = "STALLED",
	  .flags = FIELD_VARIES | FIELD_ON_REQUEST,
	  .help = "QPs that have work and make no progress; takes two looks", .adds_up = true,
	  METRIC("rdma_cgroup_qps_stalled", "Its QPs that have work and make no progress.") },
	{ "mr_bytes", KIND_BYTES, AT(mr_bytes), .heading = "REGISTERED", .flags = FIELD_VARIES,
	  .help = "the MRs' lengths, added up", .adds_up = true,
	  METRIC("rdma_cgroup_registered_bytes", "The lengths of its MRs, added up.") },
	{ "pinned_bytes", KIND_BYTES, AT(memlock.pinned), .heading = "PINNED",
	  .flags = FIELD_VARIES, .help = "what counts against the memlock limit, on all devices",
	  .adds_up = true,
	  METRIC("rdma_cgroup_pinned_bytes", "VmPin of its processes that use the device.") },
	{ "memlock_bytes", KIND_BYTES, AT(memlock.limit), .flags = FIELD_TEXT_DETAIL,
	  .heading = "MEMLOCK", .help = "that limit" },
	{ "memlock_headroom_bytes", KIND_BYTES, AT(memlock.headroom), .heading = "HEADROOM",
	  .flags = FIELD_VARIES, .help = "how much more it may pin" },
	{ "cgroup_handles_left", KIND_UINT, AT(cgroup_headroom[CGROUP_HANDLES]),
	  .heading = "CTX_LEFT", .flags = FIELD_VARIES,
	  .help = "contexts that an rdma cgroup limit still allows", .metric = &headroom,
	  .series = "hca_handle" },
	{ "cgroup_objects_left", KIND_UINT, AT(cgroup_headroom[CGROUP_OBJECTS]),
	  .heading = "OBJ_LEFT", .flags = FIELD_VARIES,
	  .help = "objects that an rdma cgroup limit still allows", .metric = &headroom,
	  .series = "hca_object" },
	{ "tx_bytes", KIND_BYTES, AT(tx_bytes), .heading = "TX",
	  .help = "sent, by its QP counter sets",
	  METRIC("rdma_cgroup_transmit_bytes_total",
		 "Bytes sent, in the counter sets of its QPs.") },
	{ "rx_bytes", KIND_BYTES, AT(rx_bytes), .heading = "RX", .help = "received, by the same",
	  METRIC("rdma_cgroup_receive_bytes_total",
		 "Bytes received, in the counter sets of its QPs.") },
	{ "errors", KIND_UINT, AT(errors), .flags = FIELD_TEXT_DETAIL,
	  .help = "fatal and recovered errors, in the same",
	  METRIC("rdma_cgroup_errors_total", "Errors in the counter sets of its QPs.") },
	{ "uncounted_qp", KIND_UINT, AT(uncounted_qps), .flags = FIELD_VARIES | FIELD_TEXT_DETAIL,
	  .help = "QPs outside those sets, which make the last three unknown", .adds_up = true,
	  METRIC("rdma_cgroup_uncounted_qps", "Its QPs that no counter set of its own counts.") },
	{ "inferred", KIND_UINT, AT(inferred), .get = member_get_nonzero, .flags = FIELD_VARIES,
	  .help = "objects that the kernel named no owner for" },
	{ "job", KIND_TEXT, AT(job.name), .flags = FIELD_VARIES | FIELD_TEXT_ONLY,
	  .help = "one of the next three, shortened" },
	{ "slurm_job", KIND_TEXT, AT(job.slurm_job), .flags = FIELD_VARIES | FIELD_JSON_ONLY,
	  .help = "Slurm job id" },
	{ "pod", KIND_TEXT, AT(job.pod), .flags = FIELD_VARIES | FIELD_JSON_ONLY,
	  .help = "Kubernetes pod UID" },
	{ "container", KIND_TEXT, AT(job.container), .flags = FIELD_VARIES | FIELD_JSON_ONLY,
	  .help = "container id" },
	{ "cgroup", KIND_TEXT, AT(cgroup), .flags = FIELD_VARIES | FIELD_TEXT_DETAIL,
	  .help = "cgroup path" },
	{ "unlisted", KIND_OBJECT, .flags = FIELD_VARIES | FIELD_JSON_ONLY, .get = get_unlisted,
	  .help = "what is unknown, such as kinds that the kernel would not list, and why" },
};

const struct schema usage_schema = SCHEMA("usage", fields, member_get);
