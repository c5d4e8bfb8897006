// SPDX-License-Identifier: GPL-2.0-only
/* rdma resource */
#include "obj/summary.h"
#include "base/error.h"
#include "change/change.h"
#include "obj/frmr.h"
#include "rdma/cli/args.h"
#include "rdma/cli/listing.h"

static const struct resource *const resources[] = {
	&resource_qp, &resource_cm_id, &resource_cq,  &resource_mr,
	&resource_pd, &resource_ctx,   &resource_srq, &resource_frmr_pools,
};

static int show_summary(struct cli *cli)
{
	struct scope scope = {};
	const int err = (args_left(cli) ? arg_device(cli, &scope) : 0) ?: args_end(cli);

	return err					   ?:
		       output_open(cli, NULL, FORMAT_TEXT) ?:
		       resource_summary(&cli->session, &scope, cli->options.details > 1,
					cli->output.sink);
}

static bool is_lone_device(struct cli *cli)
{
	return !cli->words[1] && !args_at_cursor(cli) && !session_load_devices(&cli->session) &&
	       device_by_name(&cli->session, cli->words[0]);
}

static int show(struct cli *cli)
{
	if (!args_left(cli) || is_lone_device(cli) || args_skip_scope_keyword(cli))
		return show_summary(cli);
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++)
		if (args_accept(cli, resources[i]->schema.name))
			return listing_run(cli, resources[i],
					   resources[i] == &resource_frmr_pools ? frmr_list :
										  resource_list);
	if (args_at_cursor(cli))
		return show_summary(cli);
	return error_verbatim(
		ENODEV, "Unknown parameter '%s'. It is neither a device nor a kind of object.",
		*cli->words);
}

static int set_aging(struct cli *cli)
{
	const char *word;
	u64 seconds;
	int err = arg_word(cli, &word) ?: parse_number("aging", word, 1, UINT32_MAX, &seconds);

	err = err ?: args_end(cli);
	return err ?: cli_changed(cli, frmr_set_aging(&cli->session, cli->scope.device, seconds));
}

static int set_pinned(struct cli *cli)
{
	struct frmr_key key;
	const char *word;
	u64 count;
	int err = arg_word(cli, &word) ?: frmr_parse_key(word, &key);

	err = err ?: arg_u32(cli, &count) ?: args_end(cli);
	if (err)
		return err;
	return cli_changed(cli, frmr_set_pinned(&cli->session, cli->scope.device, &key, count));
}

static int set(struct cli *cli)
{
	static const struct command settings[] = {
		{ "help", cmd_help },
		{ "aging", set_aging },
		{ "pinned", set_pinned },
		{},
	};
	const int err = args_expect(cli, "frmr_pools") ?: args_expect(cli, "dev");

	return err ?: arg_device(cli, &cli->scope) ?: menu_run(cli, settings, NULL);
}

int cmd_resource(struct cli *cli)
{
	static const struct command commands[] = {
		{ "show", show },
		{ "set", set, LIVE_HOST },
		{ "list", show },
		{ "help", cmd_help },
		{},
	};

	cli->usage =
		"Usage: rdma resource show [DEV]\n"
		"       rdma resource show qp | cm_id [link LINK] [FIELD VALUE]...\n"
		"       rdma resource show cq | mr | pd | ctx | srq | frmr_pools [dev DEV] [FIELD VALUE]...\n"
		"       rdma resource set frmr_pools dev DEV aging SECONDS | pinned KEY COUNT\n"
		"\n" LISTING_USAGE "\n"
		"LINK is DEV, DEV/PORT, or DEV/- for objects without a port. VALUE is a comma\n"
		"list of names, numbers or ranges. 'rdma resource show qp help' lists a QP's fields.\n";
	return menu_run(cli, commands, show);
}
