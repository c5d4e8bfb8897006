// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/error.h"
#include "rdma/cli/interval.h"
#include "rdma/cli/shape.h"
#include "record/rate.h"

struct sampler {
	struct sink sink;
	struct rates rates;
	struct shaper shaper;
	struct session *session;
	struct scope *scope;
	char device[DEVICE_NAME_SIZE]; /* empty for all */
	bool is_missing;
	sample_fn *sample;
	void *context;
};

int arg_interval(struct cli *cli, void *target)
{
	struct interval *interval = target;
	const int err = arg_seconds(cli, &interval->nanoseconds);

	/* A shorter word is `cntn`. */
	args_offer(cli, "count");
	if (!err && args_left(cli) && abbreviates("co", *cli->words) && args_accept(cli, "count"))
		return arg_limit(cli, &interval->count);
	return err;
}

static int take_record(struct sink *sink, const struct record *record)
{
	struct sampler *sampler = container_of(sink, struct sampler, sink);
	struct host *host = sampler->session->host;

	return rates_put(&sampler->rates, record, host->now(host));
}

/* A device that goes takes its counters along, and may come back. */
static int take_sample(struct sampler *sampler)
{
	const bool was_missing = sampler->is_missing;
	int err;

	session_forget(sampler->session);
	err = session_load_devices(sampler->session);
	if (err)
		return err;
	sampler->scope->device = device_by_name(sampler->session, sampler->device);
	sampler->is_missing = *sampler->device && !sampler->scope->device;
	if (sampler->is_missing && !was_missing)
		warning("device %s is gone", sampler->device);
	if (!sampler->is_missing)
		err = sampler->sample(sampler->session, sampler->context, &sampler->sink);
	if (!*sampler->device)
		err = unless_refused(err);
	return err == -ENODEV ? 0 : err;
}

static int open_output(struct cli *cli, struct sampler *sampler, const char *fields)
{
	struct rates *rates = &sampler->rates;
	int err = rates_init(rates, cli->schema, fields, NULL);

	output_open_stream(cli);
	if (!err)
		err = shaper_init(&sampler->shaper, &(const struct shape){ fields },
				  &rates->type.schema, cli->output.sink);
	rates->next = sampler->shaper.input;
	return err;
}

/* Only the first sample tells which counters there are. */
static int start(struct cli *cli, struct sampler *sampler)
{
	const struct rates *rates = &sampler->rates;
	const struct row *sample;
	int err;

	for (size_t cursor = 0; (sample = map_next(&rates->now, &cursor));)
		shaper_notice(&sampler->shaper,
			      &(const struct record){ &rates->type.schema, sample });
	err = shaper_check_picks(&sampler->shaper);
	if (!err)
		output_announce(cli, "Sampling", "counters");
	return err;
}

int interval_run(struct cli *cli, const struct interval *interval, struct scope *scope,
		 sample_fn *sample, void *context)
{
	struct sampler sampler = { { take_record },
				   .session = &cli->session,
				   scope,
				   .sample = sample,
				   .context = context };
	struct host *host = cli->session.host;
	u64 due = host->now(host);
	int err;

	snprintf(sampler.device, sizeof(sampler.device), "%s",
		 scope->device ? scope->device->name : "");
	err = open_output(cli, &sampler, interval->fields);
	for (u64 done = 0; !err && (!interval->count || done <= interval->count); done++) {
		if (done && !host->wait_until(host, due)) {
			if (done == 1)
				err = error_set(
					ENOMSG,
					"rates need more than the one frame of this snapshot");
			else if (interval->count)
				warning("the snapshot ends after %llu of those intervals",
					done - 1);
			break;
		}
		err = take_sample(&sampler) ?: writer_flush(&cli->out);
		if (!err && !done)
			err = start(cli, &sampler);
		rates_advance(&sampler.rates);
		/* After a stall, skip what was missed rather than catch up. */
		due += interval->nanoseconds;
		if (due < host->now(host))
			due = host->now(host) + interval->nanoseconds;
	}
	shaper_free(&sampler.shaper);
	rates_free(&sampler.rates);
	return err;
}
