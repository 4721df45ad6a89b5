apiVersion: apps/v1
kind: Deployment
metadata:
  name: tocsin-worker
spec:
  # The ScaledObject below sets the replicas.
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: tocsin
          args: [worker]
          resources:
            requests: {cpu: "1", memory: 700Mi}
            limits: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: models, mountPath: /var/lib/tocsin, readOnly: true}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: tocsin-worker
spec:
  scaleTargetRef: {name: tocsin-worker}
  # Never none: a plea should not wait for a pod to start.
  minReplicaCount: 2
  # KEDA also stops at the number of partitions.
  maxReplicaCount: 16
  pollingInterval: 15
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change rebalances the group, and lag is 0 whenever there are just enough workers.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: TOCSIN_BROKERS
        consumerGroup: tocsin-labels
        topic: posts
        # For each worker. Make it about 50000 in fast mode.
        lagThreshold: "5000"
        offsetResetPolicy: earliest
