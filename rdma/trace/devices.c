// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "obj/device.h"
#include "rdma/trace/devices.h"
#include "loader/kernel_btf.h"

#define KERNEL_MINOR_BITS 20
#define MAX_GONE 1024 /* past that, those that went first are forgotten */
#define NODE_WAIT_NS (3 * NS_PER_SECOND)
#define STILL_THERE (~0ULL)

/* The time in which a device may have had this name: from one update to another. */
struct device_span {
	struct traced_device device;
	u64 start_ns, end_ns;
};

struct traced_device device_describe(struct session *session, const struct device *device)
{
	struct traced_device traced = { .index = device->index };
	struct uverbs_node node;

	snprintf(traced.name, sizeof(traced.name), "%s", device->name);
	/* Asking would load the module. */
	if (module_is_loaded("ib_uverbs") && !device_uverbs(session, device, &node))
		traced.node = major(node.number) << KERNEL_MINOR_BITS | minor(node.number);
	return traced;
}

static const struct device *find_current(const struct device_history *history,
					 const struct traced_device *device)
{
	const struct device *current = device_by_name(&history->session, device->name);

	return current && current->index == device->index ? current : NULL;
}

static void close_spans(struct device_history *history, u64 now)
{
	size_t gone = 0, kept = 0;

	for (size_t i = 0; i < history->count; i++) {
		struct device_span *span = &history->spans[i];

		if (span->end_ns == STILL_THERE && !find_current(history, &span->device))
			span->end_ns = now;
		gone += span->end_ns != STILL_THERE;
	}
	for (size_t i = 0; i < history->count; i++) {
		if (gone > MAX_GONE && history->spans[i].end_ns != STILL_THERE)
			gone--;
		else
			history->spans[kept++] = history->spans[i];
	}
	history->count = kept;
}

static struct device_span *open_span_of(const struct device_history *history, u32 index)
{
	for (size_t i = history->count; i--;)
		if (history->spans[i].device.index == index &&
		    history->spans[i].end_ns == STILL_THERE)
			return &history->spans[i];
	return NULL;
}

/* A device gets its node a moment after it is listed, or never. */
static void open_span(struct device_history *history, const struct device *device)
{
	struct device_span *span = open_span_of(history, device->index);

	if (span && (span->device.node || history->updated_at > span->start_ns + NODE_WAIT_NS))
		return;
	if (!span) {
		span = array_add(history->spans, history->count);
		if (!span)
			return;
		*span = (struct device_span){ .start_ns = history->updated_at, STILL_THERE };
	}
	span->device = device_describe(&history->session, device);
}

void history_update(struct device_history *history)
{
	struct session *session = &history->session;
	const u64 began = clock_now();

	session_forget(session);
	if (session_load_devices(session))
		return;
	close_spans(history, clock_now());
	for (size_t i = 0; i < session->device_count; i++)
		open_span(history, &session->devices[i]);
	history->updated_at = began;
}

static bool fits(const struct device_span *span, const struct traced_device *device, u64 time_ns)
{
	if (time_ns < span->start_ns || time_ns > span->end_ns)
		return false;
	return *device->name ? !strcmp(span->device.name, device->name) :
			       device->node && span->device.node == device->node;
}

void history_complete(struct device_history *history, struct traced_device *device, u64 time_ns)
{
	const struct traced_device *found = NULL;

	if (device->index != NO_NUMBER || !(*device->name || device->node))
		return;
	if (time_ns > history->updated_at)
		history_update(history);
	array_for_each(span, history->spans, history->count) {
		if (!fits(span, device, time_ns))
			continue;
		if (found && found->index != span->device.index)
			return;
		found = &span->device;
	}
	if (found)
		*device = *found;
}

const struct device *history_find(struct device_history *history,
				  const struct traced_device *device, u64 time_ns)
{
	if (time_ns > history->updated_at)
		history_update(history);
	return find_current(history, device);
}

void history_follow(const struct device_history *history, struct followed_device *followed,
		    const char *name)
{
	struct traced_device *device = &followed->device;
	const struct device_span *same = open_span_of(history, device->index);
	const struct device *namesake = device_by_name(&history->session, name);

	if (!history->session.has_devices)
		return;
	if (!same && !followed->is_gone) {
		warning("device %s is gone", device->name);
		followed->is_gone = followed->has_changed = true;
	} else if (same && !followed->is_gone && strcmp(same->device.name, device->name) != 0) {
		warning("device %s is now called %s", device->name, same->device.name);
		*device = same->device;
		followed->has_changed = true;
	}
	if (namesake && (followed->is_gone || namesake->index != device->index)) {
		warning("there is a device %s again", name);
		*followed = (struct followed_device){ .device.index = namesake->index,
						      .has_changed = true };
		memcpy(device->name, namesake->name, sizeof(device->name));
	}
}

void history_free(struct device_history *history)
{
	session_close(&history->session);
	free(history->spans);
}
