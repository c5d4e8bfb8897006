// SPDX-License-Identifier: GPL-2.0-only
/* The field tables of the tracked objects. The row order is iproute2's. */
#include "obj/driver.h"
#include "obj/owner_fields.h"

#define ATTR(name) RDMA_NLDEV_ATTR_RES_##name

static const char *const qp_types[] = {
	"SMI",
	"GSI",
	"RC",
	"UC",
	"UD",
	"RAW_IPV6",
	"RAW_ETHERTYPE",
	[8] = "RAW_PACKET",
	"XRC_INI",
	"XRC_TGT",
	[QP_TYPE_DRIVER] = "DRIVER",
};
static const char *const qp_states[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };
static const char *const migration_states[] = { "MIGRATED", "REARM", "ARMED" };
static const char *const poll_contexts[] = { "SOFTIRQ", "WORKQUEUE", "UNBOUND_WORKQUEUE",
					     "DIRECT" };
static const char *const srq_types[] = { "BASIC", "XRC", "TM" };

const struct names poll_context_names = { poll_contexts, ARRAY_SIZE(poll_contexts), "UNKNOWN" };
const struct names qp_type_names = { qp_types, ARRAY_SIZE(qp_types), "UNKNOWN" };
const struct names qp_state_names = { qp_states, ARRAY_SIZE(qp_states), "UNKNOWN" };

static const struct field qp_fields[] = {
	HEAD_LINK,
	{ "lqpn", KIND_UINT, ATTR(LQPN), .help = "QP number" },
	{ "rqpn", KIND_UINT, ATTR(RQPN), .help = "the peer's QP number" },
	{ "type", KIND_ENUM, ATTR(TYPE), .names = &qp_type_names, .help = "transport" },
	{ "subtype", KIND_TEXT, NLDEV_ATTR_RES_SUBTYPE, .help = "a driver QP's own type" },
	{ "state", KIND_ENUM, ATTR(STATE), .names = &qp_state_names, .help = "QP state" },
	{ "rq-psn", KIND_UINT, ATTR(RQ_PSN), .help = "receive packet sequence number" },
	{ "sq-psn", KIND_UINT, ATTR(SQ_PSN), .help = "send packet sequence number" },
	{ "path-mig-state", KIND_ENUM, ATTR(PATH_MIG_STATE),
	  .names = NAMES(migration_states, "UNKNOWN"), .help = "path migration state" },
	{ "pdn", KIND_UINT, ATTR(PDN), .help = "its protection domain" },
	OWNER_FIELDS,
	DRIVER_FIELDS,
};

const struct resource resource_qp = {
	.schema = SCHEMA("qp", qp_fields, object_get),
	.abbreviated = ABBREVIATED("lqpn", "rqpn", "pid", "sq-psn", "rq-psn", "type",
				   "path-mig-state", "state", "pdn"),
	.table = {
		"qp",
		.command = RDMA_NLDEV_CMD_RES_QP_GET,
		.raw_command = RDMA_NLDEV_CMD_RES_QP_GET_RAW,
		.table_attr = ATTR(QP),
		.id_attr = ATTR(LQPN),
		.has_port = true,
	},
};

static const struct field cq_fields[] = {
	HEAD_DEV,
	{ "cqn", KIND_UINT, ATTR(CQN), .help = "CQ number" },
	{ "cqe", KIND_UINT, ATTR(CQE), .help = "entries it can hold" },
	{ "users", KIND_UINT, ATTR(USECNT), .help = "queues that use it" },
	{ "poll-ctx", KIND_ENUM, ATTR(POLL_CTX), .names = &poll_context_names,
	  .help = "where the kernel polls it" },
	{ "adaptive-moderation", KIND_BOOL, RDMA_NLDEV_ATTR_DEV_DIM,
	  .help = "whether its interrupts are moderated dynamically" },
	{ "ctxn", KIND_UINT, ATTR(CTXN), .help = "its user context" },
	OWNER_FIELDS,
	DRIVER_FIELDS,
};

