# Two replicas under mutual TLS. It expects a secret `safewalk-tls` with tls.crt, tls.key and ca.crt.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: safewalk
spec:
  replicas: 2
  selector:
    matchLabels: { app: safewalk }
  template:
    metadata:
      labels: { app: safewalk }
    spec:
      # The pause before the signal, the drain, and five seconds to spare.
      terminationGracePeriodSeconds: 30
      # The variables for a service named safewalk would share their prefix with the server's settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
      containers:
        - name: safewalk
          image: safewalk
          imagePullPolicy: IfNotPresent
          env:
            - { name: SAFEWALK_WORKERS, value: "2" }
            - { name: SAFEWALK_MEMORY_BUDGET, value: 1GiB }
            - { name: SAFEWALK_MAX_CALLS, value: "256" }
            - { name: SAFEWALK_MAX_CONNECTIONS, value: "256" }
            - { name: SAFEWALK_DRAIN_TIMEOUT, value: 20s }
            # Clients look the service up again when they reconnect, and so find new replicas.
            - { name: SAFEWALK_MAX_CONNECTION_AGE, value: 5m }
            - { name: SAFEWALK_TLS_CERT, value: /tls/tls.crt }
            - { name: SAFEWALK_TLS_KEY, value: /tls/tls.key }
            - { name: SAFEWALK_TLS_CLIENT_CA, value: /tls/ca.crt }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9051 }
          # The kubelet's gRPC probe cannot speak TLS, so both use the metrics port.
          readinessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
          # /healthz fails during a drain, which is no reason for a restart.
          livenessProbe:
            httpGet: { path: /metrics, port: metrics }
          lifecycle:
            # Lets the endpoint be withdrawn before new calls are refused.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            # The bound is 1,952 MiB: the budget and a quarter more, 2 MiB a call, 512 KiB a connection, and 32 MiB.
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # Without subPath, so that a renewed secret arrives and is reloaded.
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: safewalk-tls }
---
# Headless, so that clients see every replica. They use them all only if they ask for round_robin.
apiVersion: v1
kind: Service
metadata:
  name: safewalk
spec:
  clusterIP: None
  selector: { app: safewalk }
  ports:
    - { name: grpc, port: 50051 }
    - { name: metrics, port: 9051 }
