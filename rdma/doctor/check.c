// SPDX-License-Identifier: GPL-2.0-only
/* The table of checks, and running it. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/doctor/check.h"

/* Each has one function, whose kind says what it is run for. */
static const struct check {
	const char *name;
	host_check *host;
	device_check *device;
	port_check *port;
	owner_check *owner;
} checks[] = {
	{ "no_devices", .host = check_no_devices },
	{ "hidden_devices", .host = check_hidden_devices },
	{ "device_node", .device = check_device_node },
	{ "cm_node", .host = check_cm_node },
	{ "link_down", .port = check_link },
	{ "gsi_qp", .port = check_gsi_qp },
	{ "mtu", .port = check_mtu },
	{ "no_routable_gid", .port = check_routable_gid },
	{ "no_address", .port = check_address },
	{ "gid_without_address", .port = check_gid_addresses },
	{ "memlock", .host = check_memlock },
	{ "cgroup_limit", .host = check_cgroup_limits },
	{ "device_limit", .device = check_device_limits },
	{ "qps_in_error", .owner = check_qps_in_error },
	{ "stalled_qp", .host = check_stalled_qps },
	{ "failed_qp", .host = check_failed_qps },
	{ "growing", .owner = check_growth },
	{ "orphans", .owner = check_orphans },
	{ "error_counter", .port = check_error_counters },
	{ "auto_mode", .port = check_auto_mode },
	{ "unchecked", .host = check_unchecked },
};

void about(struct findings *findings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(findings->subject, sizeof(findings->subject), format, args);
	va_end(args);
}

void found(struct findings *findings, enum severity severity, const char *format, ...)
{
	struct finding *finding = array_add(findings->list, findings->count);
	va_list args;

	findings->is_incomplete |= !finding;
	if (!finding)
		return;
	finding->check = findings->check;
	finding->severity = severity;
	memcpy(finding->subject, findings->subject, sizeof(finding->subject));
	va_start(args, format);
	vsnprintf(finding->message, sizeof(finding->message), format, args);
	va_end(args);
}

void remedy(struct findings *findings, const char *format, ...)
{
	va_list args;

	if (findings->is_incomplete)
		return;
	va_start(args, format);
	vsnprintf(findings->list[findings->count - 1].remedy, sizeof(findings->list->remedy),
		  format, args);
	va_end(args);
}

static void run_for_owner(const struct check *check, const struct facts *facts,
			  const struct usage *row, struct findings *findings)
{
	if (row->kind == USAGE_PROCESS)
		about(findings, "pid %llu (%s)", row->pid, row->name);
	else
		about(findings, "[%s]", row->name);
	check->owner(facts, row, findings);
}

static void run_check(const struct check *check, const struct facts *facts,
		      struct findings *findings)
{
	const struct usage_report *sample = last_sample(facts);

	findings->check = check->name;
	about(findings, "host");
	if (check->host)
		check->host(facts, findings);
	for (size_t i = 0; check->device && i < facts->device_count; i++) {
		about(findings, "%s", facts->devices[i].device->name);
		check->device(&facts->devices[i], findings);
	}
	for (size_t i = 0; check->port && i < facts->port_count; i++) {
		about(findings, "%s/%u", facts->ports[i].now->device, facts->ports[i].now->number);
		check->port(facts, &facts->ports[i], findings);
	}
	for (size_t i = 0; check->owner && !facts->lacks_samples && i < sample->count; i++)
		run_for_owner(check, facts, sample->rows[i], findings);
}

int diagnose(const struct facts *facts, struct findings *findings)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		run_check(&checks[i], facts, findings);
	return findings->is_incomplete ? -ENOMEM : 0;
}
