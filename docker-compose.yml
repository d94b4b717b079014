# One of each service:           docker compose up --build --wait
# Two of each on shared storage: docker compose up --build --wait orchestrator-1 orchestrator-2
# docs/containers.md lists the variables.
name: chaja

x-process: &process
  init: true
  restart: unless-stopped
  # Longer than the 20 s that running calls get to finish.
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-keys: &keys
  CHAJA_API_KEY: ${CHAJA_API_KEY:?set it to a secret of 16 or more characters}
  CHAJA_READ_KEY: ${CHAJA_READ_KEY:-}

# A name without a value is passed on only if it is set here.
x-claude: &claude
  CHAJA_CLAUDE_PROVIDER:
  CHAJA_AUTO_PHRASINGS_LIMIT:
  CHAJA_PHRASINGS_MODEL:
  ANTHROPIC_API_KEY:
  AWS_REGION:
  AWS_BEARER_TOKEN_BEDROCK:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  ANTHROPIC_VERTEX_PROJECT_ID:
  CLOUD_ML_REGION:
  CLOUDSDK_AUTH_ACCESS_TOKEN:

x-database: &database
  CHAJA_DATABASE_URL: postgresql://chaja@postgres/chaja
  PGPASSWORD: ${POSTGRES_PASSWORD:-}

services:
  embed: &embed
    <<: *process
    build: {context: ., target: embed-service}
    environment: &embed-environment
      <<: *keys
      CHAJA_MODEL: ${CHAJA_MODEL:-}
      CHAJA_SCAN_LIMIT: ${CHAJA_SCAN_LIMIT:-}
    volumes: ["embed:/data", "models:/cache"]
    ports: ["127.0.0.1:50051:50051"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import grpc
          from grpc_health.v1 import health_pb2 as pb, health_pb2_grpc as rpc
          channel = grpc.insecure_channel("127.0.0.1:50051", [("grpc.enable_http_proxy", 0)])
          reply = rpc.HealthStub(channel).Check(pb.HealthCheckRequest(), timeout=5)
          raise SystemExit(reply.status != reply.SERVING)
      interval: 15s
      timeout: 10s
      # The first start downloads and compiles the model.
      start_period: 15m

  orchestrator: &orchestrator
    <<: *process
    build: {context: ., target: orchestrator}
    environment: &orchestrator-environment
      <<: [*keys, *claude]
      CHAJA_TARGET: embed:50051
      CHAJA_ASSISTANT: /support.toml
    configs: [{source: support, target: /support.toml}]
    volumes: ["orchestrator:/data"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      embed: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          connection = HTTPConnection("127.0.0.1:8080", timeout=5)
          connection.request("GET", "/readyz")
          raise SystemExit(connection.getresponse().status != 200)
      interval: 15s
      timeout: 10s
      start_period: 1m

  # The replicas share nothing with the two services above but the downloaded models.
  embed-1: &embed-replica
    <<: *embed
    profiles: [replicas]
    environment:
      <<: [*embed-environment, *database]
      CHAJA_CHROMA_URL: http://chroma:8000
    volumes: ["embed-1:/data", "models:/cache"]
    ports: ["127.0.0.1:50061:50051"]
    networks:
      default: {aliases: [embed-replicas]}
      database:
      index:
    depends_on:
      chroma: {condition: service_healthy}
      postgres: {condition: service_healthy}

  embed-2:
    <<: *embed-replica
    volumes: ["embed-2:/data", "models:/cache"]
    ports: ["127.0.0.1:50062:50051"]

  orchestrator-1: &orchestrator-replica
    <<: *orchestrator
    profiles: [replicas]
    environment:
      <<: [*orchestrator-environment, *database]
      CHAJA_TARGET: embed-replicas:50051
    volumes: ["orchestrator-1:/data"]
    ports: ["127.0.0.1:8081:8080"]
    networks: [default, database]
    depends_on:
      embed-1: {condition: service_healthy}
      embed-2: {condition: service_healthy}

  orchestrator-2:
    <<: *orchestrator-replica
    volumes: ["orchestrator-2:/data"]
    ports: ["127.0.0.1:8082:8080"]

  # Chroma has no authentication: it publishes no port, and only the embedding service shares its network.
  chroma:
    <<: *process
    profiles: [replicas]
    # That image holds a Chroma server of the client's own version.
    build: {context: ., target: embed-service}
    command: [chroma, run, --path, /data, --host, 0.0.0.0, --port, "8000"]
    volumes: ["chroma:/data"]
    networks: [index]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          connection = HTTPConnection("127.0.0.1:8000", timeout=5)
          connection.request("GET", "/api/v2/heartbeat")
          raise SystemExit(connection.getresponse().status != 200)
      interval: 15s
      timeout: 10s
      start_period: 1m

  postgres:
    <<: *process
    profiles: [replicas]
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: chaja
      # It refuses to start without one. Demanding it here would also stop those who run no replicas.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, chaja]
      interval: 5s
      start_period: 1m

configs:
  support:
    content: |
      name = "support"
      collection = "${CHAJA_COLLECTION:-policy}"

networks:
  database: {internal: true}
  index: {internal: true}

volumes:
  models:
  embed:
  orchestrator:
  embed-1:
  embed-2:
  orchestrator-1:
  orchestrator-2:
  chroma:
  postgres:
