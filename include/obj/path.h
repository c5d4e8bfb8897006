/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a connected QP sends to, and how long it waits. */
#ifndef OBJ_PATH_H
#define OBJ_PATH_H

#include <netinet/in.h>

#include "record/record.h"

#define TIMER_CODES 32

/* Zeroed, nothing is known. */
struct path {
	struct in6_addr dgid;
	u16 dlid, mtu;
	u8 sgid_index, tos;
	u8 timeout, retry_count, rnr_retry, rnr_timer; /* in InfiniBand's codes */
	bool is_global;				       /* it has a dgid and an sgid_index */
	bool has_tos, has_rnr_timer, has_retries;
};

enum path_figure {
	PATH_DGID,
	PATH_DLID,
	PATH_SGID_INDEX,
	PATH_TOS,
	PATH_MTU,
	PATH_TIMEOUT,
	PATH_RETRY_COUNT,
	PATH_RNR_TIMER,
	PATH_RNR_RETRY,
};

static inline bool path_is_known(const struct path *path)
{
	return path->is_global || path->dlid;
}

/* Of an enum ib_mtu; 0 if it is none. */
u16 mtu_bytes(u32 code);
/* 0 stands for no time-out. */
double ack_timeout_ms(u8 code);
double rnr_timer_ms(u8 code);

/* The field's member is a struct path, and its attr an enum path_figure. */
field_getter path_get;

/* clang-format off */
#define PATH_FIELD(name, kind, figure, flags, type, member, ...) \
	{ name, kind, figure, flags, MEMBER(type, member), .get = path_get, __VA_ARGS__ }
#define PATH_FIELDS(flags, type, member) \
	PATH_FIELD("sgid_index", KIND_UINT, PATH_SGID_INDEX, flags, type, member, \
		   .help = "index of the source GID"), \
	PATH_FIELD("dgid", KIND_TEXT, PATH_DGID, flags, type, member, .help = "the peer's GID"), \
	PATH_FIELD("dlid", KIND_UINT, PATH_DLID, flags, type, member, .help = "the peer's LID"), \
	PATH_FIELD("tos", KIND_UINT, PATH_TOS, flags, type, member, .help = "traffic class"), \
	PATH_FIELD("path_mtu_bytes", KIND_UINT, PATH_MTU, flags, type, member, .before = "mtu ", \
		   .heading = "MTU", .help = "path MTU"), \
	PATH_FIELD("timeout_ms", KIND_REAL, PATH_TIMEOUT, (flags) | FIELD_PRECISE, type, member, \
		   .help = "time to wait for an acknowledgement; 0 is for ever"), \
	PATH_FIELD("retry_count", KIND_UINT, PATH_RETRY_COUNT, flags, type, member, \
		   .help = "retries after a time-out"), \
	PATH_FIELD("rnr_timer_ms", KIND_REAL, PATH_RNR_TIMER, (flags) | FIELD_PRECISE, type, member, \
		   .help = "time that the peer must wait when no receive is posted"), \
	PATH_FIELD("rnr_retry", KIND_UINT, PATH_RNR_RETRY, flags, type, member, \
		   .help = "retries when the peer has no receive posted; 7 is for ever")
/* clang-format on */

#endif
