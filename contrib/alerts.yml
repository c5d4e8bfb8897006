# SPDX-License-Identifier: GPL-2.0-only
#
# Prometheus rules for rdma export. The last two need "jobs" or "cgroups", as the
# systemd unit and the DaemonSet have. The last has data only where the exporter
# sees the others' cgroups, which a pod with its own cgroup namespace does not.
groups:
  - name: rdma
    rules:
      # VFs and SFs come and go with pods, so they are not counted.
      - record: instance:rdma_devices:lasting
        expr: >-
          count without (device) (group without (port, driver, function)
            (rdma_port_function_info{function=~"physical|software"}))
          or 0 * rdma_devices
      # While a VF is being removed, it can look like a physical function.
      - record: instance:rdma_devices:lasting_min10m
        expr: min_over_time(instance:rdma_devices:lasting[10m])

      # Until the device is back, or for two weeks. Silence it if you took the device out.
      - alert: RdmaDeviceGone
        expr: instance:rdma_devices:lasting < max_over_time(instance:rdma_devices:lasting_min10m[2w])
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has lost an RDMA device"

      # A port that has not been up for a day is taken to be unused.
      - alert: RdmaPortDown
        expr: >-
          rdma_port_up == 0 and max_over_time(rdma_port_up[1d]) == 1
          unless ignoring (driver, function) rdma_port_function_info{function=~"vf|sf|representor"}
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} is down"

      # One is enough: a QP that runs out of retries takes its job with it. mlx5's
      # req_cqe_other_error is a difference that can dip, so it must pass its earlier peak.
      - alert: RdmaFatalErrors
        expr: >-
          increase(rdma_port_fatal_errors_total{counter!="req_cqe_other_error"}[15m]) > 0
          or max_over_time((rdma_port_fatal_errors_total{counter="req_cqe_other_error"}
            > max_over_time(rdma_port_fatal_errors_total[15m] offset 1m))[15m:1m])
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.counter }} rose on {{ $labels.device }}/{{ $labels.port }} of {{ $labels.instance }}: a QP or the link failed"

      - alert: RdmaExporterDown
        expr: up == 0 and on (job, instance) last_over_time(rdma_devices[1d])
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} gives no RDMA metrics"

      - alert: RdmaDeviceUnreadable
        expr: rdma_collector_success == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.collector }} of {{ $labels.device }} on {{ $labels.instance }} cannot be read"

      # Twice in half an hour. Many drivers do not count it, so the scrapes do too.
      - alert: RdmaLinkFlapping
        expr: >-
          (max without (counter) (increase(rdma_port_errors_total{counter="link_downed"}[30m])) > 1.5
            or resets(rdma_port_up[30m]) > 1)
          and ignoring (driver, function) rdma_port_function_info{function!~"vf|sf|representor"}
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} keeps going down"

      - alert: RdmaLinkSlowed
        expr: >-
          rdma_port_rate_bytes_per_second < max_over_time(rdma_port_rate_bytes_per_second[1d])
          and rdma_port_up == 1
          unless ignoring (driver, function) rdma_port_function_info{function=~"vf|sf|representor"}
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} runs below its earlier speed"

      # A good cable damages next to nothing. Other errors that the transport recovers from
      # count above one a second, and one in a million packets.
      - alert: RdmaPortErrors
        expr: >-
          rate(rdma_port_errors_total{counter=~"symbol_error|link_error_recovery|local_link_integrity_errors|port_rcv_errors|rx_icrc_encapsulated|rx_roce_errors|rx_err_pkt|CRC errors"}[5m]) > 0
          or (rate(rdma_port_errors_total[5m]) > 1
            unless rate(rdma_port_errors_total[5m]) < ignoring (counter) group_left ()
              1e-6 * (rate(rdma_port_transmit_packets_total[5m]) + rate(rdma_port_receive_packets_total[5m])))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.counter }} keeps rising on {{ $labels.device }}/{{ $labels.port }} of {{ $labels.instance }}"

      # It hides all further errors of its kind. rdma doctor names it.
      - alert: RdmaCounterFull
        expr: rdma_port_full_counters > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A counter of {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} stands at its ceiling"

      # Growth in every hour for six hours; a job that starts is a single step.
      - alert: RdmaObjectsLeaking
        expr: rdma_objects > 1000 and rdma_objects > rdma_objects offset 1h
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.kind }} count of {{ $labels.device }} on {{ $labels.instance }} keeps growing"

      # Also on drivers that count no fatal errors. An orderly teardown passes through ERR quickly.
      - alert: RdmaQpsInError
        expr: rdma_cgroup_qps_in_error >= 32
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} keeps {{ $value }} failed QPs"

      # A sender may wait a while for a slow receiver. The window bridges scrapes that cannot tell.
      - alert: RdmaQpsStalled
        expr: min_over_time(rdma_cgroup_qps_stalled[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} keeps {{ $value }} stalled QPs; rdma conn shows who they wait for"

      - alert: RdmaCgroupNearLimit
        expr: rdma_cgroup_headroom{resource="hca_object"} < ignoring (resource) 0.1 * sum without (kind) (rdma_cgroup_objects)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} may make only {{ $value }} more objects"
