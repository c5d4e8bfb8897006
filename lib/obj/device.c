// SPDX-License-Identifier: GPL-2.0-only
/* What the kernel says of a device. */
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "obj/device.h"
#include "sys/file.h"

#define SIM_FIRMWARE "rdma_sim"

static const char *const node_types[] = {
	"unknown", "ca", "switch", "router", "rnic", "usnic", "usnic_udp", "unspecified",
};
static const char *const device_types[] = { [NLDEV_DEVICE_TYPE_SMI] = "smi" };

/* clang-format off */
static const char *const capabilities[] = {
	"RESIZE_MAX_WR", "BAD_PKEY_CNTR", "BAD_QKEY_CNTR", "RAW_MULTI", "AUTO_PATH_MIG",
	"CHANGE_PHY_PORT", "UD_AV_PORT_ENFORCE", "CURR_QP_STATE_MOD", "SHUTDOWN_PORT", "INIT_TYPE",
	"PORT_ACTIVE_EVENT", "SYS_IMAGE_GUID", "RC_RNR_NAK_GEN", "SRQ_RESIZE", "N_NOTIFY_CQ",
	"LOCAL_DMA_LKEY",
	[17] = "MEM_WINDOW", "UD_IP_CSUM", "UD_TSO", "XRC", "MEM_MGT_EXTENSIONS",
	"BLOCK_MULTICAST_LOOPBACK", "MEM_WINDOW_TYPE_2A", "MEM_WINDOW_TYPE_2B", "RC_IP_CSUM",
	"RAW_IP_CSUM", "CROSS_CHANNEL",
	[29] = "MANAGED_FLOW_STEERING", "SIGNATURE_HANDOVER", "ON_DEMAND_PAGING", "SG_GAPS_REG",
	"VIRTUAL_FUNCTION", "RAW_SCATTER_FCS", "RDMA_NETDEV_OPA_VNIC", "PCI_WRITE_END_PADDING",
	[38] = "FLUSH_GLOBAL", "FLUSH_PERSISTENT", "ATOMIC_WRITE",
};
/* clang-format on */

void board_read(const struct session *session, const struct device *device, struct board *board)
{
	file_read(session->host, board->id, sizeof(board->id), DEVICE_FOLDER "/board_id",
		  device->name);
	file_read(session->host, board->hca_type, sizeof(board->hca_type),
		  DEVICE_FOLDER "/hca_type", device->name);
}

static bool get_board(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;
	static struct board board;

	board_read(object->session, object->device, &board);
	return member_get(field, &board, value);
}

static const struct field fields[] = {
	HEAD_INDEX,
	{ "node_type", KIND_ENUM, RDMA_NLDEV_ATTR_DEV_NODE_TYPE,
	  .names = NAMES(node_types, "unknown"), .help = "kind of node" },
	{ "protocol", KIND_TEXT, RDMA_NLDEV_ATTR_DEV_PROTOCOL,
	  .help = "ib, roce, iw, opa or usnic" },
	{ "fw", KIND_TEXT, RDMA_NLDEV_ATTR_FW_VERSION, .help = "firmware version" },
	{ "node_guid", KIND_GUID, RDMA_NLDEV_ATTR_NODE_GUID, .flags = FIELD_VARIES,
	  .help = "node GUID" },
	{ "sys_image_guid", KIND_GUID, RDMA_NLDEV_ATTR_SYS_IMAGE_GUID, .flags = FIELD_VARIES,
	  .help = "system image GUID" },
	{ "type", KIND_ENUM, NLDEV_ATTR_DEV_TYPE, .names = NAMES(device_types, "unknown"),
	  .help = "kind of sub-device" },
	{ "parent", KIND_TEXT, NLDEV_ATTR_PARENT_NAME, .help = "a sub-device's parent" },
	{ "adaptive-moderation", KIND_BOOL, RDMA_NLDEV_ATTR_DEV_DIM, FIELD_DETAIL,
	  .help = "whether new kernel CQs moderate their interrupts" },
	CAPS_FIELD(capabilities),
	{ "ports", KIND_UINT, RDMA_NLDEV_ATTR_PORT_INDEX, FIELD_ON_REQUEST,
	  .help = "how many it has" },
	{ "board_id", KIND_TEXT, MEMBER(struct board, id), .flags = FIELD_ON_REQUEST,
	  .get = get_board, .help = "the vendor's id for the board" },
	{ "hca_type", KIND_TEXT, MEMBER(struct board, hca_type), .flags = FIELD_ON_REQUEST,
	  .get = get_board, .help = "the model of its chip" },
};

const struct schema device_schema = SCHEMA("dev", fields, object_get);

const char *device_protocol(const struct device *device)
{
	return attr_string(span_find(device->attrs, RDMA_NLDEV_ATTR_DEV_PROTOCOL));
}

bool device_speaks(const struct device *device, const char *protocol)
{
	return !strcmp(device_protocol(device) ?: "", protocol);
}

bool device_is_sim(const struct device *device)
{
	return starts_with(span_string(device->attrs, RDMA_NLDEV_ATTR_FW_VERSION), SIM_FIRMWARE);
}

bool device_is_smi(const struct device *device)
{
	return span_number(device->attrs, NLDEV_ATTR_DEV_TYPE, 0) == NLDEV_DEVICE_TYPE_SMI;
}

static int put_device(struct session *session, const struct device *device, void *sink)
{
	return object_put(sink, &device_schema, session, device, device->attrs);
}

int device_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	return for_each_device(session, scope, put_device, sink);
}

/* The kernel's huge_encode_dev() */
static dev_t decode_device_number(u64 encoded)
{
	return makedev(encoded >> 8 & 0xfff, (encoded & 0xff) | (encoded >> 12 & 0xfff00));
}

int device_uverbs(struct session *session, const struct device *device, struct uverbs_node *node)
{
	struct object reply;
	const int err = object_fetch(&reply, session,
				     &(const struct question){ SOURCE_UVERBS, device });

	if (err == -ENOENT || err == -EOPNOTSUPP)
		return error_set(ENOENT, "%s has no user verbs node; is ib_uverbs loaded?",
				 device->name);
	if (err)
		return err;

	node->number = decode_device_number(object_number_or(&reply, RDMA_NLDEV_ATTR_CHARDEV, 0));
	node->driver_id = object_number_or(&reply, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID, 0);
	node->is_sim = node->driver_id == RDMA_DRIVER_RXE && device_is_sim(device);
	snprintf(node->name, sizeof(node->name), "%s",
		 attr_string(object_attr(&reply, RDMA_NLDEV_ATTR_CHARDEV_NAME)) ?: "");
	return 0;
}

int device_read_limits(struct session *session, const struct device *device,
		       struct device_limits *limits)
{
	const int err = host_read(session->host, &(const struct question){ SOURCE_LIMITS, device },
				  &session->reply);

	if (err)
		return device_check_unchanged(session, device) ?:
			       as_refusal(err, "cannot read the limits of %s", device->name);
	sscanf(writer_string(&session->reply),
	       "%llu %llu %llu %llu %llu %llu %llu %llu %llu %llu %llu", &limits->pd, &limits->cq,
	       &limits->qp, &limits->mr, &limits->srq, &limits->cqe, &limits->qp_wr, &limits->sge,
	       &limits->srq_wr, &limits->srq_sge, &limits->mr_size);
	return 0;
}
