// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>

#include "obj/path.h"

#define TIMEOUT_UNIT_MS 0.004096
#define MTU_4096 5

u16 mtu_bytes(u32 code)
{
	return code && code <= MTU_4096 ? 128 << code : 0;
}

double ack_timeout_ms(u8 code)
{
	return code ? TIMEOUT_UNIT_MS * (double)BIT(code % TIMER_CODES) : 0;
}

/* In units of 10 us the codes run 1, 2, 3, 4, 6, 8, 12 and so on, and 0 comes after 31. */
double rnr_timer_ms(u8 code)
{
	const unsigned int place = code % TIMER_CODES ?: TIMER_CODES;

	return (place == 1 ? 1 : (2U + place % 2) << (place / 2 - 1)) / 100.0;
}

static bool give(struct value *value, u64 number, bool is_known)
{
	value->num = number;
	return is_known;
}

bool path_get(const struct field *field, const void *data, struct value *value)
{
	const struct path *path = data + field->member.offset;
	static char text[INET6_ADDRSTRLEN];

	switch ((enum path_figure)field->attr) {
	case PATH_DGID:
		value->text = path->is_global ?
				      inet_ntop(AF_INET6, &path->dgid, text, sizeof(text)) :
				      NULL;
		return value->text;
	case PATH_DLID:
		return give(value, path->dlid, path->dlid);
	case PATH_SGID_INDEX:
		return give(value, path->sgid_index, path->is_global);
	case PATH_TOS:
		return give(value, path->tos, path->has_tos);
	case PATH_MTU:
		return give(value, path->mtu, path->mtu);
	case PATH_TIMEOUT:
		value->real = ack_timeout_ms(path->timeout);
		return path->has_retries;
	case PATH_RETRY_COUNT:
		return give(value, path->retry_count, path->has_retries);
	case PATH_RNR_TIMER:
		value->real = rnr_timer_ms(path->rnr_timer);
		return path->has_rnr_timer;
	case PATH_RNR_RETRY:
		return give(value, path->rnr_retry, path->has_retries);
	}
	return false;
}
