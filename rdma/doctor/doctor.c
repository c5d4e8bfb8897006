// SPDX-License-Identifier: GPL-2.0-only
/* rdma doctor */
#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "rdma/cli/args.h"
#include "rdma/doctor/report.h"
#include "sys/capability.h"
#include "sys/file.h"

#define STATUS_FOUND_ERROR 2

/* A snapshot that the host is compared with. */
struct reference {
	const char *path;
	struct snapshot snapshot;
	struct replay replay;
	struct session session;
	struct facts facts;
};

struct doctor {
	struct device_word device;
	u32 pid;
	const char *job;
	struct reference baseline, since;
	bool lists_all, is_strict;
	struct facts facts;
	struct diagnosis diagnosis;
};

static int skip_check(const char *name, void *skipped)
{
	for (size_t i = 0; check_name(i); i++) {
		if (!strcmp(name, check_name(i))) {
			*(u64 *)skipped |= BIT(i);
			return 0;
		}
	}
	return error_set(EINVAL, "there is no check '%s'; 'rdma doctor all' lists them", name);
}

static int arg_checks(struct cli *cli, void *skipped)
{
	const char *list;

	for (size_t i = 0; check_name(i); i++)
		args_offer(cli, check_name(i));
	return arg_word(cli, &list) ?: parse_list("check", list, skip_check, skipped);
}

static int reference_read(struct reference *reference, const struct facts **facts)
{
	const struct scope everything = {};
	char reason[MESSAGE_SIZE];
	int err;

	if (!reference->path)
		return 0;
	err = snapshot_read(&reference->snapshot, reference->path);
	if (err)
		return err;
	replay_init(&reference->replay, &reference->snapshot);
	session_open(&reference->session, &reference->replay.host);
	*facts = &reference->facts;
	err = facts_gather_setup(&reference->session, &everything, &reference->facts);
	snprintf(reason, sizeof(reason), "%s", error_reason());
	return err ? error_set(-err, "cannot compare with '%s': %s", reference->path, reason) : 0;
}

static void reference_free(struct reference *reference)
{
	facts_free(&reference->facts);
	if (reference->session.host)
		session_close(&reference->session);
	snapshot_free(&reference->snapshot);
}

/* Counters begin anew with each boot. */
static int check_same_boot(struct host *host, const struct reference *since)
{
	char boot_id[sizeof(since->snapshot.boot_id)];

	if (!since->path)
		return 0;
	file_read(host, boot_id, sizeof(boot_id), "/proc/sys/kernel/random/boot_id");
	if (*boot_id && *since->snapshot.boot_id && strcmp(boot_id, since->snapshot.boot_id) != 0)
		return error_set(
			EINVAL,
			"'%s' is of another host or an earlier boot; 'against' compares with such",
			since->path);
	return 0;
}

static int print(struct cli *cli, const struct doctor *doctor)
{
	const enum severity failing = doctor->is_strict ? SEVERITY_WARNING : SEVERITY_ERROR;
	const struct report_options options = { !cli->options.json && !cli->options.details,
						doctor->lists_all };
	int err = output_open(cli, NULL, FORMAT_TEXT);

	cli->output.if_empty = "No problems found.\n";
	err = err ?: report_put(&doctor->diagnosis, options, cli->output.sink);
	array_for_each(finding, doctor->diagnosis.findings, doctor->diagnosis.count)
		if (finding->severity >= failing)
			return err ?: STATUS_FOUND_ERROR;
	return err;
}

/* A device that is not there is a finding. A port that is not is a mistake in the words. */
static int gather(struct cli *cli, struct doctor *doctor)
{
	struct session *session = &cli->session;
	struct scope scope = {};
	int err = session_load_devices(session);

	if (err)
		return err;
	if (doctor->device.text)
		err = args_find_device(cli, &doctor->device, &scope);
	if (err && (err != -ENODEV || strchr(doctor->device.text, '/')))
		return err;
	err = err ?: facts_gather(session, &scope, &doctor->facts);
	if (err != -ENODEV || !doctor->device.text)
		return err;
	facts_free(&doctor->facts);
	doctor->facts = (struct facts){ .absent_device = doctor->device.text };
	return 0;
}

static int examine(struct cli *cli, struct doctor *doctor)
{
	return gather(cli, doctor)				    ?:
		       diagnose(&doctor->facts, &doctor->diagnosis) ?:
								      print(cli, doctor);
}

/* The device is looked up only in there, since a process's namespace may have others than ours. */
static int examine_from_inside(struct cli *cli, struct doctor *doctor)
{
	const u32 pid = doctor->facts.processes->pid;
	struct host *host = cli->session.host;
	int err;

	doctor->facts.is_other_netns = namespaces_differ(host, 0, pid, "net");
	doctor->facts.has_other_files = has_other_files(host, pid);
	err = host->enter(host, pid);
	if (err)
		return err;
	session_forget(&cli->session);
	err = examine(cli, doctor);
	return host->enter(host, 0) ?: err;
}

static int run(struct cli *cli, struct doctor *doctor)
{
	struct facts *facts = &doctor->facts;
	int err = reference_read(&doctor->baseline, &facts->baseline) ?:
			  reference_read(&doctor->since, &facts->since);

	err = err ?: check_same_boot(cli->session.host, &doctor->since);
	if (!err && doctor->pid)
		err = facts_add_process(facts, doctor->pid);
	if (!err && doctor->job)
		err = facts_add_job(&cli->session, facts, doctor->job);
	if (err)
		return err;
	return facts->process_count ? examine_from_inside(cli, doctor) : examine(cli, doctor);
}

int cmd_doctor(struct cli *cli)
{
	struct doctor doctor = { .facts = { .interval_ns = NS_PER_SECOND, .reuse = REUSE_ALL } };
	const struct param params[] = {
		{ "dev", arg_device_word, &doctor.device },
		{ "pid", arg_process, &doctor.pid },
		{ "interval", arg_seconds, &doctor.facts.interval_ns },
		{ "job", arg_word, &doctor.job },
		{ "against", arg_word, &doctor.baseline.path },
		{ "since", arg_word, &doctor.since.path },
		{ "skip", arg_checks, &doctor.diagnosis.skipped },
		{ "all", arg_flag, &doctor.lists_all },
		{ "strict", arg_flag, &doctor.is_strict },
		{ "node", arg_flag, &doctor.diagnosis.is_for_node },
		{},
	};
	int err;

	cli->usage = "Usage: rdma doctor [dev DEV] [pid PID | job ID] [interval SECONDS]\n"
		     "                   [against SNAPSHOT] [since SNAPSHOT]\n"
		     "                   [skip CHECK,...] [all] [strict] [node]\n";
	cli->schema = &finding_schema;
	err = args_parse(cli, params);
	if (err)
		return err;
	if (doctor.pid && doctor.job)
		return error_set(EINVAL, "give 'pid' or 'job', not both");
	if (doctor.diagnosis.is_for_node && (doctor.pid || doctor.job))
		return error_set(EINVAL, "'node' goes with neither 'pid' nor 'job'");
	err = run(cli, &doctor);
	diagnosis_free(&doctor.diagnosis);
	facts_free(&doctor.facts);
	reference_free(&doctor.baseline);
	reference_free(&doctor.since);
	return err;
}
