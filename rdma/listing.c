// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "rdma/args.h"
#include "rdma/listing.h"

static int read_scope(struct cli *cli, struct listing *listing, arg_reader *read)
{
	if (listing->scope.device)
		return error_set(EINVAL, "'%s' names a device for the second time", cli->keyword);
	/* iproute2 takes a bare `link` at the end of `statistic qp show` for all. */
	if (listing->resource == &resource_qp_counter && read == arg_link && !args_left(cli))
		return 0;
	return read(cli, &listing->scope);
}

static void offer_values(struct cli *cli, const struct field *field)
{
	for (size_t i = 0; field->kind == KIND_ENUM && i < field->names->count; i++)
		if (field->names->table[i])
			args_offer(cli, field->names->table[i]);
	if (field->kind == KIND_BOOL) {
		args_offer(cli, "on");
		args_offer(cli, "off");
	}
}

static int read_condition(struct cli *cli, struct listing *listing, const struct field *field)
{
	const char *values;

	offer_values(cli, field);
	return arg_word(cli, &values) ?: filter_add(&listing->filter, field, values);
}

/* iproute2's filters take prefixes, in its order; the other fields are spelt out. */
static const struct field *accept_field(struct cli *cli, const struct resource *resource)
{
	const struct schema *schema = &resource->schema;
	const struct field *field = schema_find(schema, *cli->words);

	if (args_at_cursor(cli)) {
		for (size_t i = 0; i < schema->count; i++)
			if (field_can_filter(&schema->fields[i]))
				args_offer(cli, schema->fields[i].name);
		return NULL;
	}
	if (field && field_can_filter(field) && args_accept(cli, field->name))
		return field;
	for (const char *const *name = resource->abbreviated; *name; name++)
		if (args_accept(cli, *name))
			return schema_find(schema, *name);
	return NULL;
}

static int read_clause(struct cli *cli, struct listing *listing)
{
	const bool has_port = listing->resource->has_port;
	const struct field *field;

	if (args_accept(cli, has_port ? "link" : "dev"))
		return read_scope(cli, listing, has_port ? arg_link : arg_device);
	field = accept_field(cli, listing->resource);
	if (field)
		return read_condition(cli, listing, field);
	return error_verbatim(EINVAL, "Unsupported filter option: %s", *cli->words);
}

static int read_clauses(struct cli *cli, struct listing *listing)
{
	int err = 0;

	while (!err && args_left(cli))
		err = read_clause(cli, listing);
	return err ?: args_end(cli);
}

int listing_run(struct cli *cli, const struct resource *resource, list_fn *list)
{
	struct listing listing = {
		.resource = resource,
		.with_driver_qps = cli->options.details > 1,
		.raw = cli->options.raw,
	};
	struct printer printer;
	int err;

	cli->schema = &resource->schema;
	cli_printer(cli, &printer, FORMAT_TEXT);
	err = read_clauses(cli, &listing);
	if (!err)
		err = printer_finish(&printer, list(&cli->session, &listing, &printer.sink));
	filter_free(&listing.filter);
	return err;
}
