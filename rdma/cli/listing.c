// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "rdma/cli/interval.h"
#include "rdma/cli/listing.h"
#include "rdma/cli/shape.h"
#include "sys/capability.h"

struct clauses {
	struct listing listing;
	struct shape shape;
	struct interval interval;
	unsigned int seen;	 /* keywords, by their place in read_later_clause() */
	show_fn *list_scope;	 /* for listing_show(), whose scope has no keyword */
	const struct param *own; /* for listing_parse(), in place of the scope's */
};

struct sieve {
	struct sink sink;
	const struct filter *filter;
	struct sink *next;
};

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

/* The field that the next word spells out, if that can filter. */
static const struct field *find_filter(const struct cli *cli, const struct schema *schema)
{
	const struct field *field = schema_find(schema, *cli->words);

	if (cli->fleet.is_many && !strcmp(*cli->words, host_field.name))
		return &host_field;
	return field && field_can_filter(field) ? field : NULL;
}

/* iproute2's filters take prefixes, in its order; the other fields are spelt out. */
static const struct field *accept_field(struct cli *cli, const struct resource *resource)
{
	const struct schema *schema = &resource->schema;
	const struct field *field = find_filter(cli, schema);

	if (args_at_cursor(cli)) {
		for (size_t i = 0; i < schema->count; i++)
			if (field_can_filter(&schema->fields[i]))
				args_offer(cli, schema->fields[i].name);
		return NULL;
	}
	if (field && args_accept(cli, field->name))
		return field;
	for (const char *const *name = resource->abbreviated; name && *name; name++)
		if (args_accept(cli, *name))
			return schema_find(schema, *name);
	return NULL;
}

static int read_later_clause(struct cli *cli, struct clauses *clauses)
{
	const struct param params[] = {
		{ "dev", arg_device, &clauses->listing.scope },
		{ "link", arg_link, &clauses->listing.scope },
		{ "fields", arg_fields, &clauses->shape.fields },
		{ "sort", arg_sort, &clauses->shape },
		{ "limit", arg_limit, &clauses->shape.limit },
		{ "count", arg_count, &clauses->shape },
		{ clauses->listing.resource->table.statistic ? "interval" : NULL, arg_interval,
		  &clauses->interval },
		{},
	};

	for (const struct param *own = clauses->own; own && own->keyword; own++)
		if (args_accept(cli, own->keyword))
			return own->read(cli, own->target);
	for (unsigned int i = 0; params[i].keyword; i++) {
		const bool is_scope = params[i].target == &clauses->listing.scope;

		if ((is_scope && clauses->list_scope) || !args_accept(cli, params[i].keyword))
			continue;
		if (is_scope)
			return read_scope(cli, &clauses->listing, params[i].read);
		if (clauses->seen & BIT(i))
			return error_set(EINVAL, "'%s' is given twice", params[i].keyword);
		clauses->seen |= BIT(i);
		return params[i].read(cli, params[i].target);
	}
	if (clauses->list_scope || clauses->own)
		return args_unknown(cli);
	return error_verbatim(EINVAL, "Unsupported filter option: %s", *cli->words);
}

/* iproute2's words come first, so that their abbreviations keep their meaning. */
static int read_clause(struct cli *cli, struct clauses *clauses)
{
	struct listing *listing = &clauses->listing;
	const bool has_port = listing->resource->table.has_port;
	const struct field *field;

	if (!clauses->list_scope && !clauses->own && !args_at_cursor(cli) &&
	    args_accept(cli, has_port ? "link" : "dev"))
		return read_scope(cli, listing, has_port ? arg_link : arg_device);
	field = accept_field(cli, listing->resource);
	return field ? read_condition(cli, listing, field) : read_later_clause(cli, clauses);
}

static int read_clauses(struct cli *cli, struct clauses *clauses)
{
	const struct shape *shape = &clauses->shape;
	bool is_reshaped;
	int err = 0;

	while (!err && args_left(cli))
		err = read_clause(cli, clauses);
	if (err)
		return err;
	is_reshaped = shape->fields || shape->sort || shape->count;
	if (is_reshaped && cli->options.raw && clauses->listing.resource->table.raw_command)
		return error_set(EINVAL, "raw records have no fields to choose, sort or count by");
	if ((shape->sort || shape->count || shape->limit) && clauses->interval.nanoseconds)
		return error_set(EINVAL, "'interval' does not go with sort, limit or 'count by'");
	clauses->interval.fields = shape->fields;
	clauses->listing.any_order = shape->sort || shape->count;
	return args_end(cli);
}

