"""TF1's settings, for code that still passes them around. They have no effect; `tf.config` is their successor."""

from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.config_pb2 import (
    ConfigProto,
    GPUOptions,
    GraphOptions,
    OptimizerOptions,
    RunMetadata,
    RunOptions,
)

__all__ = [
    "ConfigProto",
    "GPUOptions",
    "GraphOptions",
    "ModeKeys",
    "NodeDef",
    "OptimizerOptions",
    "RunMetadata",
    "RunOptions",
]


class ModeKeys:
    TRAIN, EVAL, PREDICT, INFER = "train", "eval", "infer", "infer"
