# Postgres, two replicas behind one port, and the sandbox. See docs/deployment.md.
#
#   make secrets                    writes passwords to .env; add a provider's key there too
#   docker compose up --build --wait
#   docker compose exec perdure perdure keys create me --admin

services:
  proxy:
    image: nginx:1.28-alpine
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on:
      perdure: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8000/readyz"]
      interval: 5s
    restart: unless-stopped

  perdure:
    build: .
    deploy: { replicas: 2 }
    env_file: .env # With PERDURE_METRICS_TOKEN, which Prometheus sends to /metrics.
    environment:
      PERDURE_DATABASE_URL: postgresql://perdure:${POSTGRES_PASSWORD:?run make secrets}@postgres:5432/perdure
      PERDURE_VAULT_KEY: ${VAULT_KEY:?run make secrets}
      PORT: "8000"
      SANDBOX_URL: http://sandbox:8100
      SANDBOX_AUTH_TOKEN: ${SANDBOX_TOKEN:?run make secrets}
    volumes: ["workspaces:/workspaces"]
    networks: [default, database, jobs]
    depends_on:
      postgres: { condition: service_healthy }
    cap_drop: [ALL]
    init: true
    stop_grace_period: 20s # Longer than shutdown_grace_seconds, so that runs are handed over.
    restart: unless-stopped

  sandbox:
    build: .
    command: [perdure, sandbox, --host, 0.0.0.0, --port, "8100"]
    environment:
      SANDBOX_AUTH_TOKEN: ${SANDBOX_TOKEN:?run make secrets}
    volumes: ["workspaces:/workspaces"]
    networks: [jobs]
    # Docker's defaults forbid the namespaces and mounts with which bubblewrap confines a job.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    cap_drop: [ALL]
    init: true
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8100/healthz')"]
      interval: 5s
    restart: unless-stopped

  postgres:
    image: postgres:15-alpine
    environment:
      POSTGRES_USER: perdure
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make secrets}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP, since the temporary server of the first start listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, perdure]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  database: { internal: true }
  jobs: { internal: true }

volumes:
  postgres:
  workspaces:
