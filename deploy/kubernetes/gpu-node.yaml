# GGUF files and llama-swap.yaml.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: models
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 200Gi } }
---
# A pod is one node: llama-swap on one GPU, and its executor.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-node
spec:
  # A new pod would wait for ever for the GPU that the old one has.
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
  selector:
    matchLabels: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: gpu-node }
  template:
    metadata:
      labels: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: gpu-node }
    spec:
      terminationGracePeriodSeconds: 90
      tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # As a sidecar, it is stopped only when the executor has finished its calls.
        - name: llama-swap
          restartPolicy: Always
          image: ghcr.io/mostlygeek/llama-swap:cuda
          command: [/app/llama-swap, -config, /models/llama-swap.yaml, -watch-config, -listen, "127.0.0.1:9292"]
          env: [{ name: HOME, value: /tmp }]
          resources:
            requests: { cpu: "2", memory: 8Gi }
            limits: { nvidia.com/gpu: 1 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: models, mountPath: /models, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      containers:
        - name: turnout
          image: turnout
          args: [serve, --roles, executor]
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: redis, key: url } }
            - { name: TURNOUT_LLAMA_SWAP_URL, value: "http://127.0.0.1:9292" }
            - name: TURNOUT_NODE_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
          ports: [{ name: http, containerPort: 8080 }]
          startupProbe: { httpGet: { path: /health, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /health, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /ready, port: http }, timeoutSeconds: 5, periodSeconds: 5 }
          resources: { requests: { cpu: 100m, memory: 192Mi } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: models, persistentVolumeClaim: { claimName: models, readOnly: true } }
        - { name: tmp, emptyDir: {} }
