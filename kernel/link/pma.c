// SPDX-License-Identifier: GPL-2.0-only
/* The performance management agent, which answers perfquery and a port's counters/ in sysfs. */
#include <rdma/ib_pma.h>

#include "link/link.h"

#define WORD_BYTES 4

enum source {
	SYMBOL_ERRORS,
	LINK_DOWNED,
	XMIT_WAIT,
	TX_WORDS,
	RX_WORDS,
	TX_PACKETS,
	RX_PACKETS,
	TX_UNICAST,
	RX_UNICAST,
	TX_MULTICAST,
	RX_MULTICAST,
};

struct field {
	__be16 attribute;
	u8 offset;
	u8 bytes;
	u8 select; /* the bit that clears it: 0 to 15 in CounterSelect, and on in CounterSelect2 */
	enum source source;
};

#define FIELD(id, type, name) id, offsetof(struct type, name), sizeof_field(struct type, name)
#define BASIC(name) FIELD(IB_PMA_PORT_COUNTERS, ib_pma_portcounters, name)
#define EXTENDED(name) FIELD(IB_PMA_PORT_COUNTERS_EXT, ib_pma_portcounters_ext, name)

/* The other errors of a wire stay at zero. */
static const struct field fields[] = {
	{ BASIC(symbol_error_counter), 0, SYMBOL_ERRORS },
	{ BASIC(link_downed_counter), 2, LINK_DOWNED },
	{ BASIC(port_xmit_data), 12, TX_WORDS },
	{ BASIC(port_rcv_data), 13, RX_WORDS },
	{ BASIC(port_xmit_packets), 14, TX_PACKETS },
	{ BASIC(port_rcv_packets), 15, RX_PACKETS },
	{ BASIC(port_xmit_wait), 16, XMIT_WAIT },
	{ EXTENDED(port_xmit_data), 0, TX_WORDS },
	{ EXTENDED(port_rcv_data), 1, RX_WORDS },
	{ EXTENDED(port_xmit_packets), 2, TX_PACKETS },
	{ EXTENDED(port_rcv_packets), 3, RX_PACKETS },
	{ EXTENDED(port_unicast_xmit_packets), 4, TX_UNICAST },
	{ EXTENDED(port_unicast_rcv_packets), 5, RX_UNICAST },
	{ EXTENDED(port_multicast_xmit_packets), 6, TX_MULTICAST },
	{ EXTENDED(port_multicast_rcv_packets), 7, RX_MULTICAST },
};

static_assert(ARRAY_SIZE(fields) == SIM_PMA_FIELDS);

static u64 read_source(const struct sim_link_counters *link, enum source source)
{
	switch (source) {
	case SYMBOL_ERRORS:
		return atomic64_read(&link->symbol_errors);
	case LINK_DOWNED:
		return atomic64_read(&link->link_downed);
	case XMIT_WAIT:
		return atomic64_read(&link->xmit_wait);
	case TX_WORDS:
		return (u64)atomic64_read(&link->tx.bytes) / WORD_BYTES;
	case RX_WORDS:
		return (u64)atomic64_read(&link->rx.bytes) / WORD_BYTES;
	case TX_PACKETS:
		return sim_flow_packets(&link->tx);
	case RX_PACKETS:
		return sim_flow_packets(&link->rx);
	case TX_UNICAST:
		return atomic64_read(&link->tx.unicast);
	case RX_UNICAST:
		return atomic64_read(&link->rx.unicast);
	case TX_MULTICAST:
		return atomic64_read(&link->tx.multicast);
	default:
		return atomic64_read(&link->rx.multicast);
	}
}

/* A counter stops at the most that its field holds, until it is cleared. */
static void put_field(u8 *data, const struct field *field, u64 value)
{
	__be64 bytes = cpu_to_be64(min(value, GENMASK_ULL(field->bytes * BITS_PER_BYTE - 1, 0)));

	memcpy(data + field->offset, (u8 *)(&bytes + 1) - field->bytes, field->bytes);
}

static void fill_counters(struct ib_pma_mad *mad, struct sim_link_counters *link)
{
	struct ib_pma_portcounters *head = (struct ib_pma_portcounters *)mad->data;
	const size_t echoed = offsetofend(struct ib_pma_portcounters, counter_select);
	u32 clear = 0;

	if (mad->mad_hdr.method == IB_MGMT_METHOD_SET)
		clear = be16_to_cpu(head->counter_select) | head->reserved1 << 16;
	memset(mad->data + echoed, 0, sizeof(mad->data) - echoed);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		u64 start, now;

		if (fields[i].attribute != mad->mad_hdr.attr_id)
			continue;
		/* In this order, so that someone else's clearing leaves no negative count. */
		start = atomic64_read_acquire(&link->cleared_at[i]);
		now = read_source(link, fields[i].source);
		if (clear & BIT(fields[i].select))
			atomic64_set_release(&link->cleared_at[i], now);
		else
			put_field(mad->data, &fields[i], now - start);
	}
}

static void fill_class_info(struct ib_pma_mad *mad)
{
	struct ib_class_port_info *info = (struct ib_class_port_info *)mad->data;

	memset(mad->data, 0, sizeof(mad->data));
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = 1;
	info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_XMIT_WAIT;
	ib_set_cpi_resp_time(info, SIM_RESPONSE_TIME);
}

static u16 carry_out(struct ib_pma_mad *mad, struct sim_link_counters *link)
{
	if (mad->mad_hdr.base_version != IB_MGMT_BASE_VERSION || mad->mad_hdr.class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;

	switch (mad->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		fill_class_info(mad);
		return 0;
	case IB_PMA_PORT_COUNTERS:
	case IB_PMA_PORT_COUNTERS_EXT:
		if (!link)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		fill_counters(mad, link);
		return 0;
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}

bool sim_pma_is_request(const struct ib_mad *mad)
{
	return mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_PERF_MGMT &&
	       (mad->mad_hdr.method == IB_MGMT_METHOD_GET ||
		mad->mad_hdr.method == IB_MGMT_METHOD_SET);
}

u8 sim_pma_selected_port(const struct ib_mad *mad)
{
	const u8 *data = ((const struct ib_pma_mad *)mad)->data;

	return ((const struct ib_pma_portcounters *)data)->port_select;
}

/* Turns a request into its reply. @link is NULL if the port that it selects does not exist. */
void sim_pma_answer(struct ib_mad *mad, struct sim_link_counters *link)
{
	mad->mad_hdr.status = cpu_to_be16(carry_out((struct ib_pma_mad *)mad, link));
	mad->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
}