const struct resource resource_cq = {
	.schema = SCHEMA("cq", cq_fields, object_get),
	.abbreviated = ABBREVIATED("users", "poll-ctx", "pid", "cqn", "ctxn"),
	.table = {
		"cq",
		.command = RDMA_NLDEV_CMD_RES_CQ_GET,
		.raw_command = RDMA_NLDEV_CMD_RES_CQ_GET_RAW,
		.table_attr = ATTR(CQ),
		.id_attr = ATTR(CQN),
		.has_serial_ids = true,
	},
};

static const struct field mr_fields[] = {
	HEAD_DEV,
	{ "mrn", KIND_UINT, ATTR(MRN), .help = "MR number" },
	{ "rkey", KIND_HEX, ATTR(RKEY), .help = "remote key (needs CAP_NET_ADMIN)" },
	{ "lkey", KIND_HEX, ATTR(LKEY), .help = "local key (needs CAP_NET_ADMIN)" },
	{ "iova", KIND_HEX, ATTR(IOVA), .help = "address of its first byte" },
	{ "mrlen", KIND_UINT, ATTR(MRLEN), .help = "length in bytes" },
	{ "pdn", KIND_UINT, ATTR(PDN), .help = "its protection domain" },
	OWNER_FIELDS,
	DRIVER_FIELDS,
};

const struct resource resource_mr = {
	.schema = SCHEMA("mr", mr_fields, object_get),
	.abbreviated = ABBREVIATED("rkey", "lkey", "mrlen", "pid", "mrn", "pdn"),
	.table = {
		"mr",
		.command = RDMA_NLDEV_CMD_RES_MR_GET,
		.raw_command = RDMA_NLDEV_CMD_RES_MR_GET_RAW,
		.table_attr = ATTR(MR),
		.id_attr = ATTR(MRN),
		.has_serial_ids = true,
	},
};

static const struct field pd_fields[] = {
	HEAD_DEV,
	{ "pdn", KIND_UINT, ATTR(PDN), .help = "PD number" },
	{ "local_dma_lkey", KIND_HEX, ATTR(LOCAL_DMA_LKEY),
	  .help = "local key to all memory (needs CAP_NET_ADMIN)" },
	{ "users", KIND_UINT, ATTR(USECNT), .help = "objects that use it" },
	{ "unsafe_global_rkey", KIND_HEX, ATTR(UNSAFE_GLOBAL_RKEY),
	  .help = "remote key to all memory (needs CAP_NET_ADMIN)" },
	{ "ctxn", KIND_UINT, ATTR(CTXN), .help = "its user context" },
	OWNER_FIELDS,
	DRIVER_FIELDS,
};

const struct resource resource_pd = {
	.schema = SCHEMA("pd", pd_fields, object_get),
	.abbreviated = ABBREVIATED("users", "pid", "ctxn", "pdn"),
	.table = {
		"pd",
		.command = RDMA_NLDEV_CMD_RES_PD_GET,
		.table_attr = ATTR(PD),
		.id_attr = ATTR(PDN),
		.has_serial_ids = true,
	},
};

static const struct field ctx_fields[] = {
	HEAD_DEV,
	{ "ctxn", KIND_UINT, ATTR(CTXN), .help = "user context number" },
	OWNER_FIELDS,
	DRIVER_FIELDS,
};

const struct resource resource_ctx = {
	.schema = SCHEMA("ctx", ctx_fields, object_get),
	.abbreviated = ABBREVIATED("pid", "ctxn"),
	.table = {
		"ctx",
		.command = NLDEV_CMD_RES_CTX_GET,
		.table_attr = NLDEV_ATTR_RES_CTX,
		.id_attr = ATTR(CTXN),
		.since = "5.13",
		.has_serial_ids = true,
	},
};

