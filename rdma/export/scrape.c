// SPDX-License-Identifier: GPL-2.0-only
/* Runs each collector on each device, so that a failure costs only its own series. */
#include "obj/summary.h"
#include "base/error.h"
#include "obj/driver.h"
#include "rdma/export/scrape.h"

static const struct metric devices = { "rdma_devices", "Devices that the exporter can see." };
static const struct metric info = { "rdma_device_info", "A device's firmware; always 1." };
static const struct metric objects = { "rdma_objects", "Objects of each kind on the device." };
static const struct metric success = { "rdma_collector_success",
				       "Whether this part of the device could be read." };

static int take_summary(struct sink *sink, const struct record *record)
{
	const struct collector *collector = container_of(sink, struct collector, sink);
	const struct value counts = record_attr(record, RDMA_NLDEV_ATTR_RES_SUMMARY);

	for (size_t i = 0; i < counts.count; i++)
		exposition_add(&collector->scrape->metrics, &objects,
			       LABEL(collector->labels, "kind", counts.items[i].name),
			       counts.items[i].value.num);
	return 0;
}

static int collect_objects(struct scrape *scrape, const struct device *device,
			   const struct label *labels)
{
	struct collector collector = { { take_summary }, scrape, labels };

	return resource_summary(scrape->session, &(const struct scope){ device },
				driver_of(scrape->session, device)->has_driver_qps,
				&collector.sink);
}

static void run_collector(struct scrape *scrape, const char *name, collector_fn *collect,
			  const struct device *device, const struct label *labels)
{
	struct host *host = scrape->session->host;
	int err = collect(scrape, device, labels);

	if (!err || is_refusal(err))
		err = host_take_gap(host) ?: err;
	host->gap[0] = '\0';
	if (err == -ENODEV)
		return;
	if (unless_refused(err))
		warning("cannot read the %s of %s: %s", name, device ? device->name : "the host",
			strerror(-err));
	exposition_add(&scrape->metrics, &success, LABEL(labels, "collector", name), !err);
}

/* A name can pass to a newer device while they are listed, and no series may come twice. */
static bool has_lost_its_name(const struct session *session, const struct device *device)
{
	for (const struct device *newer = device + 1;
	     newer < session->devices + session->device_count; newer++)
		if (!strcmp(newer->name, device->name))
			return true;
	return false;
}

static int add_device(struct session *session, const struct device *device, void *context)
{
	const struct label *labels = LABEL(NULL, "device", device->name);
	struct scrape *scrape = context;

	if (has_lost_its_name(session, device))
		return 0;
	scrape->device_count++;
	exposition_add(&scrape->metrics, &info,
		       LABEL(labels, "firmware_version", device_firmware(device)), 1);
	if (scrape->with_node_exporter)
		add_node_exporter_device(scrape, device, labels);
	run_collector(scrape, "ports", collect_ports, device, labels);
	run_collector(scrape, "objects", collect_objects, device, labels);
	if (scrape->cgroup_limit)
		run_collector(scrape, "cgroups", collect_cgroups, device, labels);
	return 0;
}

int scrape_run(struct scrape *scrape, struct writer *out)
{
	int err;

	scrape->device_count = 0;
	err = look_for_stalls(scrape) ?:
		      for_each_device(scrape->session, &(const struct scope){}, add_device, scrape);
	if (!err)
		exposition_add(&scrape->metrics, &devices, NULL, scrape->device_count);
	if (!err && scrape->with_findings)
		run_collector(scrape, "findings", collect_findings, NULL, NULL);
	/* The next scrape inherits nothing of the session: no device, no process, no half-read
	 * reply. */
	session_close(scrape->session);
	return exposition_finish(&scrape->metrics, out) ?: err;
}
