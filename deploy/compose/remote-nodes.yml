# Laid over docker-compose.yml, this opens Redis to GPU nodes on other machines, over TLS. See docs/deployment.md.
services:
  redis:
    command: >-
      redis-server --appendonly yes --maxmemory-policy noeviction --requirepass ${REDIS_PASSWORD}
      --tls-port 6380 --tls-cert-file /run/secrets/redis.crt --tls-key-file /run/secrets/redis.key
      --tls-auth-clients no
    ports: ["${REDIS_ADDRESS:?Put REDIS_ADDRESS in .env, the address at which the nodes reach this machine}:6380:6380"]
    secrets: [redis.crt, redis.key]

secrets:
  redis.crt: { file: tls/redis.crt }
  redis.key: { file: tls/redis.key }
