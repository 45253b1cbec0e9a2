"""Keras 3 models for legal text, from `model.fit` to a gRPC reply.

Each name is imported when it is first used, since TensorFlow takes seconds to import.
`__init__.pyi` lists the names.
"""

import lazy_loader

from legal_keras.registration import register_with_keras

__version__ = "0.2.0.dev0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_with_keras()
