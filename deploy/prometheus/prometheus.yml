global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  # Compose gives a service's name one address for each replica.
  - job_name: tocsin-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464, refresh_interval: 10s}
  - job_name: tocsin-learner
    static_configs:
      - targets: ["learner:9464"]
  - job_name: tocsin-board
    static_configs:
      - targets: ["board:9464"]
