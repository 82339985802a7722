"""Families of neurons."""

from ridgelab_numerics.dictionaries.base import Clues, Dictionary
from ridgelab_numerics.dictionaries.cosine import Cosine
from ridgelab_numerics.dictionaries.relu import Relu
from ridgelab_numerics.domain import Domain
from ridgelab_schemas.dictionary import DictionarySpec, ReluSpec

__all__ = ["Clues", "Dictionary", "Relu", "make_dictionary"]


def make_dictionary(spec: DictionarySpec, domain: Domain) -> Dictionary:
    return Relu(spec.power, domain) if isinstance(spec, ReluSpec) else Cosine(spec.smoothness, domain)
