// SPDX-License-Identifier: GPL-2.0-only
/* Says where the waits end, and which peers are out of sight. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"

/* Of roots, the members of a cycle, and addresses */
#define MAX_NAMED 8

void conn_mark_shown(struct conn *conn)
{
	struct conn_owner *root = conn->owner->waits.root;

	conn->is_shown = true;
	if (root)
		root->waits.is_shown = true;
	/* A stopped peer matters to those that wait to receive from it. */
	if (conn->far && conn_owner_is_end(conn->far->owner))
		conn->far->owner->waits.root->waits.is_shown = true;
}

static void put_outsider(struct writer *text, const struct conn *conn)
{
	char peer[ADDRESS_TEXT_SIZE];

	if (!*address_text(&conn->peer.address, peer))
		put_string(text, "a peer whose address is unknown");
	else if (conn->far_end == FAR_GONE)
		put_format(text, "a QP that is gone from %s (%s)", conn->far_host->name, peer);
	else if (conn->far_end == FAR_UNREADY)
		put_format(text, "a QP still in INIT on %s (%s)", conn->far_host->name, peer);
	else if (conn->far_end == FAR_MISSING)
		put_format(text, "%s, whose host's snapshot is missing", peer);
	else
		put_format(text, "%s, where its QP was not found", peer);
}

void conn_put_root(struct writer *text, const struct conn_owner *root)
{
	if (root->waits.leads_here)
		put_outsider(text, root->waits.leads_here);
	else if (root->waits.is_in_cycle)
		put_string(text, "a cycle");
	else
		conn_put_owner(text, root);
}

static void put_cycle(struct writer *text, const struct conn_owner *first)
{
	const struct conn_owner *member = first;
	size_t count = 0;

	if (first->waits.first->to == first) {
		conn_put_owner(text, first);
		put_string(text, " waits for itself");
		return;
	}
	put_string(text, "each waits for the next, in a cycle");
	do {
		if (++count <= MAX_NAMED) {
			put_string(text, count > 1 ? "; " : ": ");
			conn_put_owner(text, member);
		}
		member = member->waits.first->to;
	} while (member != first);
	if (count > MAX_NAMED)
		put_format(text, "; and %zu more", count - MAX_NAMED);
}

static void put_verdict(struct writer *text, const struct conn_owner *root)
{
	const struct waits *waits = &root->waits;

	if (waits->is_in_cycle) {
		put_cycle(text, root);
		return;
	}
	if (!conn_owner_is_culprit(root)) {
		put_string(text, "the waits lead to ");
		conn_put_root(text, root);
		put_string(text, "; whether that waits for another is unknown");
		return;
	}
	put_string(text, waits->waiters ? "the waits end at " : "");
	conn_put_root(text, root);
	if (waits->has_port_down)
		put_string(text, waits->waiters ? ", whose port is not active" :
						  " is stalled on a port that is not active");
	else if (!waits->waiters)
		put_string(text, " is stopped, and none of its connections moves");
	else if (conn_owner_state(root))
		put_format(text, ", which is %s", conn_owner_state(root));
}

static void tell_of_root(struct conn_owner *root, size_t *count)
{
	struct writer text = WRITER_TO_MEMORY;

	if (!root || !root->waits.is_shown)
		return;
	root->waits.is_shown = false;
	if (++*count > MAX_NAMED)
		return;
	put_verdict(&text, root);
	warning("%s", writer_string(&text));
	writer_free(&text);
}

static void warn_of_roots(const struct conns *conns)
{
	size_t count = 0;

	for (size_t i = 0; i < conns->count; i++)
		tell_of_root(conns->list[i]->owner->waits.root, &count);
	if (count > 1)
		warning("there is no single culprit: the waits have %zu ends%s", count,
			count > MAX_NAMED ? ", of which these are the first" : "");
}

static void warn_of_missing_hosts(const struct conns *conns)
{
	struct writer text = WRITER_TO_MEMORY;
	char peer[ADDRESS_TEXT_SIZE];
	struct map seen = {};

	for (size_t i = 0; i < conns->count; i++) {
		struct conn *conn = conns->list[i];
		const u64 key = hash_bytes(0, &conn->peer.address, sizeof(conn->peer.address));

		if (!conn->is_shown || conn->far_end != FAR_MISSING || map_get(&seen, key) ||
		    map_put(&seen, key, conn))
			continue;
		if (seen.count <= MAX_NAMED)
			put_label(&text, seen.count > 1 ? ", " : "",
				  address_text(&conn->peer.address, peer), "");
	}
	if (seen.count > MAX_NAMED)
		put_format(&text, " and %zu more", seen.count - MAX_NAMED);
	if (seen.count)
		warning("the snapshots of these peers' hosts are missing: %s",
			writer_string(&text));
	map_clear(&seen, NULL);
	writer_free(&text);
}

static void warn_of_unknown_peers(const struct conns *conns)
{
	size_t count = 0;

	for (size_t i = 0; i < conns->count; i++) {
		const struct conn *conn = conns->list[i];

		count += conn->is_shown && conn->rqpn && conn->owner->pid &&
			 !conn->owner->is_queried && !conn->far &&
			 !address_is_known(&conn->peer.address);
	}
	if (count)
		warning("the peers of %zu QPs are unknown; the word 'query' asks their processes",
			count);
}

void conns_warn(const struct conns *conns)
{
	warn_of_unknown_peers(conns);
	if (conns->is_fleet)
		warn_of_missing_hosts(conns);
	warn_of_roots(conns);
}
