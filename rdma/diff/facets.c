// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/diff/facets.h"

static u64 hash_text(u64 seed, const char *text)
{
	return hash_bytes(seed, text, strlen(text) + 1);
}

/* Here and for variants, one whose hash is taken moves on to the next. */
static struct facet *find_facet(struct facets *facets, const char *subject, const char *field)
{
	u64 hash = hash_text(hash_text(0, subject), field);
	struct facet *facet, **slot;

	for (; (facet = map_get(&facets->by_name, hash)); hash++)
		if (!strcmp(facet->subject, subject) && !strcmp(facet->field, field))
			return facet;
	facet = map_get_or_add(&facets->by_name, hash, sizeof(*facet));
	slot = facet ? array_add(facets->list, facets->count) : NULL;
	if (!slot)
		return NULL;
	*slot = facet;
	facet->subject = strdup(subject);
	facet->field = strdup(field);
	return facet->subject && facet->field ? facet : NULL;
}

static const char *text_of(const struct item *item)
{
	return item->kind == KIND_TEXT ? item->value.text : "";
}

static bool is_same(const struct variant *a, const struct variant *b)
{
	return a->facet == b->facet && a->is_present == b->is_present &&
	       a->item.kind == b->item.kind && a->item.value.num == b->item.value.num &&
	       !strcmp(text_of(&a->item), text_of(&b->item));
}

static struct variant *find_variant(struct facets *facets, struct facet *facet,
				    const struct item *item)
{
	const struct variant wanted = { facet, item, item ? *item : (struct item){} };
	u64 hash = hash_text((uintptr_t)facet + wanted.item.value.num, text_of(&wanted.item));
	struct variant *variant, **slot;

	for (; (variant = map_get(&facets->variants, hash)); hash++)
		if (is_same(variant, &wanted))
			return variant;
	variant = map_get_or_add(&facets->variants, hash, sizeof(*variant));
	slot = variant ? array_add(facet->variants, facet->variant_count) : NULL;
	if (!slot)
		return NULL;
	*slot = variant;
	*variant = wanted;
	variant->item.value.text = strdup(text_of(&wanted.item));
	return variant->item.value.text ? variant : NULL;
}

int facets_add(struct facets *facets, u32 host, const char *subject, const char *field,
	       const struct item *item)
{
	struct facet *facet = find_facet(facets, subject, field);
	struct variant *variant = facet ? find_variant(facets, facet, item) : NULL;
	u32 *slot;

	if (!variant)
		return error_no_memory();
	/* A host may have several processes of one name. */
	if (variant->host_count && variant->hosts[variant->host_count - 1] == host)
		return 0;
	slot = array_add(variant->hosts, variant->host_count);
	if (!slot)
		return -ENOMEM;
	*slot = host;
	facet->host_count += !facet->host_count || facet->last_host != host;
	facet->last_host = host;
	return 0;
}

const struct variant *facet_usual(const struct facet *facet)
{
	const struct variant *usual = facet->variants[0];

	for (size_t i = 1; i < facet->variant_count; i++) {
		const struct variant *other = facet->variants[i];

		if (other->host_count > usual->host_count ||
		    (other->host_count == usual->host_count && other->hosts[0] < usual->hosts[0]))
			usual = other;
	}
	return usual;
}

static void free_variant(void *data)
{
	struct variant *variant = data;

	free((char *)variant->item.value.text);
	free(variant->hosts);
	free(variant);
}

static void free_facet(void *data)
{
	struct facet *facet = data;

	free(facet->subject);
	free(facet->field);
	free(facet->variants);
	free(facet);
}

void facets_free(struct facets *facets)
{
	map_clear(&facets->variants, free_variant);
	map_clear(&facets->by_name, free_facet);
	free(facets->list);
}
