// SPDX-License-Identifier: GPL-2.0-only
/* The libraries that the command opens on demand are built in. */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

#include "base/types.h"
#include "static/wrap.h"

#define SYMBOL(name) #name, name

static const struct {
	const char *name;
	void *address;
} symbols[] = {
	{ SYMBOL(ibv_close_device) },
	{ SYMBOL(ibv_free_device_list) },
	{ SYMBOL(ibv_get_device_list) },
	{ SYMBOL(ibv_open_device) },
	{ SYMBOL(ibv_query_device) },
	{ SYMBOL(MHD_add_response_header) },
	{ SYMBOL(MHD_create_response_from_buffer) },
	{ SYMBOL(MHD_destroy_response) },
	{ SYMBOL(MHD_get_connection_info) },
	{ SYMBOL(MHD_get_fdset2) },
	{ SYMBOL(MHD_get_timeout) },
	{ SYMBOL(MHD_lookup_connection_value) },
	{ SYMBOL(MHD_queue_response) },
	{ SYMBOL(MHD_run_from_select) },
	{ SYMBOL(MHD_start_daemon) },
	{ SYMBOL(MHD_stop_daemon) },
};

static char failure[128];

/* One table serves every library. */
WRAP(void *, dlopen, const char *file, int mode)
{
	return (void *)symbols;
}

WRAP(void *, dlsym, void *library, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		if (!strcmp(symbols[i].name, name))
			return symbols[i].address;
	snprintf(failure, sizeof(failure), "the static build leaves out %s", name);
	return NULL;
}

WRAP(char *, dlerror, void)
{
	return failure;
}

/*
 * GnuTLS cannot be linked statically, and the exporter never asks for TLS. These
 * are the two calls that libmicrohttpd makes all the same, as it starts and ends.
 */
int gnutls_global_init(void);
void gnutls_global_deinit(void);

int gnutls_global_init(void)
{
	return 0;
}

void gnutls_global_deinit(void)
{
}
