// SPDX-License-Identifier: GPL-2.0-only
/* What the kernel says of a port. */
#include "obj/link.h"

static const char *const states[] = { "NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER" };

/* clang-format off */
static const char *const physical_states[] = {
	"NOP", "SLEEP", "POLLING", "DISABLED", "PORT_CONFIGURATION_TRAINING", "LINK_UP",
	"LINK_ERROR_RECOVER", "PHY_TEST", [9] = "OPA_OFFLINE", [11] = "OPA_TEST",
};

static const char *const capabilities[] = {
	"RESERVED", "SM", "NOTICE", "TRAP", "OPT_IPD", "AUTO_MIGR", "SL_MAP", "MKEY_NVRAM",
	"PKEY_NVRAM", "LED_INFO", "SM_DISABLED", "SYS_IMAGE_GUID", "PKEY_SW_EXT_PORT_TRAP",
	"CABLE_INFO", "EXTENDED_SPEEDS", "CAP_MASK2",
	[16] = "CM", "SNMP_TUNNEL", "REINIT", "DEVICE_MGMT", "VENDOR_CLASS", "DR_NOTICE",
	"CAP_MASK_NOTICE", "BOOT_MGMT", "LINK_LATENCY", "CLIENT_REG", "OTHER_LOCAL_CHANGES",
	"LINK_SPEED_WIDTH", "VENDOR_SPECIFIC_MADS", "MULT_PKEY_TRAP", "MULT_FDB", "HIERARCHY_INFO",
	[32] = "SET_NODE_DESC", "EXT_INFO", "VIRT", "SWITCH_PORT_STATE_TABLE", "LINK_WIDTH_2X",
	"LINK_SPEED_HDR",
	[42] = "LINK_SPEED_NDR", "EXTENDED_SPEEDS2", "LINK_SPEED_XDR",
};
/* clang-format on */

static const struct field fields[] = {
	HEAD_LINK,
	{ "subnet_prefix", KIND_GUID, RDMA_NLDEV_ATTR_SUBNET_PREFIX, .help = "InfiniBand subnet" },
	{ "lid", KIND_UINT, RDMA_NLDEV_ATTR_LID, .help = "InfiniBand local identifier" },
	{ "sm_lid", KIND_UINT, RDMA_NLDEV_ATTR_SM_LID, .help = "the subnet manager's LID" },
	{ "lmc", KIND_UINT, RDMA_NLDEV_ATTR_LMC, .help = "LID mask control" },
	{ "state", KIND_ENUM, RDMA_NLDEV_ATTR_PORT_STATE, .names = NAMES(states, "UNKNOWN"),
	  .help = "logical state" },
	{ "physical_state", KIND_ENUM, RDMA_NLDEV_ATTR_PORT_PHYS_STATE,
	  .names = NAMES(physical_states, "UNKNOWN"), .help = "physical state" },
	{ "netdev", KIND_TEXT, RDMA_NLDEV_ATTR_NDEV_NAME,
	  .help = "its netdev, if in this namespace" },
	{ "netdev_index", KIND_UINT, RDMA_NLDEV_ATTR_NDEV_INDEX, FIELD_TEXT_DETAIL,
	  .help = "that netdev's index" },
	CAPS_FIELD(capabilities),
};

const struct schema link_schema = SCHEMA("link", fields, object_get);

/* Not a dump, which would end without an error at a port that fails. */
static int put_port(struct session *session, const struct device *device, u32 port, void *sink)
{
	struct object object;
	const int err = object_fetch(&object, session,
				     &(const struct question){ SOURCE_PORT, device, port });

	if (err)
		return as_refusal(err, "cannot read port %s/%u", device->name, port);
	return sink_put(sink, &link_schema, &object);
}

int link_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	return for_each_port(session, scope, put_port, sink);
}
