// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "sys/attrs.h"

const struct nlattr *span_find(struct span span, u16 type)
{
	const struct nlattr *attr;

	while ((attr = span_next(&span)) && attr_type(attr) != type)
		;
	return attr;
}

int attrs_parse(struct attrs *attrs, struct span span)
{
	const struct nlattr *attr;

	*attrs = (struct attrs){};
	while ((attr = span_next(&span)))
		if (attr_type(attr) < NLDEV_ATTR_COUNT)
			attrs->by_type[attr_type(attr)] = attr;
	return span.length ? error_set(EBADMSG, "the kernel sent a malformed attribute") : 0;
}
