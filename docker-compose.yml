# A team's monitor. It needs no editing: settings go in config/runtend.toml, and secrets in .env. See docs/team.md.
# It needs Compose 2.24 or later. An older one says that env_file "must be a string".
name: runtend

x-service: &service
  # One service builds it. Several builds of one name collide, and a registry's image of that name is a stranger's.
  image: runtend-monitor
  pull_policy: never
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: { driver: local }
  env_file: [{ path: .env, required: false }]
  extra_hosts: ["host.docker.internal:host-gateway"] # For a judge or a mail server on this machine.
  environment: &environment
    RUNTEND_HOME: /etc/runtend
    RUNTEND_SECRETS: /secrets
    RUNTEND_REDIS_URL: ${RUNTEND_REDIS_URL:-redis://redis:6379/0}
  volumes:
    - ./config:/etc/runtend:ro,z # With `z`, SELinux lets containers read it.
    - secrets:/secrets:ro
  depends_on:
    redis: { condition: service_healthy }

x-health: &health
  interval: 15s
  timeout: 10s
  start_period: 60s

x-alive: &alive
  <<: *health
  test: [CMD, python, -P, -m, runtend.workers, health, /tmp/alive]

services:
  # Under umask 077 only its owner can read config/. An ACL admits the services' user alone, also to files saved
  # later. Where the file system has no ACLs, the files' own modes decide.
  permissions:
    <<: *service
    command: [sh, -c, "setfacl -R -P -m u:10001:rX,d:u:10001:rX /etc/runtend || true"]
    user: "0"
    cap_add: [DAC_OVERRIDE, FOWNER]
    restart: "no"
    depends_on: {}
    env_file: []
    volumes: ["./config:/etc/runtend:z"]

  secrets:
    <<: *service
    build: .
    command: [python, -P, -m, runtend.workers, first_start]
    restart: "no"
    depends_on: {}
    volumes: [secrets:/secrets, data:/data]

  redis:
    <<: *service
    command: [python, -P, -m, runtend.workers, repair, /data,
      redis-server, /etc/runtend/redis.conf, --include, /secrets/redis-auth.conf, --dir, /data, --port, "6379"]
    depends_on:
      permissions: { condition: service_completed_successfully }
      secrets: { condition: service_completed_successfully }
    volumes:
      - ./config:/etc/runtend:ro,z
      - secrets:/secrets:ro
      - data:/data
    healthcheck:
      <<: *health
      test: [CMD, python, -P, -m, runtend.workers, health, redis]

  api:
    <<: *service
    command: [python, -P, -m, runtend.workers, api, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *environment
      # So that `docker compose exec api runtend ...` acts as the admin.
      RUNTEND_URL: http://127.0.0.1:8000
      RUNTEND_TOKEN_FILE: /secrets/admin-token
      RUNTEND_FLOWER_URL: ${RUNTEND_FLOWER_URL:-}
      RUNTEND_FALLBACK_FLOWER_URL: http://127.0.0.1:${RUNTEND_FLOWER_PORT:-5555} # Unless `flower_url` is set.
    healthcheck:
      <<: *health
      test: [CMD, python, -P, -m, runtend.workers, health, "http://127.0.0.1:8000/livez"]

  # It holds the published port, so that `--scale api=N` needs no other change.
  proxy:
    <<: *service
    command: [haproxy, -db, -f, /etc/runtend/haproxy.cfg]
    ports: ["${RUNTEND_BIND:-127.0.0.1}:${RUNTEND_PORT:-8000}:8000"]
    depends_on: [api]
    env_file: []
    volumes: ["./config:/etc/runtend:ro,z"]
    healthcheck:
      <<: *health
      test: [CMD, python, -P, -m, runtend.workers, health, "http://127.0.0.1:8000/livez"]

  digest:
    <<: *service
    command: [python, -P, -m, runtend.workers, worker, --queues, digest, --alive, /tmp/alive]
    healthcheck: *alive

  judge:
    <<: *service
    command: [python, -P, -m, runtend.workers, worker, --queues, judge, --alive, /tmp/alive]
    healthcheck: *alive

  reconciler:
    <<: *service
    command: [python, -P, -m, runtend.workers, reconciler, --alive, /tmp/alive]
    healthcheck: *alive

  flower:
    <<: *service
    command: [python, -P, -m, runtend.workers, flower, --host, 0.0.0.0, --port, "5555"]
    ports: ["${RUNTEND_FLOWER_BIND:-127.0.0.1}:${RUNTEND_FLOWER_PORT:-5555}:5555"]
    healthcheck:
      <<: *health
      test: [CMD, python, -P, -m, runtend.workers, health, "http://127.0.0.1:5555/healthcheck"]

volumes:
  data:
  secrets:
