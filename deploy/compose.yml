# Two replicas on PostgreSQL, behind a proxy that gets its own certificate.
# Beside this file, .env sets DOMAIN and POSTGRES_PASSWORD, and app.env has the App's credentials.
name: flakewarden

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: app.env
  environment:
    FLAKEWARDEN_PUBLIC_URL: https://${DOMAIN:?set it in deploy/.env}
    FLAKEWARDEN_DATABASE_URL: postgresql://flakewarden@database/flakewarden
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    # For calls to GitHub. Each is passed on if the shell or .env sets it.
    HTTPS_PROXY:
    HTTP_PROXY:
    NO_PROXY:
    https_proxy:
    http_proxy:
    no_proxy:
  depends_on:
    database:
      condition: service_healthy
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  app-1: *replica
  app-2: *replica

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: flakewarden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, flakewarden]
      interval: 5s
      retries: 12
    restart: unless-stopped

  proxy:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN:?set it in deploy/.env}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    restart: unless-stopped

volumes:
  certificates:
  database:
