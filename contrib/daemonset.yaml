# SPDX-License-Identifier: GPL-2.0-only
#
# Set the image to one of yours that has rdma and libmicrohttpd. The pod needs no
# privilege, but the node's network namespace, where the devices are, and its pid
# namespace, without which no object has an owner. In a cgroup namespace of its own it
# cannot see the limits of other pods.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: rdma-export
  labels:
    app.kubernetes.io/name: rdma-export
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rdma-export
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rdma-export
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9879"
    spec:
      hostNetwork: true
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
          effect: NoSchedule
      containers:
        - name: rdma-export
          image: rdma-tools:replace-me
          command: [rdma]
          # With IPv6, write "[$(NODE_IP)]:9879".
          args: [export, listen, "$(NODE_IP):9879", jobs]
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
          ports:
            - name: metrics
              containerPort: 9879
          livenessProbe:
            httpGet:
              path: /
              port: metrics
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
            limits:
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            runAsGroup: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