static const struct field srq_fields[] = {
	HEAD_DEV,
	{ "srqn", KIND_UINT, NLDEV_ATTR_RES_SRQN, .help = "SRQ number" },
	{ "type", KIND_ENUM, ATTR(TYPE), .names = NAMES(srq_types, "UNKNOWN"), .help = "SRQ type" },
	{ "lqpn", KIND_RANGES, ATTR(QP), .get = object_get_qps, .help = "QPs that use it" },
	{ "pdn", KIND_UINT, ATTR(PDN), .help = "its protection domain" },
	{ "cqn", KIND_UINT, ATTR(CQN), .help = "its CQ, for XRC and TM" },
	OWNER_FIELDS,
	DRIVER_FIELDS,
};

const struct resource resource_srq = {
	.schema = SCHEMA("srq", srq_fields, object_get),
	.abbreviated = ABBREVIATED("pid", "srqn", "type", "pdn", "cqn", "lqpn"),
	.table = {
		"srq",
		.command = NLDEV_CMD_RES_SRQ_GET,
		.raw_command = NLDEV_CMD_RES_SRQ_GET_RAW,
		.table_attr = NLDEV_ATTR_RES_SRQ,
		.id_attr = NLDEV_ATTR_RES_SRQN,
		.since = "5.13",
		.has_qp_list = true,
		.has_serial_ids = true,
	},
};

static const struct field qp_counter_fields[] = {
	HEAD_LINK,
	{ "cntn", KIND_UINT, RDMA_NLDEV_ATTR_STAT_COUNTER_ID, .help = "counter set number" },
	{ "qp-type", KIND_ENUM, ATTR(TYPE), .names = &qp_type_names,
	  .help = "type of its QPs, in auto mode by type" },
	OWNER_FIELDS,
	{ "optional-counters", KIND_BOOL, NLDEV_ATTR_STAT_OPCOUNTER_ENABLED, FIELD_ON_REQUEST,
	  .help = "whether it has the optional counters too" },
	COUNTER_FIELDS,
	{ "lqpn", KIND_NUMBERS, ATTR(QP), .get = object_get_qps, .before = "\nLQPN: <",
	  .after = ">", .absent = "", .help = "QPs bound to it" },
};

const struct resource resource_qp_counter = {
	.schema = SCHEMA("counter", qp_counter_fields, object_get),
	.abbreviated = ABBREVIATED("cntn", "lqpn", "pid", "qp-type", "optional-counters"),
	.table = {
		"counter",
		.command = RDMA_NLDEV_CMD_STAT_GET,
		.statistic = ATTR(QP),
		.table_attr = RDMA_NLDEV_ATTR_STAT_COUNTER,
		.id_attr = RDMA_NLDEV_ATTR_STAT_COUNTER_ID,
		.has_port = true,
		.has_qp_list = true,
	},
};

struct value counter_set_qps(const struct object *set)
{
	struct value qps;

	object_get_qps(&(const struct field){ .kind = KIND_NUMBERS, .attr = ATTR(QP) }, set, &qps);
	return qps;
}

void counter_set_bytes(const struct record *set, u64 *tx_bytes, u64 *rx_bytes)
{
	const struct object *object = set->data;
	const struct driver *driver = driver_of(object->session, object->device);
	const struct value counters = record_attr(set, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);

	*tx_bytes = driver_counters_sum(driver, &counters, COUNTER_TX_BYTES);
	*rx_bytes = driver_counters_sum(driver, &counters, COUNTER_RX_BYTES);
}

static const struct field mr_counter_fields[] = {
	HEAD_DEV,
	{ "mrn", KIND_UINT, ATTR(MRN), .help = "MR number" },
	COUNTER_FIELDS,
};

const struct resource resource_mr_counters = {
	.schema = SCHEMA("mr", mr_counter_fields, object_get),
	.abbreviated = ABBREVIATED("mrn"),
	.table = {
		"mr_counters", "mr",
		.command = RDMA_NLDEV_CMD_STAT_GET,
		.statistic = ATTR(MR),
		.table_attr = ATTR(MR),
		.id_attr = ATTR(MRN),
		.has_serial_ids = true,
	},
};

const struct field *resource_id_field(const struct resource *resource)
{
	return schema_field(&resource->schema, (struct field_id){ resource->table.id_attr });
}
