"""What has become of `tf.contrib` and the tutorials. `tools/contrib_table.py` writes the table from real installs."""

import json
from functools import cache
from typing import Any

from migrate.analysis.dotted import prefixes_of, within
from migrate.compat.symbols import TABLES

TABLE = TABLES / "contrib.json"
REMOVED = ("tensorflow.contrib", "tensorflow.examples", "tensorflow.models")

_HIDDEN = "tensorflow.contrib.framework.python.ops.arg_scope"
"""Its package star-imports it, so outside an import's path the name means the function that it holds."""
_ESTIMATORS = "port the model to tf.estimator, which this tool keeps running, or to Keras"
_ADVICE = {
    "bayesflow": "use tensorflow-probability",
    "boosted_trees": "use tensorflow-decision-forests",
    "cudnn_rnn": "use tf.keras.layers.LSTM or GRU, which pick cuDNN by themselves, or the CudnnCompatible cells",
    "data": "use the methods of tf.data.Dataset",
    "distribute": "use tf.distribute",
    "distributions": "use tfp.distributions from tensorflow-probability",
    "eager": "use tf.keras.Model and tf.train.Checkpoint",
    "estimator": _ESTIMATORS,
    "factorization": "use sklearn.cluster or sklearn.mixture",
    "ffmpeg": "use tf.audio or tensorflow-io",
    "graph_editor": "use tf.recompute_grad to save memory, or tf.import_graph_def with input_map to rewire a graph",
    "image": "use tf.image or tf.raw_ops.ImageProjectiveTransformV3",
    "integrate": "use tfp.math.ode from tensorflow-probability",
    "layers": "use tf.feature_column or tf.keras.layers",
    "learn": _ESTIMATORS,
    "lookup": "use tf.lookup",
    "memory_stats": "use tf.config.experimental.get_memory_info",
    "mixed_precision": "use tf.train.experimental.enable_mixed_precision_graph_rewrite",
    "model_pruning": "use tensorflow-model-optimization",
    "opt": "use an optimizer of tf.train or tf.keras.optimizers",
    "predictor": "use tf.saved_model.load",
    "rnn": "write the cell as a subclass of tf.nn.rnn_cell.RNNCell",
    "seq2seq": "write it as a subclass of the helpers, decoders or mechanisms of tf.contrib.seq2seq, and migrate that",
    "tensor_forest": "use tensorflow-decision-forests",
    "tensorrt": "use tf.experimental.tensorrt",
    "tfprof": "use tf.profiler",
    "timeseries": _ESTIMATORS,
    "tpu": "use tf.distribute.TPUStrategy",
    "training": "use tf.data or tf.train",
}


@cache
def modules() -> dict[str, dict[str, Any]]:
    table: dict[str, dict[str, Any]] = json.loads(TABLE.read_text(encoding="utf-8"))
    return table


def members(module: str) -> list[str]:
    """All that the table knows to be in a module, its submodules included."""
    entry = modules().get(module, {})
    submodules = (name.rpartition(".")[2] for name in modules() if name.rpartition(".")[0] == module)
    return sorted(
        {*entry.get("kept", "").split(), *entry.get("moved", ()), *entry.get("blocked", "").split(), *submodules}
    )


def destinations(name: str) -> list[str]:
    """The names that now mean what this one did, best first; none for a blocker. Attributes at its end carry over."""
    module = next((prefix for prefix in prefixes_of(name) if prefix in modules()), None)
    if module is None:
        return []
    entry = modules()[module]
    if name == module:
        return destinations(f"{name}.arg_scope") if name == _HIDDEN else [entry["home"]] if "home" in entry else []
    member, dot, rest = name.removeprefix(f"{module}.").partition(".")
    found = [entry["moved"][member]] if member in entry.get("moved", ()) else []
    if member in entry.get("kept", "").split():
        found.append(f"{entry['home']}.{member}")
    return [place + dot + rest for place in found]


def lost_parameters(name: str) -> list[str]:
    """The parameters that the best destination does not take."""
    module, _, member = name.rpartition(".")
    line: str = modules().get(module, {}).get("lost", {}).get(member, "")
    return line.split()


def advice(name: str) -> str:
    if not within(name, "tensorflow.contrib"):
        return "copy the module from the tensorflow/models or tensorflow/examples repository"
    namespace = name.removeprefix("tensorflow.contrib.").partition(".")[0]
    return _ADVICE.get(namespace, "copy its source from TensorFlow 1.15 into the project, and migrate that")
