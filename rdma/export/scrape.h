/* SPDX-License-Identifier: GPL-2.0-only */
/* One reading of all metrics, and the ways to deliver it. */
#ifndef RDMA_EXPORT_SCRAPE_H
#define RDMA_EXPORT_SCRAPE_H

#include "conn/stalls.h"
#include "port/port.h"
#include "out/prometheus.h"

struct scrape {
	struct session *session;
	u64 cgroup_limit; /* on each device; 0 for no series by cgroup */
	bool is_by_job;
	bool with_node_exporter, with_findings;
	bool is_served; /* so each scrape can compare the QPs with an earlier one */
	struct stalls stalls;

	/* Of the scrape under way */
	struct exposition metrics;
	size_t device_count;
};

/* Fails only if the devices cannot be listed, or for want of memory. */
int scrape_run(struct scrape *scrape, struct writer *out);
/* A reader of @path sees the old metrics or the new, never a part. */
int scrape_to_file(struct scrape *scrape, const char *path);
/* Serve until a signal ends the process. Says on @out where it listens. */
int scrape_serve(struct scrape *scrape, const char *endpoint, struct writer *out);

/* Each adds its series for one device, which @labels names. */
typedef int collector_fn(struct scrape *scrape, const struct device *device,
			 const struct label *labels);

collector_fn collect_ports, collect_cgroups;
/* For the whole host: without a device or labels. */
collector_fn collect_findings;
/* Once for each scrape, before collect_cgroups(). */
int look_for_stalls(struct scrape *scrape);

/* For one that takes records. */
struct collector {
	struct sink sink;
	struct scrape *scrape;
	const struct label *labels;
};

void add_node_exporter_device(struct scrape *scrape, const struct device *device,
			      const struct label *labels);
void add_node_exporter_port(struct exposition *metrics, const struct port *port,
			    const struct label *labels);

static inline const char *device_firmware(const struct device *device)
{
	return attr_string(span_find(device->attrs, RDMA_NLDEV_ATTR_FW_VERSION)) ?: "";
}

#endif
