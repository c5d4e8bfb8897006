// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "rdma/trace/verb_figures.h"

#define SWEEP_PERIOD_NS NS_PER_SECOND

static const struct probe_table living = { "living", sizeof(u32), sizeof(u8) };

static int compare_keys(const void *first, const void *second)
{
	const struct figures_key *a = first, *b = second;

	return compare_u64(a->host_pid, b->host_pid)	 ?:
		       compare_u64(a->device, b->device) ?:
							   compare_u64(a->verb, b->verb);
}

static struct probe_table table_of(const struct figures *figures)
{
	return (struct probe_table){ "processes", sizeof(struct figures_key), figures->size,
				     compare_keys };
}

static u64 digest(const struct figures_key *key)
{
	return hash_bytes(0, key, sizeof(*key));
}

static int put_news(void *context, const void *key)
{
	struct trace *trace = context;
	struct figures *figures = trace->state;
	const struct probe_table table = table_of(figures);
	void *earlier = map_get_or_add(&figures->reported, digest(key), figures->size);
	char *news = malloc(2 * figures->size);
	int err = earlier && news ? probe_lookup(trace->probe, &table, key, news) :
				    error_no_memory();

	if (earlier && news && !err) {
		const void *total = memcpy(news + figures->size, news, figures->size);

		figures->subtract(news, earlier);
		memcpy(earlier, total, figures->size);
		err = figures->put(trace, key, news);
	}
	free(news);
	return err;
}

/* Its figures are final, and letting go of them keeps a long trace from filling the table. */
static int retire_if_gone(void *context, const void *data)
{
	struct trace *trace = context;
	struct figures *figures = trace->state;
	const struct probe_table table = table_of(figures);
	const struct figures_key *key = data;
	int err;

	if (!probe_lookup(trace->probe, &living, &key->host_pid, &(u8){ 0 }))
		return 0;
	err = put_news(trace, key) ?: probe_delete(trace->probe, &table, key);
	free(map_remove(&figures->reported, digest(key)));
	return err;
}

int figures_tick(struct trace *trace)
{
	struct figures *figures = trace->state;
	const struct probe_table table = table_of(figures);
	const u64 now = clock_now();

	if (now - figures->swept_at < SWEEP_PERIOD_NS)
		return 0;
	figures->swept_at = now;
	return probe_for_each(trace->probe, &table, retire_if_gone, trace);
}

int figures_report(struct trace *trace)
{
	const struct probe_table table = table_of(trace->state);

	return probe_for_each(trace->probe, &table, put_news, trace);
}

void figures_free(struct figures *figures)
{
	map_clear(&figures->reported, free);
}
