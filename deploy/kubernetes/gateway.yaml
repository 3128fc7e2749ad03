# The configuration folder and the data folder. The pods that share them stay on one machine, as several append to
# one file, and NFS loses such writes.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: turnout
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 20Gi } }
---
# Roles in one process hand work over without Redis, so a live request meets these three together.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: ingress }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: turnout
        app.kubernetes.io/component: ingress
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
          args: [serve, --roles, "ingress,classifier,router"]
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: redis, key: url } }
          # Time for the Service to stop sending requests here.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          ports: [{ name: http, containerPort: 8080 }]
          startupProbe: { httpGet: { path: /health, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /health, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /ready, port: http }, timeoutSeconds: 5, periodSeconds: 5 }
          resources: { requests: { cpu: 500m, memory: 512Mi } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, subPath: data, mountPath: /var/lib/turnout/data }
            - { name: cache, mountPath: /var/cache/turnout }
      volumes:
        - { name: home, persistentVolumeClaim: { claimName: turnout } }
        - { name: cache, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: ingress
spec:
  selector: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: ingress }
  ports: [{ name: http, port: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: batcher
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: batcher }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: turnout
        app.kubernetes.io/component: batcher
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
          args: [serve, --roles, "batcher,calibration"]
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: redis, key: url } }
          ports: [{ name: http, containerPort: 8080 }]
          startupProbe: { httpGet: { path: /health, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /health, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /ready, port: http }, timeoutSeconds: 5, periodSeconds: 5 }
          resources: { requests: { cpu: 250m, memory: 384Mi } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, subPath: data, mountPath: /var/lib/turnout/data }
            - { name: cache, mountPath: /var/cache/turnout }
      volumes:
        - { name: home, persistentVolumeClaim: { claimName: turnout } }
        - { name: cache, emptyDir: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: control
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: control }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: turnout
        app.kubernetes.io/component: control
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
          args: [serve, --roles, "control"]
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: redis, key: url } }
          ports: [{ name: http, containerPort: 8080 }]
          startupProbe: { httpGet: { path: /health, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /health, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /ready, port: http }, timeoutSeconds: 5, periodSeconds: 5 }
          resources: { requests: { cpu: 100m, memory: 256Mi } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, subPath: config, mountPath: /var/lib/turnout/config }
            - { name: home, subPath: data, mountPath: /var/lib/turnout/data }
            - { name: cache, mountPath: /var/cache/turnout }
      volumes:
        - { name: home, persistentVolumeClaim: { claimName: turnout } }
        - { name: cache, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: control
spec:
  selector: { app.kubernetes.io/name: turnout, app.kubernetes.io/component: control }
  ports: [{ name: http, port: 8080 }]
