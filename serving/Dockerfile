# The stock server with the exported models inside. From the project's root:
#   legal-keras export indian_ner indian_roles chinese_charges
#   docker build -f serving/Dockerfile -t legal-keras-serving:1 .
#   docker run --init -p 127.0.0.1:8500:8500 legal-keras-serving:1
FROM tensorflow/serving:2.20.0
COPY --chown=65534:65534 saved_models /models
COPY --chown=65534:65534 serving/models.config serving/batching.config /config/
USER 65534:65534
CMD ["--model_config_file=/config/models.config", "--grpc_max_threads=32", "--rest_api_timeout_in_ms=600000"]