static bool names_key(const char *fields)
{
	return fields && strstr(fields, "key");
}

/* Asking for a key and getting nothing would look like an answer. */
static void warn_of_hidden_keys(struct host *host, const struct clauses *clauses)
{
	const struct shape *shape = &clauses->shape;
	bool wants_key = names_key(shape->fields) || names_key(shape->sort) || names_key(shape->by);

	for (size_t i = 0; i < clauses->listing.filter.count; i++)
		wants_key |= names_key(clauses->listing.filter.conditions[i].field->name);
	if (!wants_key || !clauses->listing.resource->table.id_attr)
		return;
	if (host->omits_keys)
		warning("this snapshot was taken without 'keys'");
	else if (!has_host_capability(host, CAP_NET_ADMIN))
		warning("keys are hidden without CAP_NET_ADMIN");
}

static int sample(struct session *session, void *listing, struct sink *sink)
{
	return resource_list(session, listing, sink);
}

static int put_if_matching(struct sink *sink, const struct record *record)
{
	const struct sieve *sieve = container_of(sink, struct sieve, sink);

	return filter_matches(sieve->filter, record) ? sieve->next->put(sieve->next, record) : 0;
}

static int list_and_filter(struct session *session, const struct listing *listing,
			   struct sink *sink)
{
	const struct clauses *clauses = container_of(listing, struct clauses, listing);
	struct sieve sieve = { { put_if_matching }, &listing->filter, sink };

	return clauses->list_scope(session, &listing->scope, &sieve.sink);
}

static int print(struct cli *cli, struct clauses *clauses, list_fn *list)
{
	struct listing *listing = &clauses->listing;
	int err;

	if (clauses->interval.nanoseconds)
		return interval_run(cli, &clauses->interval, &listing->scope, sample, listing);
	err = output_open(cli, &clauses->shape, FORMAT_TEXT);
	if (err)
		return err;
	warn_of_hidden_keys(cli->session.host, clauses);
	return list(&cli->session, listing, cli->output.sink);
}

static int run(struct cli *cli, struct clauses *clauses, list_fn *list)
{
	const int err = read_clauses(cli, clauses) ?: print(cli, clauses, list);

	filter_free(&clauses->listing.filter);
	return err;
}

int listing_run(struct cli *cli, const struct resource *resource, list_fn *list)
{
	struct clauses clauses = {
		.listing.resource = resource,
		.listing.with_driver_qps = cli->options.details > 1,
		.listing.tells_of_driver_qps = resource == &resource_qp,
		.listing.raw = cli->options.raw,
	};

	cli->schema = &resource->schema;
	return run(cli, &clauses, list);
}

int listing_parse(struct cli *cli, const struct schema *schema, const struct param *own,
		  struct filter *filter, struct shape *shape)
{
	const struct resource resource = { *schema };
	struct clauses clauses = { .listing.resource = &resource, .own = own };
	int err;

	cli->schema = schema;
	err = read_clauses(cli, &clauses);
	*filter = clauses.listing.filter;
	*shape = clauses.shape;
	return err;
}

/* A clause must be spelt out here, so that a mistaken name stays a wrong device name. */
static bool begins_with_scope(struct cli *cli)
{
	static const char *const keywords[] = { "fields", "sort", "limit", "count" };
	const char *word = *cli->words;
	bool is_clause = find_filter(cli, cli->schema);

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		is_clause |= !strcmp(word, keywords[i]);
	return !is_clause || args_at_cursor(cli) ||
	       (!session_load_devices(&cli->session) && device_by_name(&cli->session, word));
}

int listing_show(struct cli *cli, const struct schema *schema, arg_reader *read_name, show_fn *list)
{
	const struct resource resource = { *schema };
	struct clauses clauses = { .listing.resource = &resource, .list_scope = list };
	int err = 0;

	cli->schema = schema;
	if (args_skip_scope_keyword(cli) || (args_left(cli) && begins_with_scope(cli)))
		err = read_name(cli, &clauses.listing.scope);
	/* An unfinished first word may as well become a clause. */
	if (err && !args_at_cursor(cli))
		return err;
	return run(cli, &clauses, list_and_filter);
}
