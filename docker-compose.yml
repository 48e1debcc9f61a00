# The three secrets have no defaults. Generate them once, and back up .env:
#
#   for name in POSTGRES_PASSWORD HOOKYARD_MASTER_KEY HOOKYARD_OPERATOR_TOKEN; do
#     echo "$name=$(openssl rand -hex 32)"
#   done > .env
#   docker compose up

services:
  hookyard:
    build: .
    restart: unless-stopped
    # Exceeds the maximum attempt timeout, so that in-flight attempts finish before shutdown.
    stop_grace_period: 90s
    ports:
      - 127.0.0.1:8080:8080
    environment:
      DATABASE_URL: postgres://hookyard@postgres/hookyard
      PGPASSWORD: ${POSTGRES_PASSWORD:?see the top of docker-compose.yml}
      HOOKYARD_MASTER_KEY: ${HOOKYARD_MASTER_KEY:?see the top of docker-compose.yml}
      HOOKYARD_OPERATOR_TOKEN: ${HOOKYARD_OPERATOR_TOKEN:?see the top of docker-compose.yml}
      HOOKYARD_CATALOG: filed
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:18
    restart: unless-stopped
    # log_error_verbosity=terse omits the DETAIL field of errors, which can contain row data.
    command: -c shared_buffers=256MB -c max_wal_size=2GB -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: hookyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see the top of docker-compose.yml}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Connects over TCP: during initialization, a temporary server listens on the Unix socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hookyard]
      interval: 2s
      retries: 60

volumes:
  postgres:
