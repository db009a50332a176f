"""Lookup tables. They are filled when the model is built, so there is nothing left to initialise."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .effects import on_host
from .parts import remember

_LINE, _NUMBER = tf.lookup.TextFileIndex.WHOLE_LINE, tf.lookup.TextFileIndex.LINE_NUMBER


def _known(value: Any) -> Any:
    known = tf.get_static_value(value) if tf.is_tensor(value) else value
    if known is None and value is not None:
        raise NotImplementedError("the contents of a lookup table must be known when the model is built")
    return known


def _made(make: Callable[..., Any], *arguments: Any) -> Any:
    def first() -> Any:
        known = list(map(_known, arguments))
        with tf.init_scope():
            return make(*known)

    return remember(first)


def tables_initializer(name: str = "init_all_tables") -> Any:
    return on_host(lambda: None, name)


def KeyValueTensorInitializer(
    keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None, name: Any = None
) -> Any:
    return _made(tf.lookup.KeyValueTensorInitializer, keys, values, key_dtype, value_dtype)


def _table(kind: Any, *arguments: Any) -> Any:
    table, initializer = _made(kind, *arguments), tables_initializer()
    remember(lambda: vars(table).update(init=initializer, initializer=initializer))
    return table


def HashTable(initializer: Any, default_value: Any, name: Any = None) -> Any:
    return _table(tf.lookup.StaticHashTable, initializer, default_value)


def _of_ids(initializer: Any, num_oov_buckets: int, default_value: Any) -> Any:
    if num_oov_buckets:
        return _table(tf.lookup.StaticVocabularyTable, initializer, num_oov_buckets)
    return HashTable(initializer, default_value)


def index_table_from_file(
    vocabulary_file: Any, num_oov_buckets: int = 0, vocab_size: Any = None, default_value: Any = -1, *, name: Any = None
) -> Any:
    lines = _made(tf.lookup.TextFileInitializer, vocabulary_file, tf.string, _LINE, tf.int64, _NUMBER, vocab_size)
    return _of_ids(lines, num_oov_buckets, default_value)


def index_to_string_table_from_file(
    vocabulary_file: Any, vocab_size: Any = None, default_value: Any = "UNK", name: Any = None
) -> Any:
    lines = _made(tf.lookup.TextFileInitializer, vocabulary_file, tf.int64, _NUMBER, tf.string, _LINE, vocab_size)
    return HashTable(lines, default_value)


def index_table_from_tensor(
    mapping: Any, num_oov_buckets: int = 0, default_value: Any = -1, *, dtype: Any = tf.string, name: Any = None
) -> Any:
    keys = _known(mapping)
    return _of_ids(KeyValueTensorInitializer(keys, range(len(keys)), dtype, tf.int64), num_oov_buckets, default_value)


def index_to_string_table_from_tensor(mapping: Any, default_value: Any = "UNK", name: Any = None) -> Any:
    values = _known(mapping)
    return HashTable(KeyValueTensorInitializer(range(len(values)), values, tf.int64, tf.string), default_value)
