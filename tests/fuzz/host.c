// SPDX-License-Identifier: GPL-2.0-only
/* The made-up host: RDMA netlink is live, on fake sockets, and the rest comes from a snapshot. */
#include "base/error.h"
#include "live/live.h"
#include "snapshot/routes.h"
#include "snapshot/snapshot.h"
#include "tests/fuzz/fuzz.h"

#define HOST_PATH "tests/fuzz/host.jsonl"

static struct snapshot snapshot;
static struct host real;

/* What the snapshot lacks is absent, not unknown. */
static int ask(struct host *host, const struct question *question, answer_fn *take, void *context)
{
	struct key key = key_of(question, "");
	char stand_in[INET6_ADDRSTRLEN];
	const struct answer *answer;

	if (question->source < SOURCE_QUERY)
		return real.ask(host, question, take, context);
	if (question->source == SOURCE_ROUTE && !routes_find_stand_in(host, key.name, stand_in))
		key.name = stand_in;
	answer = snapshot_find(&snapshot, min_u64(run.sleeps, snapshot.frame_count - 1), &key);
	if (answer)
		return answer_repeat(answer, take, context);
	if (question->source == SOURCE_THREAD)
		return -ESRCH;
	return question->source < FIRST_SILENT_SOURCE ? error_set(ENOENT, "it is absent") : -ENOENT;
}

static int enter(struct host *host, u32 pid)
{
	return 0;
}

static void identify(struct host *host, struct host_identity *identity)
{
	*identity = snapshot.identity;
}

struct span make_up_host(void)
{
	static struct span text;
	char *bytes = NULL;
	FILE *file;

	if (text.data)
		return text;
	file = fopen(HOST_PATH, "re");
	if (!file || getdelim(&bytes, &(size_t){ 0 }, '\0', file) < 0)
		finding("cannot read " HOST_PATH "; run this from the top of the tree");
	fclose(file);
	text = (struct span){ bytes, strlen(bytes) };
	if (snapshot_parse(&snapshot, text))
		finding(HOST_PATH ": %s", error_reason());
	real = live_host;
	live_host.ask = ask;
	live_host.enter = enter;
	live_host.identify = identify;
	return text;
}
