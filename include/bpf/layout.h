/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the members lie that the programs read of the RDMA modules' structs, and
 * of tracepoints' records. libbpf's own relocation will not do for those structs:
 * it needs BTF that a vendor's modules lack, and it prefers the kernel's struct of
 * the same name, which such a module has replaced.
 */
#ifndef BPF_LAYOUT_H
#define BPF_LAYOUT_H

#include <linux/types.h>

/* Members that are of use only together. A part is known if all of its members are. */
enum layout_part {
	LAYOUT_CORE = 1 << 0,
	LAYOUT_CQ = 1 << 1,
	LAYOUT_CQ_RECORD = 1 << 2,
	LAYOUT_CHANNEL = 1 << 3,
	LAYOUT_UVERBS = 1 << 4,
	LAYOUT_QP = 1 << 5,
	LAYOUT_GID = 1 << 6,
	LAYOUT_SRQ = 1 << 7,
	LAYOUT_EVENT = 1 << 8,
	LAYOUT_CM = 1 << 9,
	LAYOUT_CM_RECORD = 1 << 10,
	LAYOUT_RXE = 1 << 11,
};

/*
 * STRUCT(name, part, module, struct, path), where an empty path is the whole struct
 * RECORD(name, part, group of tracepoints, tracepoint, field)
 */
