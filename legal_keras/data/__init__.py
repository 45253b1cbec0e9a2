"""Files to records, with every input check. Nothing here imports TensorFlow."""

from legal_keras.data.annotations import read_entities
from legal_keras.data.augmentation import augment
from legal_keras.data.inputs import read_documents
from legal_keras.data.records import MAX_CHARACTERS, Document, Entity
from legal_keras.data.vectors import read_vectors

__all__ = [
    "MAX_CHARACTERS",
    "Document",
    "Entity",
    "augment",
    "read_documents",
    "read_entities",
    "read_vectors",
]
