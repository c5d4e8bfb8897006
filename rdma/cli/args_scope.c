// SPDX-License-Identifier: GPL-2.0-only
/* Reading the names of devices, ports, netdevs and processes. */
#include <stdio.h>

#include "base/error.h"
#include "obj/owner.h"
#include "rdma/cli/args.h"
#include "sys/netdev.h"

enum form {
	FORM_DEVICE = BIT(0),
	FORM_PORT = BIT(1),
};

static void offer_names(struct cli *cli, unsigned int forms)
{
	char link[DEVICE_NAME_SIZE + sizeof("/4294967295")];

	if (!args_at_cursor(cli) || session_load_devices(&cli->session))
		return;
	for (size_t i = 0; i < cli->session.device_count; i++) {
		const struct device *device = &cli->session.devices[i];

		if (forms & FORM_DEVICE)
			args_offer(cli, device->name);
		for (u32 port = 1; forms & FORM_PORT && port <= device->port_count; port++) {
			snprintf(link, sizeof(link), "%s/%u", device->name, port);
			args_offer(cli, link);
		}
	}
}

static int find_device(struct cli *cli, const char *word, size_t length, struct scope *scope)
{
	const int err = session_load_devices(&cli->session);
	char name[DEVICE_NAME_SIZE];

	if (err)
		return err;
	snprintf(name, sizeof(name), "%.*s", (int)length, word);
	scope->device = length < sizeof(name) ? device_by_name(&cli->session, name) : NULL;
	scope->port = PORT_ANY;
	return scope->device ? 0 : error_verbatim(ENODEV, "Wrong device name - %s", word);
}

static int read_port(const char *word, const char *text, unsigned int forms, struct scope *scope)
{
	const struct device *device = scope->device;
	u64 port;

	if (forms & FORM_DEVICE && (!*text || !strcmp(text, "-"))) {
		scope->port = *text ? PORT_NONE : PORT_ANY;
		return 0;
	}
	if (parse_number("port", text, 1, device->port_count, &port))
		return error_verbatim(
			ENODEV,
			"Wrong device name - %s: expected %s/PORT, with a port from 1 to %u", word,
			device->name, device->port_count);
	scope->port = port;
	return 0;
}

static int find_scope(struct cli *cli, const char *word, unsigned int forms, struct scope *scope)
{
	const char *end = strchrnul(word, '/');

	if (!(forms & FORM_PORT))
		return find_device(cli, word, strlen(word), scope);
	return find_device(cli, word, end - word, scope) ?:
		       read_port(word, *end ? end + 1 : end, forms, scope);
}

static int read_scope(struct cli *cli, unsigned int forms, struct scope *scope)
{
	const char *word;

	offer_names(cli, forms);
	return arg_word(cli, &word) ?: find_scope(cli, word, forms, scope);
}

/* The answer is for the whole device, so it must not pass for that of one port among several. */
int args_find_device(struct cli *cli, const struct device_word *word, struct scope *scope)
{
	const int err = find_scope(cli, word->text, FORM_DEVICE | (word->is_link ? FORM_PORT : 0),
				   scope);

	if (err)
		return err;
	if (scope->port == PORT_NONE || (scope->port != PORT_ANY && scope->device->port_count > 1))
		return error_set(EINVAL, "this command cannot tell ports apart; use 'dev %s'",
				 scope->device->name);
	scope->port = PORT_ANY;
	return 0;
}

int arg_device_word(struct cli *cli, void *target)
{
	struct device_word *word = target;

	word->is_link = !strcmp(cli->keyword, "link");
	offer_names(cli, FORM_DEVICE);
	return arg_word(cli, &word->text);
}

int arg_device(struct cli *cli, void *target)
{
	struct device_word word;

	return arg_device_word(cli, &word) ?: args_find_device(cli, &word, target);
}

bool args_skip_scope_keyword(struct cli *cli)
{
	const char *word = *cli->words;

	if (!word || !cli->words[1] || (strcmp(word, "dev") != 0 && strcmp(word, "link") != 0))
		return false;
	if (!session_load_devices(&cli->session) && device_by_name(&cli->session, word))
		return false;
	return args_accept(cli, word);
}

int arg_link(struct cli *cli, void *target)
{
	return read_scope(cli, FORM_DEVICE | FORM_PORT, target);
}

int arg_port(struct cli *cli, void *target)
{
	return read_scope(cli, FORM_PORT, target);
}

int arg_netdev(struct cli *cli, void *target)
{
	struct netdevs netdevs = {};

	if (args_at_cursor(cli))
		netdevs_read(cli->session.host, &netdevs);
	for (size_t i = 0; i < netdevs.count; i++)
		args_offer(cli, netdevs.list[i].name);
	netdevs_free(&netdevs);
	return arg_word(cli, target);
}

int arg_process(struct cli *cli, void *target)
{
	u64 id;

	return arg_u32(cli, &id) ?: process_find(&cli->session, id, target);
}
