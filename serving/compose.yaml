# legal-keras export indian_ner indian_roles chinese_charges
# docker compose -f serving/compose.yaml up
services:
  serving:
    image: tensorflow/serving:2.20.0
    command:
      - --model_config_file=/config/models.config
      - --model_config_file_poll_wait_seconds=10
      - --grpc_max_threads=32
      - --rest_api_timeout_in_ms=600000
    init: true # the image's own process 1 ignores SIGTERM, so stopping would wait to kill it
    ports: # on loopback alone, since the server has no authentication
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
    volumes:
      - ../saved_models:/models:ro
      - ./:/config:ro
    restart: unless-stopped
  app: # add `--profile app` before `up`
    profiles: [app]
    build: {context: .., dockerfile: serving/app.Dockerfile}
    command: [--server=serving:8500]
    depends_on: [serving]
    init: true
    ports: # on loopback alone, since the app has no authentication either
      - 127.0.0.1:8000:8000
    restart: unless-stopped
