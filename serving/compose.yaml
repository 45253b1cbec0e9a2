# legal-keras export indian_ner chinese_charges && docker compose -f serving/compose.yaml up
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
