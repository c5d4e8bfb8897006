// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace cm: its words, and when an attempt gets its record. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/trace/cm.h"

#include "cm.skel.h"

/* So long may an attempt go without a record. */
#define PATIENCE_NS NS_PER_SECOND

struct cm {
	struct cm_settings settings;
	struct cm_summary summary;
	/* Established attempts, by id. One that closes soon gets a single record for it all. */
	struct map held;
	/* Attempts that began before this have been reported, if only as pending. */
	u64 reported_until, cutoff;
};

static int compare_keys(const void *left, const void *right)
{
	const struct cm_key *a = left, *b = right;

	return compare_u64(a->started_at, b->started_at) ?: compare_u64(a->id, b->id);
}

static const struct probe_table attempts = { "attempts", sizeof(u64), sizeof(struct cm_attempt) };
static const struct probe_table waiting = { "waiting", sizeof(struct cm_key), 1, compare_keys };

static int put_attempt(struct trace *trace, const struct cm_attempt *attempt)
{
	struct cm *cm = trace->state;

	/* An open connection is drawn when it closes, so that it has one track. */
	if (!attempt->is_established || attempt->closed_at)
		cm_draw(trace, attempt);
	return cm_summary_add(&cm->summary, attempt) ?: cm_put_attempt(trace, attempt);
}

static int release(struct trace *trace, u64 id)
{
	struct cm *cm = trace->state;
	struct cm_attempt *attempt = map_remove(&cm->held, id);
	const int err = attempt ? put_attempt(trace, attempt) : 0;

	free(attempt);
	return err;
}

static int hold(struct trace *trace, const struct cm_attempt *attempt)
{
	struct cm *cm = trace->state;
	/* Another is still held under this id if its closing was lost. */
	const int err = release(trace, attempt->key.id);
	struct cm_attempt *copy;

	if (err)
		return err;
	copy = map_get_or_add(&cm->held, attempt->key.id, sizeof(*copy));
	if (!copy)
		return -ENOMEM;
	*copy = *attempt;
	return 0;
}

static int take_closed(struct trace *trace, const struct cm_attempt *attempt)
{
	struct cm *cm = trace->state;
	struct cm_attempt *held = map_get(&cm->held, attempt->key.id);

	if (held && held->key.started_at == attempt->key.started_at) {
		*held = *attempt;
		return release(trace, attempt->key.id);
	}
	cm_draw(trace, attempt);
	return cm_put_disconnect(trace, attempt);
}

static int on_event(struct trace *trace, const void *event)
{
	const struct cm_attempt *attempt = event;

	if (attempt->message == CM_MESSAGE_TRANSITION)
		return trace->words.events ? cm_put_transition(trace, event) : 0;
	if (attempt->closed_at)
		return take_closed(trace, attempt);
	return attempt->is_established ? hold(trace, attempt) : put_attempt(trace, attempt);
}

/* Print those that began before @cutoff, in order. */
static int release_held(struct trace *trace, u64 cutoff)
{
	struct cm *cm = trace->state;
	const struct cm_attempt *attempt;
	struct cm_key *keys = NULL;
	size_t count = 0, cursor = 0;
	int err = 0;

	while (!err && (attempt = map_next(&cm->held, &cursor))) {
		struct cm_key *key;

		if (attempt->key.started_at >= cutoff)
			continue;
		key = array_add(keys, count);
		if (key)
			*key = attempt->key;
		else
			err = -ENOMEM;
	}
	if (count)
		qsort(keys, count, sizeof(*keys), compare_keys);
	for (size_t i = 0; !err && i < count; i++)
		err = release(trace, keys[i].id);
	free(keys);
	return err;
}

/* The program applies the filters only once there is an outcome. */
static bool is_wanted(struct trace *trace, const struct cm_attempt *attempt)
{
	const struct cm *cm = trace->state;
	const struct traced_device *wanted = &trace->filter.device;
	struct traced_device device = attempt->identity.device;

	history_complete(&trace->devices, &device, attempt->key.started_at);
	return (!*wanted->name || wanted->index == device.index ||
		!strcmp(wanted->name, device.name)) &&
	       cm_wants_endpoints(&cm->settings, &attempt->identity);
}

/* Is it there, without an outcome, and wanted? It may have ended since its key was read. */
static bool find_pending(struct trace *trace, const struct cm_key *key, struct cm_attempt *attempt)
{
	return !probe_lookup(trace->probe, &attempts, &key->id, attempt) &&
	       attempt->key.started_at == key->started_at && !attempt->ended_at &&
	       is_wanted(trace, attempt);
}

static int put_if_overdue(void *context, const void *data)
{
	struct trace *trace = context;
	const struct cm *cm = trace->state;
	const struct cm_key *key = data;
	struct cm_attempt attempt;

	if (key->started_at < cm->reported_until || key->started_at >= cm->cutoff)
		return 0;
	return find_pending(trace, key, &attempt) ? cm_put_attempt(trace, &attempt) : 0;
}

