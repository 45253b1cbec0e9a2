"""Finds a judgment's bench, parties, lawyers and witnesses."""

from legal_keras.linking.people.grouping import find_people
from legal_keras.linking.people.parties import find_parties

__all__ = ["find_parties", "find_people"]
