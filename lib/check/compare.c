// SPDX-License-Identifier: GPL-2.0-only
/* Is a port like the others of its model, and like the same port of a good node? */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "lib/check/checks.h"

#define BITS_PER_GIGABIT 1e9

struct measure {
	u64 number; /* where more is better; else VALUE_UNKNOWN */
	char text[96];
};

/* Something in which ports may differ. What a check of its own finds is not one. */
struct trait {
	const char *key, *name;
	/* Returns false if it is unknown. */
	bool (*read)(const struct port_facts *port, struct measure *measure);
	const char *advice;
	void (*fix)(const struct port_facts *port, u64 wanted, struct diagnosis *out);
	bool is_always_alike; /* no design would have it differ among boards of one model */
};

static bool read_rate(const struct port_facts *port, struct measure *measure)
{
	measure->number = port->now->rate * 8;
	snprintf(measure->text, sizeof(measure->text), "%g Gb/s",
		 (double)measure->number / BITS_PER_GIGABIT);
	return port->now->rate != VALUE_UNKNOWN;
}

static bool read_mtu(const struct port_facts *port, struct measure *measure)
{
	measure->number = port->netdev->mtu;
	snprintf(measure->text, sizeof(measure->text), "%llu", measure->number);
	return measure->number != VALUE_UNKNOWN && roce_mtu(measure->number);
}

static bool read_firmware(const struct port_facts *port, struct measure *measure)
{
	snprintf(measure->text, sizeof(measure->text), "%s",
		 span_string(port->device->device->attrs, RDMA_NLDEV_ATTR_FW_VERSION));
	return *measure->text && port == port->device->ports;
}

static bool read_slot(const struct port_facts *port, struct measure *measure)
{
	const struct pci_node *card = port->device->seat.card;
	struct pci_link link;

	if (!card || port != port->device->ports)
		return false;
	link = best_link(card);
	measure->number = pci_link_rate(link);
	snprintf(measure->text, sizeof(measure->text), "%g GT/s x%llu", (double)link.speed / 1000,
		 link.width);
	return measure->number != VALUE_UNKNOWN;
}

static bool read_read_request(const struct port_facts *port, struct measure *measure)
{
	const struct pci_node *card = port->device->seat.card;

	measure->number = card && port == port->device->ports ? card->read_request : VALUE_UNKNOWN;
	snprintf(measure->text, sizeof(measure->text), "%llu", measure->number);
	return measure->number != VALUE_UNKNOWN && measure->number >= LEAST_READ_REQUEST;
}

static bool read_pfc(const struct port_facts *port, struct measure *measure)
{
	snprintf(measure->text, sizeof(measure->text), "0x%02llx by %s", port->dcb.pfc,
		 port->dcb.trusts_dscp ? "DSCP" : "VLAN priority");
	return port->dcb.pfc != VALUE_UNKNOWN;
}

static bool read_pkeys(const struct port_facts *port, struct measure *measure)
{
	snprintf(measure->text, sizeof(measure->text), "%s", port->pkeys.text);
	return port->pkeys.is_known && port->pkeys.has_full;
}

static void set_mtu(const struct port_facts *port, u64 wanted, struct diagnosis *out)
{
	fix_mtu(out, port->netdev, wanted);
}

static void set_read_request(const struct port_facts *port, u64 wanted, struct diagnosis *out)
{
	fix_read_request(out, port->device->seat.card, wanted);
}

static const struct trait traits[] = {
	{ "rate", "rate", read_rate,
	  "check its cable, its transceiver and the switch port's speed" },
	{ "mtu", "netdev's MTU", read_mtu, .fix = set_mtu },
	{ "firmware", "firmware", read_firmware, "give all boards of a model the same firmware",
	  .is_always_alike = true },
	{ "pcie", "best PCIe link", read_slot,
	  "compare its slot, and the BIOS's settings for that" },
	{ "read_request", "PCIe read-request size", read_read_request, .fix = set_read_request },
	{ "pfc", "PFC mask", read_pfc, "compare the two with 'dcb pfc show' and 'dcb app show'" },
	{ "pkeys", "list of P_Keys", read_pkeys,
	  "compare them with the subnet manager's partitions" },
};

static bool measure_port(const struct trait *trait, const struct port_facts *port,
			 struct measure *measure)
{
	*measure = (struct measure){ VALUE_UNKNOWN };
	return port && port_is_active(port) && !port->now->is_representor &&
	       !port->device->is_virtual && trait->read(port, measure);
}

static bool is_better(const struct measure *ours, const struct measure *theirs)
{
	return ours->number != VALUE_UNKNOWN && ours->number > theirs->number;
}

static void explain(const struct trait *trait, const struct port_facts *port,
		    const struct measure *ours, const struct measure *wanted,
		    enum severity severity, struct diagnosis *out)
{
	set_apart(out, trait->key);
	label(out, "trait", trait->key);
	label(out, "value", ours->text);
	label(out, "usual", wanted->text);
	if (trait->fix && severity != SEVERITY_NOTE)
		trait->fix(port, wanted->number, out);
	else
		advise(out, "%s", trait->advice ?: "see whether that is meant");
}

/* The ports of one model, or those among them that have one value. */
struct crowd {
	size_t count;
	struct measure measure;	   /* the value */
	const struct crowd *usual; /* of a model: its largest such crowd */
};

static u64 key_of_model(const struct port_facts *port)
{
	return hash_bytes(port->device->is_infiniband, port->device->model,
			  strlen(port->device->model));
}

static u64 key_of_value(const struct port_facts *port, const struct measure *measure)
{
	return hash_bytes(key_of_model(port), measure->text, strlen(measure->text) + 1);
}

