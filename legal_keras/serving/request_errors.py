"""The errors that the server replies with."""

import logging

import grpc
import tensorflow as tf

from legal_keras.errors import first_line

logger = logging.getLogger(__name__)

Code = grpc.StatusCode
_CODES_BY_NUMBER = {code.value[0]: code for code in Code}  # TensorFlow uses gRPC's error numbers.


class RequestError(Exception):
    """Raised to reject a request, with the status `code` that TensorFlow Serving would return."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def as_request_error(error: Exception) -> RequestError:
    """Returns a new `RequestError` that names the cause of any error in handling a request."""
    if isinstance(error, RequestError):
        return RequestError(error.code, str(error))
    if isinstance(error, tf.errors.OpError):
        return RequestError(_CODES_BY_NUMBER[error.error_code], first_line(error))
    if isinstance(error, ValueError):
        return RequestError(Code.INVALID_ARGUMENT, first_line(error))
    logger.error("A request failed", exc_info=error)
    return RequestError(Code.INTERNAL, f"{type(error).__name__}: {first_line(error)}")
