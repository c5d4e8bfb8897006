# SPDX-License-Identifier: GPL-2.0-only
#
# Prometheus alert rules for rdma export. The last two need its "cgroups" series.
groups:
  - name: rdma
    rules:
      # A port that has not been up for a day is taken to be unused.
      - alert: RdmaPortDown
        expr: rdma_port_up == 0 and max_over_time(rdma_port_up[1d]) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} is down"

      - alert: RdmaDeviceGone
        expr: rdma_devices < max_over_time(rdma_devices[1h])
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has lost an RDMA device"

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

      - alert: RdmaLinkFlapping
        expr: increase(rdma_port_errors_total{counter="link_downed"}[30m]) > 2.5
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} keeps going down"

      - alert: RdmaLinkSlowed
        expr: rdma_port_rate_bytes_per_second < max_over_time(rdma_port_rate_bytes_per_second[1d]) and rdma_port_up == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} runs below its earlier speed"

      - alert: RdmaPortErrors
        expr: rate(rdma_port_errors_total{counter!="link_downed"}[5m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.counter }} keeps rising on {{ $labels.device }}/{{ $labels.port }} of {{ $labels.instance }}"

      # Growth in every hour for six hours; a job that starts is a single step.
      - alert: RdmaObjectsLeaking
        expr: rdma_objects > 1000 and rdma_objects > rdma_objects offset 1h
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.kind }} count of {{ $labels.device }} on {{ $labels.instance }} keeps growing"

      - alert: RdmaQpsInError
        expr: rdma_cgroup_qps_in_error >= 100
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} keeps {{ $value }} failed QPs"

      - alert: RdmaCgroupNearLimit
        expr: rdma_cgroup_headroom{resource="hca_object"} < ignoring (resource) 0.1 * sum without (kind) (rdma_cgroup_objects)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} may make only {{ $value }} more objects"
