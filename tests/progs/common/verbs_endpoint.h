/* SPDX-License-Identifier: GPL-2.0-only */
/* One end of a connection, with all that it needs. Any failure ends the program. */
#ifndef TESTS_VERBS_ENDPOINT_H
#define TESTS_VERBS_ENDPOINT_H

#include <infiniband/verbs.h>
#include <stdint.h>

#include "support.h"

#define GRH_BYTES sizeof(struct ibv_grh)
#define ENDPOINT_BYTES (1U << 20)
#define ENDPOINT_SGES 4
#define ENDPOINT_INLINE 64
#define ENDPOINT_DEPTH 15
#define ENDPOINT_QKEY 0x1234
#define ENDPOINT_ACCESS                                                              \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct endpoint {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint8_t *memory;	  /* ENDPOINT_BYTES, zeroed */
	struct ibv_gid_entry gid; /* on RoCE, the first with an IPv4 address */
	uint16_t lid;		  /* on InfiniBand, where routes have no GRH */
	uint16_t pkey_index;	  /* for the next move to INIT */
	uint8_t traffic_class;	  /* of its routes */
	uint8_t rnr_retry;	  /* for endpoint_connect(); without limit unless changed */
	uint8_t timeout;	  /* the same; 17 ms unless changed */
};

void endpoint_open(struct endpoint *end, const char *device, enum ibv_qp_type type);
/* Gives @end another QP, in INIT, on its present CQ. @srq may be NULL. */
void endpoint_create_qp(struct endpoint *end, enum ibv_qp_type type, struct ibv_srq *srq);
struct ibv_ah_attr endpoint_route(const struct endpoint *from, const struct endpoint *to);
/* One transition, with the attributes that it requires. */
void endpoint_move(struct endpoint *end, const struct endpoint *peer, enum ibv_qp_state state);
void endpoint_connect(struct endpoint *end, const struct endpoint *peer);
void endpoint_connect_both(struct endpoint *a, struct endpoint *b);
/* Back to INIT, from any state. */
void endpoint_restart(struct endpoint *end);
enum ibv_qp_state endpoint_state(const struct endpoint *end);

struct ibv_sge endpoint_sge(const struct endpoint *end, size_t offset, uint32_t length);
/* A signaled request for @sge. Where it names remote memory, that is the start of @peer's. */
struct ibv_send_wr endpoint_request(enum ibv_wr_opcode opcode, struct ibv_sge *sge,
				    const struct endpoint *peer);
void endpoint_post(const struct endpoint *end, struct ibv_send_wr *wr);
/* For a program that has filled the send queue itself. Returns 0 or an errno. */
int endpoint_ring_doorbell(const struct endpoint *end);
void endpoint_post_recv(const struct endpoint *end, struct ibv_sge *sge, int num_sge);
/* Waits for the next completion, which must have @status. */
struct ibv_wc endpoint_complete(const struct endpoint *end, enum ibv_wc_status status);

#endif
