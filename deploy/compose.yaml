# All of Tocsin on one machine. See docs/deploy.md.
name: tocsin

x-tocsin: &tocsin
  # Each service builds the same image, and all but the first find it cached.
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  depends_on:
    kafka: {condition: service_healthy}

x-settings: &settings
  TOCSIN_BROKERS: kafka:19092
  TOCSIN_STORE: /var/lib/tocsin

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # Tocsin creates its topics itself, each with the settings that it needs.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 20s
      timeout: 15s
      start_period: 2m

  worker:
    <<: *tocsin
    command: [worker]
    deploy: {replicas: 2}
    mem_limit: 1g
    environment:
      <<: *settings
      TOCSIN_MODE: ${TOCSIN_MODE:-accurate}
      TOCSIN_ENTITIES: /etc/tocsin/entities.toml
    volumes:
      - models:/var/lib/tocsin:ro
      - ./entities.toml:/etc/tocsin/entities.toml:ro

  learner:
    <<: *tocsin
    command: [learner]
    mem_limit: 4g
    environment: *settings
    volumes: ["models:/var/lib/tocsin"]

  board:
    <<: *tocsin
    command: [board, --host, 0.0.0.0, --port, "8080"]
    mem_limit: 2g
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *settings
      TOCSIN_TOKEN: ${TOCSIN_TOKEN:?choose the token that responders sign in with}
    volumes: ["models:/var/lib/tocsin:ro"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose the password of the Grafana admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tocsin.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  kafka:
  models:
  prometheus:
  grafana:
