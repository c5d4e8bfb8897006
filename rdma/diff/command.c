// SPDX-License-Identifier: GPL-2.0-only
/* rdma diff */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/cli/args.h"
#include "rdma/diff/compare.h"
#include "rdma/diff/report.h"

#define STATUS_DIFFERENT 1

enum naming {
	BY_HOST,
	BY_TIME,
	BY_FILE,
	NAMINGS
};

struct member_host {
	char *names[NAMINGS]; /* each tells more snapshots apart than the one before */
	bool has_devices;     /* their list could be read */
};

struct diff {
	struct session *session;
	struct facets facets;
	struct member_host *hosts;
	size_t count;
};

static int name_host(struct member_host *host, const struct fleet *fleet)
{
	const struct host_identity *identity = &fleet->snapshot.identity;
	char time[sizeof("-2147483648-01-01T00:00:00Z")] = "";

	strftime(time, sizeof(time), "%FT%TZ", gmtime(&identity->time));
	host->names[BY_HOST] = strdup(identity->name);
	host->names[BY_FILE] = strdup(fleet->path);
	if (asprintf(&host->names[BY_TIME], "%s@%s", identity->name, time) < 0)
		host->names[BY_TIME] = NULL;
	return host->names[BY_HOST] && host->names[BY_TIME] && host->names[BY_FILE] ?
		       0 :
		       error_no_memory();
}

static int add_host(struct fleet *fleet, void *context, bool *stop)
{
	struct diff *diff = context;
	struct member_host *host = array_add(diff->hosts, diff->count);
	int err = host ? name_host(host, fleet) : -ENOMEM;

	if (!err) {
		host->has_devices = !session_load_devices(diff->session);
		err = compare_host(&diff->facets, diff->count - 1, diff->session);
	}
	*stop = err == -ENOMEM;
	return err;
}

static int add_absences(struct diff *diff, const struct facet *facet)
{
	const struct item off = { .kind = KIND_BOOL };
	const struct variant *present = facet->variants[0];
	size_t next = 0;
	int err = 0;

	for (u32 host = 0; host < diff->count && !err; host++) {
		if (next < present->host_count && present->hosts[next] == host)
			next++;
		else if (diff->hosts[host].has_devices)
			err = facets_add(&diff->facets, host, facet->subject, facet->field, &off);
	}
	return err;
}

/* How many snapshots go by that name. NULL if out of memory. */
static size_t *uses_of(struct map *uses, enum naming naming, const char *name)
{
	return map_get_or_add(uses, hash_bytes(naming, name, strlen(name)), sizeof(size_t));
}

/* The shortest name that no other snapshot has. */
static int choose_names(const struct diff *diff, const char **names)
{
	struct map uses = {};
	size_t *count;
	int err = 0;

	for (size_t i = 0; i < diff->count * BY_FILE && !err; i++) {
		count = uses_of(&uses, i % BY_FILE, diff->hosts[i / BY_FILE].names[i % BY_FILE]);
		if (count)
			++*count;
		else
			err = -ENOMEM;
	}
	for (size_t i = 0; i < diff->count && !err; i++) {
		enum naming naming = BY_HOST;

		while (naming<BY_FILE && * uses_of(&uses, naming, diff->hosts[i].names[naming])> 1)
			naming++;
		names[i] = diff->hosts[i].names[naming];
	}
	map_clear(&uses, free);
	return err;
}

static int report(struct diff *diff, struct sink *sink)
{
	const char **names = calloc(diff->count + 1, sizeof(*names));
	int err = names ? choose_names(diff, names) : error_no_memory();

	for (size_t i = 0; i < diff->facets.count && !err; i++) {
		const struct facet *facet = diff->facets.list[i];

		if (!strcmp(facet->field, FIELD_PRESENT))
			err = add_absences(diff, facet);
		err = err ?: report_facet(facet, names, sink);
	}
	free(names);
	return err;
}

static int compare_all(struct cli *cli, struct fleet *fleet)
{
	struct session session;
	struct diff diff = { &session };
	struct fleet_outcome outcome;
	int err;

	session_open(&session, cli->session.host);
	err = fleet_visit(fleet, &session, add_host, &diff, &outcome);
	err = err ?: output_open(cli, NULL, FORMAT_TABLE) ?: report(&diff, cli->output.sink);
	cli->output.if_empty = "No differences found.\n";
	session_close(&session);
	facets_free(&diff.facets);
	for (size_t i = 0; i < diff.count * NAMINGS; i++)
		free(diff.hosts[i / NAMINGS].names[i % NAMINGS]);
	free(diff.hosts);
	return err ?: outcome.failed || cli->output.printer.count ? STATUS_DIFFERENT : 0;
}

int cmd_diff(struct cli *cli)
{
	struct fleet fleet = {};
	const char *path;
	int err = 0;

	cli->usage = "Usage: rdma diff FILE | FOLDER...\n";
	cli->schema = &difference_schema;
	if (args_are_help(cli))
		return cmd_help(cli);
	while (!err && args_left(cli))
		err = arg_word(cli, &path) ?: fleet_add(&fleet, path);
	if (!err && fleet.count < 2)
		err = error_set(
			EINVAL,
			"diff needs at least two snapshots; 'rdma snapshot FILE' takes one");
	err = err ?: args_end(cli) ?: compare_all(cli, &fleet);
	fleet_free(&fleet);
	return err;
}
