# What the worker, the learner and the board have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # A Service named tocsin would otherwise set TOCSIN_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tocsin
          image: tocsin
          envFrom:
            - configMapRef: {name: tocsin}
            - secretRef: {name: tocsin-kafka, optional: true}
          ports:
            - {name: metrics, containerPort: 9464}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          # Each new pod compiles its kernels, and may do so before it serves the probes.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - {name: cache, mountPath: /var/cache/tocsin}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 1Gi}
        - name: models
          persistentVolumeClaim: {claimName: tocsin-models}
