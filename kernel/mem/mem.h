/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory access: a key says who may, a region says where, a buffer is what a request names. */
#ifndef RDMA_SIM_MEM_H
#define RDMA_SIM_MEM_H

#include "base/opcode.h"
#include "rdma_sim_abi.h"
#include "base/sim.h"

#define SIM_KEY_TAG_BITS 8
#define SIM_REMOTE_ACCESS (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC)

/* How long a transfer waits for one page, and a prefetch for all of its pages. */
#define SIM_PAGE_PATIENCE_MS 10000

/* The range and the rights that a key opens. */
struct sim_grant {
	u64 iova;
	u64 length;
	u32 key;
	u32 access;
};

enum sim_key_kind {
	SIM_KEY_REGION,	  /* work requests cannot change it */
	SIM_KEY_FAST_REG, /* they register and invalidate it */
	SIM_KEY_WINDOW_1, /* they bind it, again and again */
	SIM_KEY_WINDOW_2, /* they bind and invalidate it */
};

/*
 * The top 24 bits of a key are its index in the device's table, whose lock
 * covers all from @pd on. Whoever uses a key takes no QP lock and revokes no
 * key until it has let go, so revoking can wait for the users under any lock.
 */
struct sim_key {
	struct sim_ticket ticket;
	struct sim_entry entry;
	enum sim_key_kind kind;
	const struct ib_pd *pd;
	struct sim_mr *mr; /* of a window, only while it is valid */
	struct sim_grant grant;
	bool valid;
	u32 windows; /* bound to this region */
	u32 qpn;     /* that bound this window */
	u64 shift;   /* from an address in this window to the one in its region */
};

/* A key in use, and where it led at that moment: a window may be bound anew meanwhile. */
struct sim_hold {
	struct sim_key *key;
	struct sim_mr *mr;
	u64 iova; /* in @mr */
};

/* A request to bind a window. A length of 0 unbinds one of type 1. */
struct sim_bind {
	u64 addr;
	u64 length;
	u32 region;
	u32 window;
	u32 access;
	u8 tag; /* the low bits of the window's new key */
};

/* Contiguous bytes that stay in place from map to unmap. */
struct sim_span {
	void *addr;
	size_t length;
};

/*
 * One kind of memory. All of these may sleep, but not until a process acts. A copy
 * has two spans mapped at once, possibly of one region, so a span must be kept by
 * reference, not by lock.
 */
struct sim_backing {
	enum rdma_sim_mr_kind kind;
	/*
	 * Maps at least one byte from @iova on. The key's grant covers the span->length
	 * bytes that are wanted. Returns -EAGAIN if the page has yet to be fetched.
	 */
	int (*map)(struct sim_mr *mr, u64 iova, bool write, struct sim_span *span);
	void (*unmap)(struct sim_mr *mr, const struct sim_span *span, bool written); /* optional */
	void (*release)(struct sim_mr *mr); /* optional; the key has no users any more */
};

struct sim_mr {
	struct ib_mr ibmr;
	struct sim_key key;
	const struct sim_backing *backing;
	u64 start; /* where ibmr.iova lies in the process, or in the dma-buf */
	/* At most one of these four is set. */
	struct ib_umem *umem;
	struct sim_odp *odp;
	struct sim_dmabuf *dmabuf;
	struct rdma_sim_peer_region *peer;
	bool revoked; /* by the peer; bytes are touched under RCU, after a look at this */
	/* Kernel addresses of blocks of ibmr.page_size bytes. */
	void **pages;
	size_t offset; /* of ibmr.iova in the first */
	size_t num_pages;
	size_t max_pages;
};

/* Bytes named by a list of keys, or else held by the driver at @data. */
struct sim_buf {
	const struct ib_pd *pd;
	const struct ib_sge *sge;
	u32 num_sge;
	u32 access; /* what each key must allow */
	u32 qpn;    /* of the responder, for remote access */
	void *data;
	u64 length;
};

struct sim_atomic {
	enum sim_action action;
	u64 operand; /* to add, to compare with or to store */
	u64 swap;
	u64 old; /* the result */
};

/* How far a copy has got, so that it can go on once a page has come. */
struct sim_progress {
	u32 done;
	bool absent; /* the last fault was a page that may yet come */
	/* The farthest that it has waited at, counting a step for each side, and since when. */
	u64 stalled_at;
	ktime_t stalled_since;
};

enum sim_copy_fault {
	SIM_COPY_OK,
	SIM_COPY_BAD_SOURCE,
	SIM_COPY_BAD_DEST,
};

static inline struct sim_mr *to_sim_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct sim_mr, ibmr);
}

static inline struct xarray *sim_keys_of(const struct ib_pd *pd)
{
	return &to_sim_device(pd->device)->keys.xa;
}

extern const struct ib_device_ops sim_mr_ops;
extern const struct ib_device_ops sim_odp_ops;
extern const struct ib_device_ops sim_window_ops;

struct sim_key *sim_key_find(const struct ib_pd *pd, u32 value);
void sim_key_shut(struct sim_key *key);
bool sim_key_allows(const struct sim_key *key, const struct sim_grant *wanted);

int sim_key_add(struct sim_key *key, bool user);
void sim_key_remove(struct sim_key *key);
void sim_key_open(struct sim_key *key, const struct ib_pd *pd, const struct sim_grant *grant);
int sim_key_close(struct sim_key *key);
bool sim_key_get(const struct sim_buf *buf, const struct ib_sge *range, struct sim_hold *hold);
void sim_key_put(struct sim_hold *hold);
bool sim_key_validate(const struct ib_pd *pd, const struct sim_grant *grant);
void sim_key_drain(const struct ib_pd *pd, u32 value);
bool sim_key_invalidate(const struct ib_pd *pd, u32 value);

bool sim_window_bind(const struct ib_qp *qp, const struct sim_bind *bind);

int sim_mr_map_page_list(struct sim_mr *mr, u64 iova, bool write, struct sim_span *span);
int sim_mr_alloc_page_list(struct sim_mr *mr, size_t max_pages);
int sim_mr_load_table(struct sim_mr *mr, const struct sg_table *sgt, u32 page_size);

int sim_dmabuf_attach(struct sim_mr *mr, struct ib_device *ibdev, int fd);
int sim_peer_attach(struct sim_mr *mr, struct ib_device *device, bool write);
const char *sim_peer_name(const struct sim_mr *mr);

struct sim_buf sim_buf_of_keys(const struct ib_pd *pd, const struct ib_sge *sge, u32 num_sge,
			       u32 access);
bool sim_buf_allowed(const struct sim_buf *buf);
enum sim_copy_fault sim_buf_copy(const struct sim_buf *dest, u32 offset,
				 const struct sim_buf *source, u32 length,
				 struct sim_progress *progress);
bool sim_buf_atomic(const struct sim_buf *buf, struct sim_atomic *atomic,
		    struct sim_progress *progress);

static inline struct sim_buf sim_buf_of_data(void *data, u32 length)
{
	return (struct sim_buf){ .data = data, .length = length };
}

#endif
