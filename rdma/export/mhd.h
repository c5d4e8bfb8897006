/* SPDX-License-Identifier: GPL-2.0-only */
/* libmicrohttpd, loaded on demand: linked, it and GnuTLS would slow every command's start. */
#ifndef RDMA_EXPORT_MHD_H
#define RDMA_EXPORT_MHD_H

#include <microhttpd.h>

struct mhd {
	typeof(MHD_start_daemon) *start_daemon;
	typeof(MHD_stop_daemon) *stop_daemon;
	typeof(MHD_get_connection_info) *get_connection_info;
	typeof(MHD_lookup_connection_value) *lookup_connection_value;
	typeof(MHD_create_response_from_buffer) *create_response_from_buffer;
	typeof(MHD_add_response_header) *add_response_header;
	typeof(MHD_queue_response) *queue_response;
	typeof(MHD_destroy_response) *destroy_response;
	typeof(MHD_get_fdset2) *get_fdset2;
	typeof(MHD_get_timeout) *get_timeout;
	typeof(MHD_run_from_select) *run_from_select;
	/* Our own, since RHEL 9's library is too old for MHD_run_wait(). -1 is no limit. */
	enum MHD_Result (*run_wait)(struct MHD_Daemon *daemon, int limit_ms);
};

/* Usable once mhd_load() has succeeded. */
extern struct mhd mhd;

int mhd_load(void);

#endif