static int put_older_than(struct trace *trace, u64 cutoff)
{
	struct cm *cm = trace->state;
	int err;

	cm->cutoff = cutoff;
	err = release_held(trace, cutoff) ?:
		      probe_for_each(trace->probe, &waiting, put_if_overdue, trace);
	cm->reported_until = cutoff;
	return err;
}

static int tick(struct trace *trace)
{
	return put_older_than(trace, clock_now() - PATIENCE_NS);
}

static int count_if_pending(void *context, const void *data)
{
	struct trace *trace = context;
	struct cm *cm = trace->state;
	const struct cm_key *key = data;
	struct cm_attempt attempt;

	if (key->started_at >= cm->reported_until || !find_pending(trace, key, &attempt))
		return 0;
	return cm_summary_add(&cm->summary, &attempt);
}

static int draw_if_open(void *context, const void *id)
{
	struct trace *trace = context;
	const struct cm *cm = trace->state;
	struct cm_attempt attempt;

	if (probe_lookup(trace->probe, &attempts, id, &attempt))
		return 0;
	if (is_wanted(trace, &attempt) &&
	    (attempt.is_established ? !cm->settings.only_failed : !attempt.ended_at))
		cm_draw(trace, &attempt);
	return 0;
}

static int report(struct trace *trace)
{
	struct cm *cm = trace->state;
	int err = trace->is_over ? put_older_than(trace, UINT64_MAX) :
				   release_held(trace, UINT64_MAX);

	if (!err && trace->is_over && trace->words.perfetto)
		err = probe_for_each(trace->probe, &attempts, draw_if_open, trace);
	err = err ?: probe_for_each(trace->probe, &waiting, count_if_pending, trace);
	return err ?: cm_summary_report(&cm->summary, trace);
}

static bool has_filter(const struct trace *trace)
{
	const struct cm *cm = trace->state;

	return cm->settings.port || cm->settings.has_address || cm->settings.only_failed;
}

static int arg_ip_port(struct cli *cli, void *target)
{
	const char *word;
	u64 port = 0;
	const int err = arg_word(cli, &word) ?: parse_number("port", word, 1, UINT16_MAX, &port);

	*(u16 *)target = port;
	return err;
}

static int arg_address(struct cli *cli, void *target)
{
	struct cm_settings *settings = target;
	const char *word;
	const int err = arg_word(cli, &word);

	if (err)
		return err;
	settings->has_address = true;
	if (inet_pton(AF_INET6, word, settings->address.bytes) == 1)
		return 0;
	settings->address.bytes[10] = settings->address.bytes[11] = 0xff;
	if (inet_pton(AF_INET, word, settings->address.bytes + 12) == 1)
		return 0;
	return error_set(EINVAL, "addr '%s' is not an IPv4 or IPv6 address", word);
}

struct program cm_program(const struct probe_measure *measures, const struct cm_settings *settings,
			  trace_event_fn *take_event)
{
	return (struct program){
		.image = cm_bpf__elf_bytes,
		.module = "rdma_cm",
		.measures = measures,
		.layout_parts = LAYOUT_CM | LAYOUT_CM_RECORD,
		.ring_bytes = 4 << 20,
		.settings = settings,
		.settings_size = sizeof(*settings),
		.on_event = take_event,
	};
}

int trace_cm(struct cli *cli)
{
	const struct probe_measure measures[] = {
		CM_ATTEMPT_MEASURES,
		{ "the disconnect phase", "rdma_cm", NAME_LIST("disconnect") },
		{ "QP numbers", "rdma_cm",
		  NAME_LIST("request_record", "request_sent", "reply_record", "reply_sent"),
		  .needs = LAYOUT_CM_RECORD, .unless = LAYOUT_CM },
		{ "a type of service that the program has not set", "rdma_cm", .needs = LAYOUT_CM },
		{},
	};
	struct cm cm = {};
	const struct tracer tracer = {
		.title = "connections",
		.if_silent = "no attempt to connect was seen; programs that connect their QPs "
			     "without the RDMA CM show in 'rdma trace qp'",
		.schema = &cm_attempt_schema,
		.programs = { cm_program(measures, &cm.settings, on_event) },
		.params = {
			{ "port", arg_ip_port, &cm.settings.port },
			{ "addr", arg_address, &cm.settings },
			{ "failed", arg_flag, &cm.settings.only_failed },
		},
		.tick = tick,
		.report = report,
		.has_filter = has_filter,
	};
	const int err = trace_run(cli, &tracer, &cm);

	map_clear(&cm.held, free);
	cm_summary_free(&cm.summary);
	return err;
}
