# docs/deployment.md has the steps. The two passwords come from the file .env, and have no defaults.
name: ridgelab

x-ridgelab: &ridgelab
  environment:
    RIDGELAB_DATABASE_URL: postgresql://ridgelab:${POSTGRES_PASSWORD:?put it in .env}@postgres:5432/ridgelab
    RIDGELAB_BROKER_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis:6379/0
  env_file:
    - path: ridgelab.env
      required: false
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  api:
    <<: *ridgelab
    build:
      context: .
      target: service
    ports:
      - ${RIDGELAB_BIND:-127.0.0.1}:${RIDGELAB_PORT:-8000}:8000
    volumes:
      - home:/var/lib/ridgelab

  worker:
    <<: *ridgelab
    build:
      context: .
      target: worker

  # No volume: Redis holds nothing that the database does not.
  redis:
    image: redis:7-alpine
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ridgelab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=ridgelab"]
      interval: 5s
      start_period: 60s
    volumes:
      - database:/var/lib/postgresql/data
    restart: unless-stopped

volumes:
  home:
  database:
