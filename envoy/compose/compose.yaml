# An agent, Envoy with Remit, a scripted provider and the console. In this folder: docker compose up
#
# REMIT_DEMO_ADDRESS is for running these commands without containers, all on that one loopback address.
name: remit-demo

x-demo: &demo
  build: {context: ../.., target: demo}
  init: true

services:
  # Signs the agent's descriptor, writes Envoy's config, and ends.
  setup:
    <<: *demo
    command:
      - demo-setup
      - --listen=${REMIT_DEMO_ADDRESS:-0.0.0.0}:10000
      - --upstream=anthropic=http://${REMIT_DEMO_ADDRESS:-provider}:8000
      - --console=http://${REMIT_DEMO_ADDRESS:-console}:8790
    volumes: ["work:/work"]

  provider:
    <<: *demo
    command: [remit-demo, provider, "${REMIT_DEMO_ADDRESS:-0.0.0.0}:8000"]

  console:
    <<: *demo
    command: [remit, serve, "--listen=${REMIT_DEMO_ADDRESS:-0.0.0.0}:8790"]
    # On a terminal it prints a link that logs you in.
    tty: true
    ports: ["127.0.0.1:8790:8790"]
    volumes: ["work:/work"]
    depends_on: {setup: {condition: service_completed_successfully}}

  envoy:
    image: envoyproxy/envoy:v1.40.2
    user: "65534"
    working_dir: /work
    entrypoint: [sh, -c]
    command:
      - >-
        REMIT_FILTER_TOKEN=$$(cat .remit/filter-token)
        exec envoy -c envoy.yaml --concurrency 1 --disable-hot-restart --log-level warn --file-flush-interval-msec 100
    volumes: ["work:/work:ro"]
    networks: [default, agent]
    depends_on:
      setup: {condition: service_completed_successfully}
      provider: {condition: service_started}
      console: {condition: service_started}

  agent:
    <<: *demo
    command: [demo-agent]
    environment:
      ANTHROPIC_BASE_URL: http://${REMIT_DEMO_ADDRESS:-envoy}:10000/anthropic
    networks: [agent]
    depends_on: [envoy]

networks:
  # Envoy is all that the agent can reach.
  agent: {internal: true}

volumes:
  work:
