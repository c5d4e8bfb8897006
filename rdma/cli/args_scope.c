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

static int read_scope(struct cli *cli, unsigned int forms, struct scope *scope)
{
	const char *word, *end;
	int err;

	offer_names(cli, forms);
	err = arg_word(cli, &word);
	if (err)
		return err;
	if (!(forms & FORM_PORT))
		return find_device(cli, word, strlen(word), scope);
	end = strchrnul(word, '/');
	err = find_device(cli, word, end - word, scope);
	return err ?: read_port(word, *end ? end + 1 : end, forms, scope);
}

int arg_device(struct cli *cli, void *target)
{
	return read_scope(cli, FORM_DEVICE, target);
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
