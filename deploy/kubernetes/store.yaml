apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tocsin-models
spec:
  # The learner writes it and every worker reads it.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 5Gi}
