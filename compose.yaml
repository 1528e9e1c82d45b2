# Two replicas and two workers on one machine; see docs/cluster.md.
#
#   export PGPASSWORD=$(openssl rand -hex 16) PLANHOP_KEY=$(openssl rand -hex 16)
#   docker compose up --build

x-planhop: &planhop
  build: .
  restart: unless-stopped
  environment:
    PGPASSWORD: ${PGPASSWORD:?set it to a password for the database}
    PLANHOP_KEY: ${PLANHOP_KEY:?set it to a key of at least 16 characters}
    TZ: ${TZ:-UTC} # a shop's return windows and sales go by it
  volumes:
    - ./deploy/planhop.toml:/app/planhop.toml:ro
    - models:/models
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_healthy }
    opensearch: { condition: service_healthy, required: false }
  deploy: { replicas: 2 }

services:
  replica:
    <<: *planhop
    ports: ["127.0.0.1:8000-8001:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

  worker:
    <<: *planhop
    command: [worker]
    stop_grace_period: 3m # to finish its runs, and to let any write land

  postgres:
    image: pgvector/pgvector:0.8.1-pg18
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: planhop
      POSTGRES_PASSWORD: ${PGPASSWORD}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, planhop]
      interval: 2s
      retries: 30

  # Temporal's one-process server. It keeps its queue on disk, but has no replicas.
  temporal:
    image: temporalio/temporal:1.7.0
    restart: unless-stopped
    command: [server, start-dev, --ip, 0.0.0.0, --headless, --db-filename, /home/temporal/temporal.db]
    volumes: [temporal:/home/temporal]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default]
      interval: 2s
      retries: 30

  # With `--profile opensearch`, and its table in deploy/planhop.toml.
  opensearch:
    image: opensearchproject/opensearch:3.5.0
    profiles: [opensearch]
    restart: unless-stopped
    environment:
      discovery.type: single-node
      DISABLE_SECURITY_PLUGIN: "true" # no port of it is published
      DISABLE_INSTALL_DEMO_CONFIG: "true"
    volumes: [opensearch:/usr/share/opensearch/data]
    healthcheck:
      test: [CMD, curl, --fail, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"]
      interval: 5s
      retries: 30

volumes:
  models:
  postgres:
  temporal:
  opensearch:
