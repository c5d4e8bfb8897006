// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "snapshot/routes.h"
#include "snapshot/replay.h"

static struct replay *replay_of(struct host *host)
{
	return container_of(host, struct replay, host);
}

static int not_recorded(const struct snapshot *snapshot, const struct question *question)
{
	const enum source source = question->source;

	if (source == SOURCE_RAW && !snapshot->has_keys)
		return error_set(
			ENOMSG,
			"raw contexts may hold memory keys, and this snapshot was taken without 'keys'");
	if (question->pid && (source == SOURCE_QUERY || source == SOURCE_HOLDERS) &&
	    !snapshot->has_queries)
		return error_set(ENOMSG, "this snapshot was taken without 'query'");
	if (source == SOURCE_THREAD)
		return error_set(
			ENOMSG,
			"there is no process %u among those in the snapshot, which used RDMA",
			question->pid);
	return error_set(ENOMSG, "it is not in the snapshot");
}

static const struct answer *find_key(const struct replay *replay, const struct key *key,
				     bool is_timed)
{
	return is_timed ? frame_find(&replay->snapshot->frames[replay->frame], key) :
			  snapshot_find(replay->snapshot, replay->frame, key);
}

static const struct answer *find(const struct replay *replay, const struct question *question)
{
	struct key key = key_of(question, replay->view);
	const struct answer *answer = find_key(replay, &key, question->is_timed);

	if (answer)
		return answer;
	/* These two are recorded only where they have more than the plain table. */
	key.with_driver_qps = false;
	if (key.source == SOURCE_OBJECTS && !strcmp(key.name, "mr_counters"))
		key.name = "mr";
	return find_key(replay, &key, question->is_timed);
}

/* Whoever asks for a file, or for one netdev, takes a failure to mean that there is none. */
static bool may_pass_for_absent(const struct question *question)
{
	if (question->is_optional)
		return false;
	return question->source >= FIRST_SILENT_SOURCE ||
	       (question->source == SOURCE_NETDEVS && question->name);
}

static void note_unread(struct replay *replay, const struct question *question)
{
	replay->host.gap_count++;
	if (!*replay->unread)
		snprintf(replay->unread, sizeof(replay->unread), "%s (%s)",
			 question->name ?: source_names[question->source], error_reason());
}

static int look_up(struct replay *replay, const struct question *question, answer_fn *take,
		   void *context)
{
	const struct answer *answer = find(replay, question);
	int err;

	if (answer && (question->is_timed || question_is_for_counters(question)) &&
	    question->source != SOURCE_RAW &&
	    answer->time >= replay->snapshot->frames[replay->frame].time)
		replay->time = answer->time;
	err = answer ? answer_repeat(answer, take, context) :
		       not_recorded(replay->snapshot, question);
	if (is_unread(err) && may_pass_for_absent(question))
		note_unread(replay, question);
	return err;
}

static int ask(struct host *host, const struct question *question, answer_fn *take, void *context)
{
	struct question stand_in = *question;
	char address[INET6_ADDRSTRLEN];
	int err = 0;

	if (question->source == SOURCE_ROUTE) {
		err = routes_find_stand_in(host, question->name, address);
		stand_in.name = address;
	}
	return err ?: look_up(replay_of(host), &stand_in, take, context);
}

static int take_view(struct span view, void *context)
{
	struct replay *replay = context;

	snprintf(replay->view, sizeof(replay->view), "%.*s", (int)view.length, view.data ?: "");
	return 0;
}

static int enter(struct host *host, u32 pid)
{
	replay_of(host)->view[0] = '\0';
	if (!pid)
		return 0;
	return ask(host, &(const struct question){ SOURCE_VIEW, .pid = pid }, take_view,
		   replay_of(host));
}

static void identify(struct host *host, struct host_identity *identity)
{
	const struct replay *replay = replay_of(host);

	*identity = replay->snapshot->identity;
	identity->time += replay->snapshot->frames[replay->frame].time / NS_PER_SECOND;
	identity->nanoseconds = replay->snapshot->frames[replay->frame].time % NS_PER_SECOND;
}

static u64 now(struct host *host)
{
	return replay_of(host)->time;
}

static bool wait_until(struct host *host, u64 time)
{
	struct replay *replay = replay_of(host);

	if (replay->frame + 1 == replay->snapshot->frame_count)
		return false;
	replay->time = replay->snapshot->frames[++replay->frame].time;
	return true;
}

static void rest(struct host *host)
{
}

void replay_init(struct replay *replay, const struct snapshot *snapshot)
{
	*replay = (struct replay){
		.host = { ask, enter, identify, now, wait_until, rest,
			  .interval = snapshot->interval ?: NS_PER_SECOND,
			  .omits_keys = !snapshot->has_keys },
		.snapshot = snapshot,
	};
}
