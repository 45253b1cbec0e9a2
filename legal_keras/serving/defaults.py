"""The defaults that `Server` and the command line share. They import no TensorFlow."""

FOLDER = "saved_models"
HOST = "127.0.0.1"
GRPC_PORT, REST_PORT = 8500, 8501
VERSIONS = 1
QUEUE_SIZE = 64
