apiVersion: apps/v1
kind: Deployment
metadata:
  name: tocsin-board
spec:
  # A second board would only stand by, and so would never end a rolling update.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: board}
  template:
    metadata:
      labels: {app.kubernetes.io/component: board}
    spec:
      containers:
        - name: tocsin
          args: [board, --host, 0.0.0.0, --port, "8080"]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: models, mountPath: /var/lib/tocsin, readOnly: true}
          env:
            - name: TOCSIN_TOKEN
              valueFrom:
                secretKeyRef: {name: tocsin-board, key: token}
          ports:
            - {name: web, containerPort: 8080}
---
apiVersion: v1
kind: Service
metadata:
  name: tocsin-board
spec:
  selector: {app.kubernetes.io/component: board}
  # In a Kafka outage the board is not ready, and responders can still read their cases.
  publishNotReadyAddresses: true
  ports:
    - {name: web, port: 8080, targetPort: web}
