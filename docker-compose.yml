# See docs/deployment.md. The settings go in .env, and providers' keys in providers.env.
name: turnout

x-turnout: &turnout
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than TURNOUT_DRAIN_SECONDS.
  stop_grace_period: 75s
  logging: &logging
    driver: local
  environment: &environment
    REDIS_URL: redis://:${REDIS_PASSWORD:?Put REDIS_PASSWORD in .env, as docs/deployment.md shows}@redis:6379
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
  volumes: [data:/var/lib/turnout/data, cache:/var/cache/turnout]
  depends_on:
    redis: { condition: service_healthy }

services:
  ingress:
    <<: *turnout
    command: [serve, --roles, ingress]
    ports: ["127.0.0.1:${INGRESS_PORT:-8080}:8080"]
    networks: [default, chat]

  classifier:
    <<: *turnout
    command: [serve, --roles, classifier]

  router:
    <<: *turnout
    command: [serve, --roles, router]
    volumes: []

  executor:
    <<: *turnout
    command: [serve, --roles, executor]
    env_file: [{ path: providers.env, required: false }]
    volumes: ["${CONFIG_DIR:-config}:/var/lib/turnout/config:ro"]

  batcher:
    <<: *turnout
    command: [serve, --roles, batcher]

  calibration:
    <<: *turnout
    command: [serve, --roles, calibration]

  control:
    <<: *turnout
    command: [serve, --roles, control]
    environment:
      <<: *environment
      TURNOUT_OPEN_WEBUI_URL: http://open-webui:8080
      TURNOUT_MODELS_DEV_URL: ${TURNOUT_MODELS_DEV_URL:-}
    volumes: ["${CONFIG_DIR:-config}:/var/lib/turnout/config", data:/var/lib/turnout/data, cache:/var/cache/turnout]
    ports: ["127.0.0.1:${CONSOLE_PORT:-8081}:8080"]
    networks: [default, chat]

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    logging: *logging
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 60s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    logging: *logging
    volumes: [./deploy/prometheus:/etc/prometheus:ro, prometheus:/prometheus]
    healthcheck:
      test: [CMD, promtool, check, ready]

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    logging: *logging
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?Put GRAFANA_PASSWORD in .env, as docs/deployment.md shows}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/traffic.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  llama-swap:
    profiles: [gpu]
    image: ghcr.io/mostlygeek/llama-swap:cuda
    restart: unless-stopped
    logging: *logging
    entrypoint: [/app/llama-swap, -config, /models/llama-swap.yaml, -watch-config]
    volumes: ["${MODELS_DIR:-./models}:/models:ro"]
    # It has no key, so only its executor may reach it.
    networks: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

  node:
    <<: *turnout
    profiles: [gpu]
    command: [serve, --roles, executor]
    environment:
      <<: *environment
      TURNOUT_LLAMA_SWAP_URL: http://llama-swap:8080
      TURNOUT_NODE_NAME: ${NODE_NAME:-gpu}
    volumes: []
    networks: [default, gpu]
    # So that it finishes its calls before llama-swap stops.
    depends_on:
      redis: { condition: service_healthy }
      llama-swap: { condition: service_started }

  open-webui:
    profiles: [open-webui]
    image: ghcr.io/open-webui/open-webui:main
    restart: unless-stopped
    logging: *logging
    environment:
      ENABLE_OLLAMA_API: "false"
    volumes: [open-webui:/app/backend/data]
    ports: ["127.0.0.1:${OPEN_WEBUI_PORT:-3001}:8080"]
    networks: [chat]

networks:
  chat:
  gpu:

volumes:
  cache:
  config:
  data:
  grafana:
  open-webui:
  prometheus:
  redis:
