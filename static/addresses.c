// SPDX-License-Identifier: GPL-2.0-only
/* getaddrinfo() for numeric addresses, which are all that the command looks up. */
#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "static/wrap.h"

struct answer {
	struct addrinfo info;
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	};
};

/* As in glibc, only a link-local address may give its zone by name. */
static bool parse_zone(const char *zone, struct sockaddr_in6 *address)
{
	const struct in6_addr *host = &address->sin6_addr;
	u64 number;

	if (IN6_IS_ADDR_LINKLOCAL(host) || IN6_IS_ADDR_MC_LINKLOCAL(host) ||
	    IN6_IS_ADDR_MC_NODELOCAL(host))
		address->sin6_scope_id = if_nametoindex(zone);
	if (address->sin6_scope_id)
		return true;
	if (parse_number("zone", zone, 0, UINT32_MAX, &number))
		return false;
	address->sin6_scope_id = number;
	return true;
}

static bool parse_ipv6(const char *text, struct sockaddr_in6 *address)
{
	const size_t length = strcspn(text, "%");
	char host[INET6_ADDRSTRLEN] = "";

	if (length >= sizeof(host))
		return false;
	memcpy(host, text, length);
	address->sin6_family = AF_INET6;
	return inet_pton(AF_INET6, host, &address->sin6_addr) == 1 &&
	       (!text[length] || parse_zone(text + length + 1, address));
}

WRAP(int, getaddrinfo, const char *host, const char *service, const struct addrinfo *hints,
     struct addrinfo **found)
{
	struct answer parsed = {}, *answer;

	if (!host || service)
		return EAI_SERVICE;
	if (inet_pton(AF_INET, host, &parsed.v4.sin_addr) == 1)
		parsed.v4.sin_family = AF_INET;
	else if (!parse_ipv6(host, &parsed.v6))
		return EAI_NONAME;
	answer = malloc(sizeof(*answer));
	if (!answer)
		return EAI_MEMORY;
	*answer = parsed;
	answer->info = (struct addrinfo){
		.ai_family = parsed.any.sa_family,
		.ai_addrlen = parsed.any.sa_family == AF_INET ? sizeof(parsed.v4) :
								sizeof(parsed.v6),
		.ai_addr = &answer->any,
	};
	*found = &answer->info;
	return 0;
}

WRAP(void, freeaddrinfo, struct addrinfo *found)
{
	free(found);
}
