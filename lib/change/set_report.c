// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/error.h"
#include "lib/change/set_report.h"

#define REPORT(name) MEMBER(struct set_report, name)

static bool get_waiting(const struct field *field, const void *data, struct value *value)
{
	const struct set_report *report = data;

	*value = (struct value){ .ranges = report->waiting.list, .count = report->waiting.count };
	return value->count;
}

static const struct field fields[] = {
	{ "ifindex", KIND_UINT, REPORT(ifindex), .flags = FIELD_JSON_ONLY },
	{ "ifname", KIND_TEXT, REPORT(ifname), .before = "link ", .after = "/" },
	{ "port", KIND_UINT, REPORT(port), .before = "" },
	{ "cntn", KIND_UINT, REPORT(cntn) },
	{ "job", KIND_TEXT, REPORT(owner.job) },
	{ "cgroup", KIND_TEXT, REPORT(owner.cgroup) },
	{ "pid", KIND_UINT, REPORT(owner.pid), .get = member_get_nonzero },
	{ "module", KIND_TEXT, REPORT(owner.module) },
	{ "added", KIND_UINT, REPORT(added) },
	{ "kept", KIND_UINT, REPORT(kept) },
	{ "removed", KIND_UINT, REPORT(removed) },
	{ "waiting", KIND_NUMBERS, .get = get_waiting },
};
static const struct schema schema = SCHEMA("set", fields, member_get);

struct set_report set_report_empty(const struct scope *port, u64 cntn)
{
	return (struct set_report){ port->device->index, port->port, port->device->name, cntn,
				    .removed = VALUE_UNKNOWN };
}

static int add_waiting(struct ranges *waiting, u32 lqpn)
{
	struct range *range = waiting->count ? &waiting->list[waiting->count - 1] : NULL;

	if (range && range->last + 1 == lqpn) {
		range->last = lqpn;
		return 0;
	}
	range = array_add(waiting->list, waiting->count);
	if (!range)
		return -ENOMEM;
	*range = (struct range){ lqpn, lqpn };
	return 0;
}

/* mlx5 can change a QP's set only in RESET and RTS, and otherwise does so on reaching RTS. */
int set_report_add(struct set_report *report, u32 lqpn, u64 state)
{
	report->added++;
	if (state == QP_STATE_RESET || state == QP_STATE_RTS || state == VALUE_UNKNOWN)
		return 0;
	return add_waiting(&report->waiting, lqpn);
}

/* In a later state it may have passed through RTS since. */
int set_report_keep(struct set_report *report, u32 lqpn, u64 state)
{
	report->kept++;
	if (state != QP_STATE_INIT && state != QP_STATE_RTR)
		return 0;
	return add_waiting(&report->waiting, lqpn);
}

static void warn_of_waiting(const struct set_report *report)
{
	u64 count = 0;

	array_for_each(range, report->waiting.list, report->waiting.count)
		count += range->last - range->first + 1;
	if (count == 1)
		warning("counter %llu will count QP %llu only once that reaches RTS", report->cntn,
			report->waiting.list->first);
	else if (count)
		warning("counter %llu will count QP %llu and %llu more only once they reach RTS",
			report->cntn, report->waiting.list->first, count - 1);
}

int set_report_put(const struct set_report *report, struct sink *sink)
{
	const int err = sink ? sink_put(sink, &schema, report) : 0;

	warn_of_waiting(report);
	return err;
}
