// SPDX-License-Identifier: GPL-2.0-only
/* One process's QPs, and the counter sets that they are bound to. */
#include "obj/listing.h"
#include "base/error.h"
#include "obj/kept.h"
#include "obj/owner.h"
#include "rdma/top/model.h"

struct reader {
	struct sink sink;
	u32 pid;
	struct entries *entries;
	u64 max_age;
	struct map by_lqpn; /* the entries of the device being read */
};

static int take_qp(struct sink *sink, const struct record *record)
{
	struct reader *reader = container_of(sink, struct reader, sink);
	const struct object *qp = record->data;
	const u64 lqpn = object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN);
	const u64 state = object_number(qp, RDMA_NLDEV_ATTR_RES_STATE);
	struct entry *entry;
	struct owner owner;
	int err = owner_find(qp, &owner);

	if (err || owner.pid != reader->pid)
		return err;
	entry = entries_add(reader->entries, (u64)qp->device->index << 32 | lqpn, record);
	if (!entry)
		return -ENOMEM;
	if (state == QP_STATE_RTS || state == QP_STATE_ERR)
		entry->health = state == QP_STATE_RTS ? HEALTH_GOOD : HEALTH_BAD;
	entry->id = lqpn;
	return 0;
}

static void fill_in(const struct reader *reader, struct entry *entry, enum role role, u64 number)
{
	*entry_cell(entry, reader->entries->columns.by_role[role]) =
		(struct cell){ number != VALUE_UNKNOWN, { .num = number } };
}

/* Only its first QP gets the set's traffic, so that the column adds up. */
static int take_counter_set(struct sink *sink, const struct record *record)
{
	const struct reader *reader = container_of(sink, struct reader, sink);
	const u64 cntn = object_number(record->data, RDMA_NLDEV_ATTR_STAT_COUNTER_ID);
	const struct value qps = counter_set_qps(record->data);
	u64 tx_bytes, rx_bytes;

	counter_set_bytes(record, &tx_bytes, &rx_bytes);
	for (size_t i = 0; i < qps.count; i++) {
		for (u64 lqpn = qps.ranges[i].first; lqpn <= qps.ranges[i].last; lqpn++) {
			struct entry *entry = map_get(&reader->by_lqpn, lqpn);

			if (!entry)
				continue;
			fill_in(reader, entry, ROLE_COUNTER_SET, cntn);
			fill_in(reader, entry, ROLE_TX, tx_bytes);
			fill_in(reader, entry, ROLE_RX, rx_bytes);
			tx_bytes = rx_bytes = VALUE_UNKNOWN;
		}
	}
	return 0;
}

static int read_device(struct session *session, const struct device *device, void *context)
{
	struct listing listing = listing_of_all(session, &resource_qp, device);
	struct reader *reader = context;
	struct entries *entries = reader->entries;
	const size_t first = entries->fresh_count;
	int err;

	listing.max_age = reader->max_age;
	reader->sink.put = take_qp;
	err = resource_list(session, &listing, &reader->sink);
	for (size_t i = first; i < entries->fresh_count && !err; i++)
		err = map_put(&reader->by_lqpn, entries->fresh[i].id, &entries->fresh[i]);
	listing = listing_of_all(session, &resource_qp_counter, device);
	reader->sink.put = take_counter_set;
	if (!err && entries->fresh_count > first)
		err = resource_list(session, &listing, &reader->sink);
	map_clear(&reader->by_lqpn, NULL);
	return err;
}

int qps_read(struct model *model, const struct scope *scope, u32 pid)
{
	struct reader reader = { .pid = pid,
				 .entries = &model->entries[PANE_QPS],
				 .max_age = model->stalls.has_copies ? KEPT_MAX_AGE : 0 };

	return for_each_device(model->session, scope, read_device, &reader);
}
