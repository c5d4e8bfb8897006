# SPDX-License-Identifier: GPL-2.0-only
#
# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a port that goes down, not one that never was up
    interval: 1m
    input_series:
      - series: 'rdma_port_up{device="a",instance="n1",port="1"}'
        values: 1x4 0x10
      - series: 'rdma_port_up{device="a",instance="n1",port="2"}'
        values: 0x15
    alert_rule_test:
      - { alertname: RdmaPortDown, eval_time: 6m }
      - alertname: RdmaPortDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { device: "a", instance: "n1", port: "1", severity: critical }
            exp_annotations: { summary: "a/1 on n1 is down" }

  - name: a device that stays gone, not one that comes, nor a VF that looked physical once
    interval: 1m
    input_series:
      - series: 'rdma_devices{instance="n1"}'
        values: 1x4 0x300
      - series: 'rdma_port_function_info{device="a",function="physical",instance="n1",port="1"}'
        values: 1x4 stale
      - series: 'rdma_devices{instance="n2"}'
        values: 0x4 1 2 1x300
      - series: 'rdma_port_function_info{device="a",function="physical",instance="n2",port="1"}'
        values: _x5 1x300
      - series: 'rdma_port_function_info{device="b",function="physical",instance="n2",port="1"}'
        values: _x6 1 stale
    alert_rule_test:
      - { alertname: RdmaDeviceGone, eval_time: 6m }
      - alertname: RdmaDeviceGone
        eval_time: 4h
        exp_alerts:
          - exp_labels: { instance: "n1", severity: critical }
            exp_annotations: { summary: "n1 has lost an RDMA device" }

  - name: a fatal error now, not long ago
    interval: 1m
    input_series:
      - series: 'rdma_port_fatal_errors_total{counter="max_retry_exceeded",device="a",instance="n1",port="1"}'
        values: 5x20 6x20
    alert_rule_test:
      - { alertname: RdmaFatalErrors, eval_time: 20m }
      - alertname: RdmaFatalErrors
        eval_time: 21m
        exp_alerts:
          - exp_labels: { counter: "max_retry_exceeded", device: "a", instance: "n1", port: "1", severity: warning }
            exp_annotations: { summary: "max_retry_exceeded rose on a/1 of n1: a QP or the link failed" }
      - { alertname: RdmaFatalErrors, eval_time: 40m }

  - name: this exporter, not other targets
    interval: 1m
    input_series:
      - series: 'up{instance="n1"}'
        values: 1x4 0x20
      - series: 'up{instance="n2"}'
        values: 0x25
      - series: 'rdma_devices{instance="n1"}'
        values: 0x4
    alert_rule_test:
      - { alertname: RdmaExporterDown, eval_time: 8m }
      - alertname: RdmaExporterDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: "n1", severity: warning }
            exp_annotations: { summary: "n1 gives no RDMA metrics" }

  - name: a lasting failure
    interval: 1m
    input_series:
      - series: 'rdma_collector_success{collector="ports",device="a",instance="n1"}'
        values: 0x15
      - series: 'rdma_collector_success{collector="objects",device="a",instance="n1"}'
        values: 0 1x14
    alert_rule_test:
      - { alertname: RdmaDeviceUnreadable, eval_time: 5m }
      - alertname: RdmaDeviceUnreadable
        eval_time: 11m
        exp_alerts:
          - exp_labels: { collector: "ports", device: "a", instance: "n1", severity: warning }
            exp_annotations: { summary: "The ports of a on n1 cannot be read" }

  - name: two falls, not one
    interval: 1m
    input_series:
      - series: 'rdma_port_errors_total{counter="link_downed",device="a",instance="n1",port="1"}'
        values: 0x30 1 1 2x5
      - series: 'rdma_port_function_info{device="a",function="physical",instance="n1",port="1"}'
        values: 1x40
      - series: 'rdma_port_function_info{device="a",function="physical",instance="n1",port="2"}'
        values: 1x40
      - series: 'rdma_port_errors_total{counter="link_downed",device="a",instance="n1",port="2"}'
        values: 7x30 8x7
    alert_rule_test:
      - { alertname: RdmaLinkFlapping, eval_time: 32m }
      - alertname: RdmaLinkFlapping
        eval_time: 35m
        exp_alerts:
          - exp_labels: { device: "a", instance: "n1", port: "1", severity: warning }
            exp_annotations: { summary: "a/1 on n1 keeps going down" }

  - name: a slower link, not one that is down
    interval: 1m
    input_series:
      - series: 'rdma_port_rate_bytes_per_second{device="a",instance="n1",port="1"}'
        values: 400 100x15
      - series: 'rdma_port_up{device="a",instance="n1",port="1"}'
        values: 1x16
      - series: 'rdma_port_rate_bytes_per_second{device="a",instance="n1",port="2"}'
        values: 400 100x15
      - series: 'rdma_port_up{device="a",instance="n1",port="2"}'
        values: 1 0x15
    alert_rule_test:
      - { alertname: RdmaLinkSlowed, eval_time: 5m }
      - alertname: RdmaLinkSlowed
        eval_time: 12m
        exp_alerts:
          - exp_labels: { device: "a", instance: "n1", port: "1", severity: warning }
            exp_annotations: { summary: "a/1 on n1 runs below its earlier speed" }

  - name: errors that go on, not a burst
    interval: 1m
    input_series:
      - series: 'rdma_port_errors_total{counter="symbol_error",device="a",instance="n1",port="1"}'
        values: 0+5x20
      - series: 'rdma_port_errors_total{counter="symbol_error",device="a",instance="n1",port="2"}'
        values: 0 900x19
      # Two a second are few among ten million packets.
      - series: 'rdma_port_errors_total{counter="packet_seq_err",device="a",instance="n1",port="1"}'
        values: 0+120x20
      - series: 'rdma_port_transmit_packets_total{device="a",instance="n1",port="1"}'
        values: 0+300000000x20
      - series: 'rdma_port_receive_packets_total{device="a",instance="n1",port="1"}'
        values: 0+300000000x20
    alert_rule_test:
      - { alertname: RdmaPortErrors, eval_time: 5m }
      - alertname: RdmaPortErrors
        eval_time: 18m
        exp_alerts:
          - exp_labels: { counter: "symbol_error", device: "a", instance: "n1", port: "1", severity: warning }
            exp_annotations: { summary: "symbol_error keeps rising on a/1 of n1" }

  - name: steady growth, not a job that starts
    interval: 5m
    input_series:
      - series: 'rdma_objects{kind="qp",device="a",instance="n1"}'
        values: 2000+10x100
      - series: 'rdma_objects{kind="mr",device="a",instance="n1"}'
        values: 0x20 50000x80
    alert_rule_test:
      - { alertname: RdmaObjectsLeaking, eval_time: 2h }
      - alertname: RdmaObjectsLeaking
        eval_time: 8h
        exp_alerts:
          - exp_labels: { kind: "qp", device: "a", instance: "n1", severity: warning }
            exp_annotations: { summary: "The qp count of a on n1 keeps growing" }

  - name: many failed QPs, not a few
    interval: 1m
    input_series:
      - series: 'rdma_cgroup_qps_in_error{cgroup="/x",device="a",instance="n1"}'
        values: 64x40
      - series: 'rdma_cgroup_qps_in_error{cgroup="/y",device="a",instance="n1"}'
        values: 3x40
    alert_rule_test:
      - { alertname: RdmaQpsInError, eval_time: 5m }
      - alertname: RdmaQpsInError
        eval_time: 35m
        exp_alerts:
          - exp_labels: { cgroup: "/x", device: "a", instance: "n1", severity: warning }
            exp_annotations: { summary: "/x on n1 keeps 64 failed QPs" }

  - name: a stall that lasts, also if some scrapes cannot tell, and none that ends
    interval: 1m
    input_series:
      - series: 'rdma_cgroup_qps_stalled{cgroup="/hangs",device="a",instance="n1"}'
        values: 2x4 stale _ _ 2x10
      - series: 'rdma_cgroup_qps_stalled{cgroup="/recovers",device="a",instance="n1"}'
        values: 1x6 0 1x10
      - series: 'rdma_cgroup_qps_stalled{cgroup="/ends",device="a",instance="n1"}'
        values: 1x2 stale
    alert_rule_test:
      - { alertname: RdmaQpsStalled, eval_time: 9m }
      - alertname: RdmaQpsStalled
        eval_time: 11m
        exp_alerts:
          - exp_labels: { cgroup: "/hangs", device: "a", instance: "n1", severity: warning }
            exp_annotations: { summary: "/hangs on n1 keeps 2 stalled QPs; rdma conn shows who they wait for" }

  - name: little headroom beside what is held
    interval: 1m
    input_series:
      - series: 'rdma_cgroup_headroom{cgroup="/x",resource="hca_object",device="a",instance="n1"}'
        values: 9x10
      - series: 'rdma_cgroup_headroom{cgroup="/y",resource="hca_object",device="a",instance="n1"}'
        values: 9x10
      - series: 'rdma_cgroup_objects{cgroup="/x",kind="qp",device="a",instance="n1"}'
        values: 50x10
      - series: 'rdma_cgroup_objects{cgroup="/x",kind="mr",device="a",instance="n1"}'
        values: 50x10
      - series: 'rdma_cgroup_objects{cgroup="/y",kind="qp",device="a",instance="n1"}'
        values: 50x10
    alert_rule_test:
      - { alertname: RdmaCgroupNearLimit, eval_time: 2m }
      - alertname: RdmaCgroupNearLimit
        eval_time: 6m
        exp_alerts:
          - exp_labels: { cgroup: "/x", device: "a", instance: "n1", severity: warning }
            exp_annotations: { summary: "/x on n1 may make only 9 more objects" }
