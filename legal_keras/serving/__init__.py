"""A client for TensorFlow Serving, and a small embedded server that speaks its protocol."""

from legal_keras.serving.client import Client
from legal_keras.serving.server import Server

__all__ = ["Client", "Server"]
