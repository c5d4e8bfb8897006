// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>

#include "base/error.h"
#include "rdma/export/mhd.h"

#define SONAME "libmicrohttpd.so.12"
#define FIND(library, name) (mhd.name = dlsym(library, "MHD_" #name))

struct mhd mhd;

int mhd_load(void)
{
	void *library = dlopen(SONAME, RTLD_NOW);

	if (library && FIND(library, start_daemon) && FIND(library, stop_daemon) &&
	    FIND(library, run_wait) && FIND(library, get_connection_info) &&
	    FIND(library, lookup_connection_value) && FIND(library, create_response_from_buffer) &&
	    FIND(library, add_response_header) && FIND(library, queue_response) &&
	    FIND(library, destroy_response))
		return 0;
	return error_set(ELIBACC, "'listen' needs libmicrohttpd 0.9.73 or newer: %s", dlerror());
}
