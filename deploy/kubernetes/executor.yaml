# Calls the providers. No other pod is given the Secret with their keys.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: executor
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: executor }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: turnout
        app.kubernetes.io/component: executor
        turnout/volume: shared
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: { turnout/volume: shared } } }
      terminationGracePeriodSeconds: 80
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: turnout
          image: turnout
          args: [serve, --roles, "executor"]
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: redis, key: url } }
          envFrom: [{ secretRef: { name: provider-keys, optional: true } }]
          ports: [{ name: http, containerPort: 8080 }]
          startupProbe: { httpGet: { path: /health, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /health, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /ready, port: http }, timeoutSeconds: 5, periodSeconds: 5 }
          resources: { requests: { cpu: 250m, memory: 192Mi } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, subPath: config, mountPath: /var/lib/turnout/config, readOnly: true }
      volumes:
        - { name: home, persistentVolumeClaim: { claimName: turnout } }
