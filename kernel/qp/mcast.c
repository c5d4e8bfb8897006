// SPDX-License-Identifier: GPL-2.0-only
/* Multicast: the members of every group on the host, in one tree, ordered by group and QP. */
#include <linux/rbtree.h>

#include "qp/qp.h"

struct member_key {
	union ib_gid group;
	struct sim_qp *qp; /* ib_core does not destroy one that is attached */
};

struct member {
	struct rb_node node;
	struct member_key key;
	u32 attachments; /* ib_core tells them apart by a LID, which RoCE ignores */
};

static struct rb_root members = RB_ROOT;
static DEFINE_MUTEX(members_lock);

static struct member *to_member(const struct rb_node *node)
{
	return rb_entry_safe(node, struct member, node);
}

static int compare(const void *wanted, const struct rb_node *node)
{
	const struct member_key *a = wanted, *b = &to_member(node)->key;

	return memcmp(&a->group, &b->group, sizeof(a->group)) ?: (a->qp > b->qp) - (a->qp < b->qp);
}

static bool precedes(struct rb_node *a, const struct rb_node *b)
{
	return compare(&to_member(a)->key, b) < 0;
}

/* Matches every member of the group that comes after the key. */
static int compare_later(const void *wanted, const struct rb_node *node)
{
	const struct member_key *key = wanted;

	if (compare(key, node) >= 0)
		return 1;
	return sim_gid_equal(&key->group, &to_member(node)->key.group) ? 0 : -1;
}

/*
 * Returns the member after @previous, which may be NULL or gone, to be released
 * with sim_qp_put(). So no lock is held while a message is delivered.
 */
struct sim_qp *sim_mcast_get_next(const union ib_gid *group, struct sim_qp *previous)
{
	struct member_key key = { .group = *group, .qp = previous };
	struct member *member;
	struct sim_qp *qp = NULL;

	mutex_lock(&members_lock);
	member = to_member(rb_find_first(&key, &members, compare_later));
	if (member) {
		qp = member->key.qp;
		sim_entry_get(&qp->entry);
	}
	mutex_unlock(&members_lock);
	return qp;
}

static struct member *find_or_add(const struct member_key *key)
{
	struct member *member = to_member(rb_find(key, &members, compare));

	if (member)
		return member;
	member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	if (!member)
		return NULL;
	member->key = *key;
	rb_add(&member->node, &members, precedes);
	return member;
}

static int sim_attach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	struct member_key key = { .group = *group, .qp = to_sim_qp(ibqp) };
	struct sim_device *dev = to_sim_device(ibqp->device);
	struct member *member = NULL;

	mutex_lock(&members_lock);
	if (dev->mcast_attachments < sim_limit_for(SIM_MAX_MCAST_ATTACH, key.qp->user))
		member = find_or_add(&key);
	if (member) {
		member->attachments++;
		dev->mcast_attachments++;
	}
	mutex_unlock(&members_lock);
	return member ? 0 : -ENOMEM;
}

static int sim_detach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	struct member_key key = { .group = *group, .qp = to_sim_qp(ibqp) };
	struct member *member;
	int err;

	mutex_lock(&members_lock);
	member = to_member(rb_find(&key, &members, compare));
	err = member ? 0 : -EINVAL;
	if (member)
		to_sim_device(ibqp->device)->mcast_attachments--;
	if (member && !--member->attachments) {
		rb_erase(&member->node, &members);
		kfree(member);
	}
	mutex_unlock(&members_lock);
	return err;
}

const struct ib_device_ops sim_mcast_ops = {
	.attach_mcast = sim_attach_mcast,
	.detach_mcast = sim_detach_mcast,
};
