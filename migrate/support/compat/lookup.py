"""Vocabulary tables of `tf.contrib.lookup`, under their old argument names."""

from typing import Any, Optional

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import lookup_ops

IdTableWithHashBuckets = lookup_ops.IdTableWithHashBuckets
KeyValueTensorInitializer = tf.lookup.KeyValueTensorInitializer
MutableHashTable = lookup_ops.MutableHashTable
index_table_from_file = lookup_ops.index_table_from_file
index_to_string_table_from_file = lookup_ops.index_to_string_table_from_file


class HashTable(tf.lookup.StaticHashTable):
    @property
    def init(self) -> Any:
        return self.initializer


def index_table_from_tensor(mapping: Any, *args: Any, **kwargs: Any) -> Any:
    return lookup_ops.index_table_from_tensor(mapping, *args, **kwargs)


def index_to_string_table_from_tensor(mapping: Any, default_value: str = "UNK", name: Optional[str] = None) -> Any:
    return lookup_ops.index_to_string_table_from_tensor(mapping, default_value, name)


def string_to_index(tensor: Any, mapping: Any, default_value: int = -1, name: Optional[str] = None) -> Any:
    return index_table_from_tensor(mapping, default_value=default_value, name=name).lookup(tensor)


def index_to_string(tensor: Any, mapping: Any, default_value: str = "UNK", name: Optional[str] = None) -> Any:
    return index_to_string_table_from_tensor(mapping, default_value, name).lookup(tensor)
