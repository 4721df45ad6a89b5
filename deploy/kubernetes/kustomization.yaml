# A base to build on: name your image and your brokers in an overlay. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [worker.yaml, learner.yaml, board.yaml, store.yaml]

patches:
  - path: pod.yaml
    target: {kind: Deployment}

labels:
  - pairs: {app.kubernetes.io/name: tocsin}
    includeSelectors: true

configMapGenerator:
  - name: tocsin
    literals:
      - TOCSIN_BROKERS=kafka:9092
      - TOCSIN_STORE=/var/lib/tocsin
