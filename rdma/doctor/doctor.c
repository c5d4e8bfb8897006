// SPDX-License-Identifier: GPL-2.0-only
/* rdma doctor */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "rdma/cli/args.h"
#include "rdma/doctor/check.h"

#define STATUS_FOUND_ERROR 2

#define AT(member) MEMBER(struct finding, member)

static const char *const severities[] = { "note", "warning", "error" };

static const struct field fields[] = {
	{ "severity", KIND_ENUM, AT(severity), .names = NAMES(severities, "unknown"), .before = "",
	  .after = ": ", .help = "error, warning or note" },
	{ "subject", KIND_PROSE, AT(subject), .before = "", .after = ": ",
	  .help = "the device, port, process or cgroup" },
	{ "message", KIND_PROSE, AT(message), .before = "", .help = "the evidence" },
	{ "check", KIND_TEXT, AT(check), .before = "[", .after = "]",
	  .help = "the name of the check" },
	{ "remedy", KIND_PROSE, AT(remedy), .before = "\nremedy: ", .after = "",
	  .help = "what mends it" },
};
static const struct schema schema = SCHEMA("finding", fields, member_get);

static int print(struct cli *cli, const struct findings *findings)
{
	bool has_error = false;
	int err = output_open(cli, NULL, FORMAT_TEXT);

	cli->output.if_empty = "No problems found.\n";
	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
		for (size_t i = 0; i < findings->count && !err; i++) {
			if ((int)findings->list[i].severity != severity)
				continue;
			has_error |= severity == SEVERITY_ERROR;
			err = sink_put(cli->output.sink, &schema, &findings->list[i]);
		}
	}
	return err ?: has_error ? STATUS_FOUND_ERROR : 0;
}

/* The device is looked up only here, since a process's namespace may have others than ours. */
static int examine(struct cli *cli, const struct device_word *device, struct facts *facts)
{
	struct session *session = &cli->session;
	struct findings findings = {};
	struct scope scope = {};
	int err = session_load_devices(session);

	if (!err && device->text)
		err = args_find_device(cli, device, &scope);
	err = err ?: facts_gather(session, &scope, facts);
	err = err ?: diagnose(facts, &findings) ?: print(cli, &findings);
	free(findings.list);
	facts_free(facts);
	return err;
}

static int examine_as_process(struct cli *cli, const struct device_word *device,
			      struct facts *facts)
{
	struct host *host = cli->session.host;
	int err = host->enter(host, facts->pid);

	if (err)
		return err;
	session_forget(&cli->session);
	err = examine(cli, device, facts);
	return host->enter(host, 0) ?: err;
}

int cmd_doctor(struct cli *cli)
{
	struct facts facts = { .interval_ns = NS_PER_SECOND, .reuse = REUSE_ALL };
	struct device_word device = {};
	const struct param params[] = {
		{ "dev", arg_device_word, &device },
		{ "pid", arg_process, &facts.pid },
		{ "interval", arg_seconds, &facts.interval_ns },
		{},
	};
	int err;

	cli->usage = "Usage: rdma doctor [dev DEV] [pid PID] [interval SECONDS]\n";
	cli->schema = &schema;
	err = args_parse(cli, params);
	if (err)
		return err;
	return facts.pid ? examine_as_process(cli, &device, &facts) : examine(cli, &device, &facts);
}
