// SPDX-License-Identifier: GPL-2.0-only
/* Tells which driver a device has. */
#include <rdma/ib_user_ioctl_verbs.h>

#include "base/array.h"
#include "obj/device.h"
#include "obj/driver.h"
#include "sys/file.h"

/* Older headers end before these. */
#define DRIVER_ERDMA (RDMA_DRIVER_SIW + 1)
#define DRIVER_MANA (RDMA_DRIVER_SIW + 2)
#define DRIVER_IONIC (RDMA_DRIVER_SIW + 3)

/* clang-format off */
static const struct driver drivers[] = {
	{ "mlx5", RDMA_DRIVER_MLX5, "mlx5_core mlx5_core.sf ", { mlx5_counters }, STANDARD_ALWAYS,
	  PSNS_NEXT, DETAILS_MLX5_CONTEXT,
	  .has_representors = true, .has_qp_counters = true, .has_driver_qps = true,
	  .own_driver_qps = 1, .has_unlisted_qps = true, .asks_firmware = true,
	  .reports_dscp_trust = true },
	{ "efa", RDMA_DRIVER_EFA, "efa ", { efa_counters }, STANDARD_NEEDLESS,
	  .has_driver_qps = true, .asks_firmware = true, .lacks_cm = true },
	{ "bnxt_re", RDMA_DRIVER_BNXT_RE, "bnxt_en ", { bnxt_re_counters }, STANDARD_NEEDLESS, PSNS_LIVE,
	  .has_sizeless_dmabuf = true, .asks_firmware = true },
	{ "irdma", RDMA_DRIVER_I40IW, "ice i40e idpf ", { irdma_counters }, STANDARD_NEEDLESS,
	  .has_sizeless_dmabuf = true, .asks_firmware = true },
	{ "erdma", DRIVER_ERDMA, "erdma ", { erdma_counters }, STANDARD_NEEDLESS,
	  .asks_firmware = true },
	{ "hns", RDMA_DRIVER_HNS, "hns3 hns_roce ", { hns_counters }, STANDARD_NEEDLESS, PSNS_LIVE,
	  .asks_firmware = true },
	{ "mana", DRIVER_MANA, "mana ", { mana_counters }, STANDARD_NEEDLESS,
	  .has_sizeless_dmabuf = true, .asks_firmware = true },
	{ "ionic", DRIVER_IONIC, "ionic ", { ionic_counters }, STANDARD_NEEDLESS, PSNS_LIVE,
	  .has_qp_counters = true, .asks_firmware = true },
	{ "cxgb4", RDMA_DRIVER_CXGB4, "cxgb4 ", { cxgb4_counters }, STANDARD_NEEDLESS,
	  .counts_per_device = true },
	{ "hfi1", RDMA_DRIVER_HFI1, "hfi1 ", { hfi1_counters }, STANDARD_ALWAYS,
	  .counts_flits = true },
	{ "mlx4", RDMA_DRIVER_MLX4, "mlx4_core ", { mlx4_counters }, STANDARD_ALWAYS, PSNS_LIVE,
	  .asks_firmware = true },
	{ "mthca", RDMA_DRIVER_MTHCA, "ib_mthca ", {}, STANDARD_ALWAYS, .asks_firmware = true },
	{ "rxe", RDMA_DRIVER_RXE, "", { rxe_counters }, STANDARD_NEEDLESS, PSNS_NEXT,
	  .has_cyclic_qp_numbers = true, .is_software = true, .waits_for_users = true },
	{ "siw", RDMA_DRIVER_SIW, "", {}, STANDARD_NEEDLESS,
	  .is_software = true, .waits_for_users = true },
};

static const struct driver sim = {
	"sim", RDMA_DRIVER_RXE, "", { sim_counters }, STANDARD_ALWAYS, PSNS_ACKNOWLEDGED,
	DETAILS_SIM_FIELDS, .has_qp_counters = true, .has_cyclic_qp_numbers = true,
	.is_software = true
};
/* clang-format on */

/* It is none of those above, so the names of its counters tell nothing. */
static const struct driver foreign;
/* Nothing says which it is, as in some snapshots, so the commonest names are taken on trust. */
static const struct driver nameless = { .counters = { sim_counters, mlx5_counters, rxe_counters } };

static const struct driver *by_id(u32 id)
{
	array_for_each(driver, drivers, ARRAY_SIZE(drivers))
		if (driver->id == id)
			return driver;
	return &foreign;
}

static bool has_parent(const struct driver *driver, const char *name, size_t length)
{
	for (const char *each = driver->parents; *each; each = strchr(each, ' ') + 1)
		if (!strncmp(each, name, length) && each[length] == ' ')
			return true;
	return false;
}

static const struct driver *by_parent(const struct session *session, const struct device *device)
{
	char text[256];
	const int result = (int)file_read_optional(session->host, text, sizeof(text),
						   DEVICE_FOLDER "/device/uevent", device->name);
	const char *name = strstr(text, "DRIVER=");

	if (result < 0 && !file_is_absent(result) && !is_unread(result))
		host_note_gap(session->host, "cannot tell the driver of %s: %s", device->name,
			      strerror(-result));
	if (!name)
		return &nameless;
	name += strlen("DRIVER=");
	array_for_each(driver, drivers, ARRAY_SIZE(drivers))
		if (has_parent(driver, name, strcspn(name, "\n")))
			return driver;
	return &foreign;
}

static int take_id(struct span reply, void *id)
{
	*(u32 *)id = span_number(reply, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID, 0);
	return 0;
}

/* hns and mthca send no id, nor does a device without a node. The session's reply is kept. */
static const struct driver *identify(const struct session *session, const struct device *device)
{
	u32 id = 0;

	if (device_is_sim(device))
		return &sim;
	session->host->ask(session->host, &(const struct question){ SOURCE_UVERBS, device },
			   take_id, &id);
	return id ? by_id(id) : by_parent(session, device);
}

const struct driver *driver_of(struct session *session, const struct device *device)
{
	if (!device->driver)
		((struct device *)device)->driver = identify(session, device);
	return device->driver;
}

const struct counter_kind *driver_counter(const struct driver *driver, const char *name)
{
	const struct counter_kind *kind = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(driver->counters) && !kind; i++)
		kind = counter_kind_find(driver->counters[i], name);
	return kind;
}

/* Optional counters repeat the others, where there are both. */
u64 driver_counters_sum(const struct driver *driver, const struct value *counters,
			enum counter_role role)
{
	u64 lasting = VALUE_UNKNOWN, optional = VALUE_UNKNOWN;

	array_for_each(counter, counters->items, counters->count) {
		const struct counter_kind *kind = driver_counter(driver, counter->name);

		if (kind && kind->role == role)
			add_known(kind->is_optional ? &optional : &lasting, counter->value.num);
	}
	return lasting != VALUE_UNKNOWN ? lasting : optional;
}
