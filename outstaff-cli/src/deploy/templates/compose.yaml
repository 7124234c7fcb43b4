name: {{team}}

x-build: &build
  context: {{root}}
  dockerfile: {{dockerfile}}
  additional_contexts:
    outstaff: ${OUTSTAFF_SOURCE:-./outstaff}

x-confined: &confined
  user: "10001:10001"
  read_only: true
  tmpfs: ["/tmp:exec"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 1m

services:
  office:
    <<: *confined
    image: {{team}}-office
    build: { <<: *build, target: office }
    environment:
      OUTSTAFF_PUBLIC_URL: ${OUTSTAFF_PUBLIC_URL:-http://127.0.0.1:8080}
    ports: [{{ports}}]
    volumes:
      - office:/var/lib/outstaff
      - ./secrets/office:/run/secrets/outstaff:ro
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8081/readyz"]
      interval: 10s
      start_period: 10m
      start_interval: 1s
    deploy:
      resources:
        limits: { cpus: "2", memory: 2g, pids: 2048 }
{{agents}}
volumes:
  office:
{{volumes}}