/* clang-format off */
#define LAYOUT_MEMBERS(STRUCT, RECORD)								\
	STRUCT(device_index, CORE, ib_core, ib_device, index)					\
	STRUCT(device_name, CORE, ib_core, ib_device, name)					\
	STRUCT(res_valid, CORE, ib_core, rdma_restrack_entry, valid)				\
	STRUCT(res_task, CORE, ib_core, rdma_restrack_entry, task)				\
	STRUCT(res_module, CORE, ib_core, rdma_restrack_entry, kern_name)			\
	STRUCT(res_id, CORE, ib_core, rdma_restrack_entry, id)					\
												\
	STRUCT(cq_device, CQ, ib_core, ib_cq, device)						\
	STRUCT(cq_uobject, CQ, ib_core, ib_cq, uobject)						\
	STRUCT(cq_poll_context, CQ, ib_core, ib_cq, poll_ctx)					\
	STRUCT(cq_vector, CQ, ib_core, ib_cq, comp_vector)					\
	STRUCT(cq_res, CQ, ib_core, ib_cq, res)							\
	RECORD(pass_cqn, CQ_RECORD, rdma_core, cq_process, cq_id)				\
												\
	STRUCT(ucq_handle, CHANNEL, ib_uverbs, ib_ucq_object, uevent.uobject.user_handle)	\
	STRUCT(ucq_unread, CHANNEL, ib_uverbs, ib_ucq_object, comp_list)			\
	STRUCT(ucq_events_read, CHANNEL, ib_uverbs, ib_ucq_object, comp_events_reported)	\
	STRUCT(channel_queue, CHANNEL, ib_uverbs, ib_uverbs_completion_event_file, ev_queue)	\
												\
	STRUCT(ufile_node, UVERBS, ib_uverbs, ib_uverbs_file, device)				\
	STRUCT(node_device, UVERBS, ib_uverbs, ib_uverbs_device, ib_dev)			\
												\
	STRUCT(qp_device, QP, ib_core, ib_qp, device)						\
	STRUCT(qp_number, QP, ib_core, ib_qp, qp_num)						\
	STRUCT(qp_type, QP, ib_core, ib_qp, qp_type)						\
	STRUCT(qp_port, QP, ib_core, ib_qp, port)						\
	STRUCT(qp_res, QP, ib_core, ib_qp, res)							\
	STRUCT(attr_state, QP, ib_core, ib_qp_attr, qp_state)					\
	STRUCT(attr_port, QP, ib_core, ib_qp_attr, port_num)					\
	STRUCT(attr_peer_qpn, QP, ib_core, ib_qp_attr, dest_qp_num)				\
	STRUCT(attr_path_mtu, QP, ib_core, ib_qp_attr, path_mtu)				\
	STRUCT(attr_timeout, QP, ib_core, ib_qp_attr, timeout)					\
	STRUCT(attr_retry_count, QP, ib_core, ib_qp_attr, retry_cnt)				\
	STRUCT(attr_rnr_retry, QP, ib_core, ib_qp_attr, rnr_retry)				\
	STRUCT(attr_rnr_timer, QP, ib_core, ib_qp_attr, min_rnr_timer)				\
	STRUCT(path_type, QP, ib_core, ib_qp_attr, ah_attr.type)				\
	STRUCT(path_port, QP, ib_core, ib_qp_attr, ah_attr.port_num)				\
	STRUCT(path_flags, QP, ib_core, ib_qp_attr, ah_attr.ah_flags)				\
	STRUCT(path_dlid, QP, ib_core, ib_qp_attr, ah_attr.ib.dlid)				\
	STRUCT(path_dgid, QP, ib_core, ib_qp_attr, ah_attr.grh.dgid)				\
	STRUCT(path_sgid_index, QP, ib_core, ib_qp_attr, ah_attr.grh.sgid_index)		\
	STRUCT(path_traffic_class, QP, ib_core, ib_qp_attr, ah_attr.grh.traffic_class)		\
												\
	STRUCT(device_port_count, GID, ib_core, ib_device, phys_port_cnt)			\
	STRUCT(device_ports, GID, ib_core, ib_device, port_data)				\
	STRUCT(port_data, GID, ib_core, ib_port_data, )						\
	STRUCT(port_gids, GID, ib_core, ib_port_data, cache.gid)				\
	STRUCT(gids_size, GID, ib_core, ib_gid_table, sz)					\
	STRUCT(gids_entries, GID, ib_core, ib_gid_table, data_vec)				\
	STRUCT(gid_raw, GID, ib_core, ib_gid_table_entry, attr.gid)				\
	STRUCT(gid_type, GID, ib_core, ib_gid_table_entry, attr.gid_type)			\
	STRUCT(gid_netdev, GID, ib_core, ib_gid_table_entry, attr.ndev)				\
												\
	STRUCT(srq_device, SRQ, ib_core, ib_srq, device)					\
	STRUCT(srq_res, SRQ, ib_core, ib_srq, res)						\
												\
	STRUCT(async_device, EVENT, ib_core, ib_event, device)					\
	STRUCT(async_object, EVENT, ib_core, ib_event, element.qp)				\
	STRUCT(async_port, EVENT, ib_core, ib_event, element.port_num)				\
	STRUCT(async_type, EVENT, ib_core, ib_event, event)					\
												\
	STRUCT(rxe_core_qp, RXE, rdma_rxe, rxe_qp, ibqp)					\
	STRUCT(rxe_state, RXE, rdma_rxe, rxe_qp, attr.qp_state)					\
	STRUCT(rxe_peer_qpn, RXE, rdma_rxe, rxe_qp, attr.dest_qp_num)				\
	STRUCT(rxe_dgid, RXE, rdma_rxe, rxe_qp, pri_av.grh.dgid)				\
	STRUCT(rxe_sends, RXE, rdma_rxe, rxe_qp, sq.queue)					\
	STRUCT(rxe_next_send, RXE, rdma_rxe, rxe_qp, req.wqe_index)				\
	STRUCT(rxe_responder_status, RXE, rdma_rxe, rxe_qp, resp.status)			\
	STRUCT(rxe_ring, RXE, rdma_rxe, rxe_queue, buf)						\
	STRUCT(rxe_slot_shift, RXE, rdma_rxe, rxe_queue, log2_elem_size)			\
	STRUCT(rxe_slot_mask, RXE, rdma_rxe, rxe_queue, index_mask)				\
	STRUCT(rxe_completed, RXE, rdma_rxe, rxe_queue_buf, consumer_index)			\
	STRUCT(rxe_slots, RXE, rdma_rxe, rxe_queue_buf, data)					\
	STRUCT(rxe_send_status, RXE, rdma_rxe, rxe_send_wqe, status)				\
												\
	STRUCT(id_device, CM, rdma_cm, rdma_id_private, id.device)				\
	STRUCT(id_src, CM, rdma_cm, rdma_id_private, id.route.addr.src_addr)			\
	STRUCT(id_dst, CM, rdma_cm, rdma_id_private, id.route.addr.dst_addr)			\
	STRUCT(id_path, CM, rdma_cm, rdma_id_private, id.route.path_rec)			\
	STRUCT(id_qpn, CM, rdma_cm, rdma_id_private, qp_num)					\
	STRUCT(id_tos, CM, rdma_cm, rdma_id_private, tos)					\
	STRUCT(id_res, CM, rdma_cm, rdma_id_private, res)					\
	STRUCT(route_tos, CM, rdma_cm, sa_path_rec, traffic_class)				\
	STRUCT(param_qpn, CM, rdma_cm, rdma_conn_param, qp_num)					\
	STRUCT(event_type, CM, rdma_cm, rdma_cm_event, event)					\
	STRUCT(event_status, CM, rdma_cm, rdma_cm_event, status)				\
	RECORD(handled_type, CM_RECORD, rdma_cma, cm_event_handler, event)			\
	RECORD(handled_status, CM_RECORD, rdma_cma, cm_event_handler, status)			\
	RECORD(handled_idn, CM_RECORD, rdma_cma, cm_event_handler, cm_id)			\
	RECORD(handled_tos, CM_RECORD, rdma_cma, cm_event_handler, tos)				\
	RECORD(handled_src, CM_RECORD, rdma_cma, cm_event_handler, srcaddr)			\
	RECORD(handled_dst, CM_RECORD, rdma_cma, cm_event_handler, dstaddr)			\
	RECORD(request_qpn, CM_RECORD, rdma_cma, cm_send_req, qp_num)				\
	RECORD(reply_qpn, CM_RECORD, rdma_cma, cm_send_rep, qp_num)
/* clang-format on */

/* In bytes. One that is not known has no size, and reads as 0. */
struct layout_member {
	__u32 offset, size;
};

#define LAYOUT_DECLARE(name, ...) struct layout_member name;

struct layout {
	__u32 known, missing; /* among the parts that the program reads */
	LAYOUT_MEMBERS(LAYOUT_DECLARE, LAYOUT_DECLARE)
};

#endif
