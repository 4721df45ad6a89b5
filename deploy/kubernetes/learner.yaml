apiVersion: apps/v1
kind: Deployment
metadata:
  name: tocsin-learner
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: learner}
  template:
    metadata:
      labels: {app.kubernetes.io/component: learner}
    spec:
      containers:
        - name: tocsin
          args: [learner]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: models, mountPath: /var/lib/tocsin}