static bool count_port(struct map *crowds, const struct port_facts *port,
		       const struct measure *measure)
{
	struct crowd *model = map_get_or_add(crowds, key_of_model(port), sizeof(*model));
	struct crowd *value = map_get_or_add(crowds, key_of_value(port, measure), sizeof(*value));

	if (!model || !value)
		return false;
	model->count++;
	value->count++;
	value->measure = *measure;
	if (!model->usual || value->count > model->usual->count ||
	    (value->count == model->usual->count && is_better(measure, &model->usual->measure)))
		model->usual = value;
	return true;
}

/* A good node vouches for what it shares, and a change is the other check's. */
static bool is_left_to_baseline(const struct trait *trait, const struct port_facts *port,
				const struct measure *ours, const struct facts *facts)
{
	struct measure theirs;

	return measure_port(trait, port->baseline, &theirs) &&
	       (facts->baseline || strcmp(ours->text, theirs.text) != 0);
}

/* Storage and compute often have the same boards, so only one that stands alone is suspect. */
static bool judge_rail(const struct trait *trait, const struct map *crowds,
		       const struct port_facts *port, const struct measure *ours,
		       struct diagnosis *out)
{
	const struct crowd *model = map_get(crowds, key_of_model(port));
	const struct crowd *alike = map_get(crowds, key_of_value(port, ours)),
			   *usual = model->usual;
	const bool is_suspect = alike->count == 1 && usual->count > 1 &&
				!is_better(ours, &usual->measure);
	const enum severity severity = is_suspect || trait->is_always_alike ? SEVERITY_WARNING :
									      SEVERITY_NOTE;

	if (alike == usual || is_left_to_baseline(trait, port, ours, out->facts))
		return model->count > 1;
	about_port(out, port);
	found(out, severity, "its %s is %s, but %s on %zu of the %zu ports of its model",
	      trait->name, ours->text, usual->measure.text, usual->count, model->count);
	explain(trait, port, ours, &usual->measure, severity, out);
	return true;
}

static bool compare_rails(const struct trait *trait, const struct facts *facts,
			  struct diagnosis *out)
{
	struct map crowds = {};
	struct measure measure;
	bool has_judged = false;

	array_for_each(port, facts->ports, facts->port_count)
		if (*port->device->model && measure_port(trait, port, &measure))
			out->is_incomplete |= !count_port(&crowds, port, &measure);
	array_for_each(port, facts->ports, facts->port_count)
		if (!out->is_incomplete && port->device->is_judged && *port->device->model &&
		    measure_port(trait, port, &measure))
			has_judged |= judge_rail(trait, &crowds, port, &measure, out);
	map_clear(&crowds, free);
	return has_judged;
}

bool check_rails(const struct facts *facts, struct diagnosis *out)
{
	bool has_judged = false;

	for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
		has_judged |= compare_rails(&traits[i], facts, out);
	return has_judged;
}

static void compare_port(const struct port_facts *port, const struct port_facts *other,
			 const char *place, struct diagnosis *out)
{
	struct measure ours, theirs;
	enum severity severity;

	about_port(out, port);
	for (const struct trait *trait = traits; trait < traits + ARRAY_SIZE(traits); trait++) {
		if (!measure_port(trait, port, &ours) || !measure_port(trait, other, &theirs) ||
		    !strcmp(ours.text, theirs.text))
			continue;
		severity = is_better(&ours, &theirs) ? SEVERITY_NOTE : SEVERITY_WARNING;
		found(out, severity, "its %s is %s, but %s in %s", trait->name, ours.text,
		      theirs.text, place);
		explain(trait, port, &ours, &theirs, severity, out);
	}
}

static bool may_be_in_pod(const struct facts *facts, const struct device_facts *device)
{
	const struct pci_node *function = device->seat.function;

	return facts->hidden_devices && (!function || !facts->pci.addresses ||
					 strstr(facts->pci.addresses, function->address));
}

/* VFs come and go. */
static void find_missing(const struct facts *facts, const struct facts *other, const char *place,
			 struct diagnosis *out)
{
	array_for_each(device, other->devices, other->device_count) {
		if (device->is_virtual || facts_device(facts, device->device->name))
			continue;
		about_device(out, device->device->name);
		if (may_be_in_pod(facts, device)) {
			found(out, SEVERITY_NOTE,
			      "it is not in this namespace, but is in %s; a pod may have it",
			      place);
			advise(out, "look for it with 'rdma dev' in the pods' namespaces");
			continue;
		}
		found(out, device_is_active(device) ? SEVERITY_ERROR : SEVERITY_WARNING,
		      "it is missing, but is there in %s", place);
		advise(out, "see whether lspci still has it, and what the kernel's log says");
	}
	if (facts->pci.gpu_count >= other->pci.gpu_count || !facts->pci.has_gpus ||
	    !facts_know(facts, TOPIC_PCI))
		return;
	about(out, "host");
	found(out, SEVERITY_ERROR, "it has %zu GPUs, but %zu in %s", facts->pci.gpu_count,
	      other->pci.gpu_count, place);
	figure(out, "gpus", facts->pci.gpu_count);
	advise(out, "see which is missing from lspci, and what the kernel's log says");
}

bool check_baseline(const struct facts *facts, struct diagnosis *out)
{
	const struct facts *other = facts->baseline ?: facts->since;
	const char *place = facts->baseline ? "the baseline" : "the earlier snapshot";

	if (!other)
		return false;
	if (!facts->process_count && !facts->device)
		find_missing(facts, other, place, out);
	array_for_each(port, facts->ports, facts->port_count)
		if (port->device->is_judged)
			compare_port(port, port->baseline, place, out);
	return true;
}
