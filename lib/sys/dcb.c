// SPDX-License-Identifier: GPL-2.0-only
#include <linux/dcbnl.h>

#include "sys/dcb.h"
#include "sys/file.h"

static void take_apps(struct span table, struct dcb *dcb)
{
	const struct nlattr *entry;
	struct dcb_app app;

	while ((entry = span_next(&table))) {
		if (attr_payload(entry).length < sizeof(app))
			continue;
		memcpy(&app, attr_payload(entry).data, sizeof(app));
		if (app.selector != IEEE_8021QAZ_APP_SEL_DSCP || app.protocol >= DSCPS)
			continue;
		dcb->trusts_dscp = true;
		dcb->priority[app.protocol] = app.priority % PRIORITIES;
	}
}

static void take_reply(struct span reply, struct dcb *dcb)
{
	struct span ieee, pfc;

	span_take(&reply, sizeof(struct dcbmsg));
	ieee = attr_payload(span_find(reply, DCB_ATTR_IEEE));
	pfc = attr_payload(span_find(ieee, DCB_ATTR_IEEE_PFC));
	if (pfc.length > offsetof(struct ieee_pfc, pfc_en))
		dcb->pfc = (u8)pfc.data[offsetof(struct ieee_pfc, pfc_en)];
	take_apps(attr_payload(span_find(ieee, DCB_ATTR_IEEE_APP_TABLE)), dcb);
}

/* It takes both: the receiver's notification, and the sender's reaction. */
static u64 read_ecn(struct host *host, const char *netdev)
{
	static const char *const ends[] = { "np", "rp" };
	u64 lacking = 0;

	for (unsigned int i = 0; i < PRIORITIES * ARRAY_SIZE(ends); i++) {
		const u64 is_on = file_try_number(host, "/sys/class/net/%s/ecn/roce_%s/enable/%u",
						  netdev, ends[i / PRIORITIES], i % PRIORITIES);

		if (is_on == VALUE_UNKNOWN)
			return VALUE_UNKNOWN;
		lacking |= is_on ? 0 : BIT(i % PRIORITIES);
	}
	return lacking;
}

void dcb_read(struct host *host, const char *netdev, struct dcb *dcb)
{
	struct writer reply = WRITER_TO_MEMORY;

	*dcb = (struct dcb){ VALUE_UNKNOWN, read_ecn(host, netdev) };
	/* As NICs map those that have no entry. */
	for (unsigned int dscp = 0; dscp < DSCPS; dscp++)
		dcb->priority[dscp] = dscp / (DSCPS / PRIORITIES);
	if (!file_try(host, (struct question){ SOURCE_DCB, .name = netdev }, "the settings of PFC",
		      &reply))
		take_reply((struct span){ reply.data, reply.length }, dcb);
	writer_free(&reply);
}
