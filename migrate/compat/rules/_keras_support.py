"""Which names of old Keras the support modules stand in for. The rules that follow the tables leave these alone."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from migrate.analysis.dotted import within
from migrate.analysis.imports import Binding
from migrate.analysis.names import Use
from migrate.compat import symbols
from migrate.compat.calls import argument, keyword, literal
from migrate.compat.module import Module
from migrate.compat.survey import KERAS

OPTIMIZERS = ("SGD", "RMSprop", "Adagrad", "Adadelta", "Adam", "Adamax", "Nadam")
COUNT_STEPS = ("Adam", "Adamax", "Nadam")
VARIABLE_MAKERS = ("tensorflow.Variable", "tensorflow.get_variable", "tensorflow.layers", "tensorflow.contrib")
_DECAY_POSITIONS = {"SGD": 2, "RMSprop": 3, "Adagrad": 2, "Adadelta": 3}


class Supplied(NamedTuple):
    part: str
    """The leading part of the old name that is replaced."""
    twin: str


def _members(module: str, names: str) -> dict[str, str]:
    return {name: f"{module}.{name}" for name in names.split()}


_LOADERS = "load_model model_from_json model_from_yaml"
# By the last part of a name, since Keras had each under several paths.
_GONE = {
    **_members("tf1_keras_scikit_learn", "BaseWrapper KerasClassifier KerasRegressor"),
    **_members("tf1_keras_multi_gpu", "multi_gpu_model _get_available_gpus"),
    **_members(
        "tf1_keras_hdf5",
        "load_weights_from_hdf5_group load_weights_from_hdf5_group_by_name save_weights_to_hdf5_group"
        " preprocess_weights_for_loading",
    ),
    "__version__": "tf1_keras.KERAS_VERSION",
    "_BACKEND": "tf1_keras.BACKEND",
    "_Merge": "tf1_keras_layers._Merge",
    "interfaces": "tf1_keras.interfaces",
}
_MODULES = {"scikit_learn": "tf1_keras_scikit_learn", "multi_gpu_utils": "tf1_keras_multi_gpu"}
# What Keras 2.2's backend imported for itself, and programs reached through it.
_BACKEND_MODULES = {
    "control_flow_ops": "tensorflow",
    "functional_ops": "tensorflow",
    "tensor_array_ops": "tensorflow",
    "tf_ops": "tensorflow",
    "ctc": "tensorflow.nn",
}


def supplied(module: Module, item: Use | Binding) -> Supplied | None:
    name = item.name
    if "keras" not in name or not module.context.tf1 or not within(name, *KERAS):
        return None
    parts = name.split(".")
    if "backend" in parts and (found := _through_backend(parts)):
        return found
    for index, member in enumerate(parts):
        # Code that already names `compat.v1` has been migrated, and keeps all that still exists there.
        twin = _GONE.get(member) or (None if item.explicit_v1 else _changed(module, member, parts[:index]))
        if twin := twin or (_MODULES.get(member) if index == len(parts) - 1 else None):
            return Supplied(".".join(parts[: index + 1]), twin)
    return None


def is_taken_over(module: Module, binding: Binding) -> bool:
    """Whether the import names such a thing, or a module of which the file uses nothing else."""
    if not within(binding.name, *KERAS) or binding.name in KERAS:
        return False
    if supplied(module, binding):
        return not binding.binds_root
    uses = [use for use in module.names.uses(*KERAS) if use.binding == binding]
    is_plain = binding.local != "*" and not binding.binds_root
    is_private = symbols.twin(binding.name) != f"tensorflow.{binding.name}" and symbols.changed_part(binding.name)
    return bool(is_plain and is_private and uses) and all(supplied(module, use) for use in uses)


def _through_backend(parts: list[str]) -> Supplied | None:
    for index, member in enumerate(parts[:-1]):
        twin = f"{_BACKEND_MODULES.get(member)}.{parts[index + 1]}"
        if member in _BACKEND_MODULES and twin in symbols.public_names():
            return Supplied(".".join(parts[: index + 2]), twin)
    return None


def _changed(module: Module, member: str, path: list[str]) -> str | None:
    is_standalone = path[:1] == ["keras"]
    # The old classes build graphs, which a file that leaves eager execution alone cannot count on.
    is_graph = not module.context.shared
    if member in _LOADERS.split():
        return f"tf1_keras_{'models' if is_standalone and is_graph else 'lambdas'}.{member}"
    if member == "function" and "backend" in path:
        is_changed = (is_standalone and is_graph) or any(map(_may_lack_outputs, _calls(module, member)))
        return "tf1_keras.function" if is_changed else None
    if member == "apply_affine_transform":
        return f"shared_affine.{member}"
    if member == "batch_dot" and "backend" in path:
        return "tf1_keras.batch_dot"
    if is_standalone and member in ("cosine", "cosine_proximity"):
        return "tf1_keras.cosine_proximity"
    if is_standalone and is_graph and [*path[-1:], member] == ["optimizers", "get"]:
        return "tf1_keras_optimizers.get"
    if path[-1:] == ["optimizers"] and (is_standalone or "python" in path):
        optimizer = next((it for it in OPTIMIZERS if it.lower() == member.lower()), None)
        if member == "Optimizer" or (optimizer and is_standalone and needs_old_optimizer(module, optimizer)):
            return f"tf1_keras_optimizers.{optimizer or member}"
    if is_standalone and is_graph and member in _LAYERS and _LAYERS[member](module):
        return f"tf1_keras_layers.{member}"
    return None


def needs_old_optimizer(module: Module, optimizer: str) -> bool:
    """Whether today's class of that name would fail in this file, or take other steps."""
    uses = [it for it in module.names.uses("keras") if it.name.rpartition(".")[2].lower() == optimizer.lower()]
    calls = [use.call for use in uses if use.call]
    if any(isinstance(module.names.parent(use.node), ast.ClassDef) for use in uses):
        return True
    # Only Keras 2.3 knew `learning_rate`, and it had the optimizers of today.
    if module.context.shared or any(keyword(call, "learning_rate") for call in calls):
        return False
    if optimizer in COUNT_STEPS or module.names.method_calls("get_updates", "get_gradients"):
        return True
    decays = (argument(call, _DECAY_POSITIONS[optimizer], "decay") for call in calls)
    if any(it is not None and literal(it) != 0 for it in decays) or any(keyword(it, "clipnorm") for it in calls):
        return True
    # Today these two leave the rows of an embedding alone that a batch does not use.
    has_momentum = optimizer == "SGD" and any(argument(call, 1, "momentum") for call in calls)
    return (has_momentum or optimizer == "Adadelta") and bool(_calls(module, "Embedding"))


def _calls(module: Module, member: str) -> list[ast.Call]:
    return [use.call for use in module.names.uses(*KERAS) if use.call and use.name.endswith(f".{member}")]


def _may_lack_outputs(call: ast.Call) -> bool:
    return argument(call, 2, "updates") is not None and not getattr(argument(call, 1, "outputs"), "elts", None)


def _needs_old_lambda(module: Module) -> bool:
    calls = _calls(module, "Lambda")
    makes_variables = module.names.uses(*VARIABLE_MAKERS) or _calls(module, "variable")
    return bool(calls and makes_variables) or any(argument(call, 1, "output_shape") for call in calls)


_LAYERS: dict[str, Callable[[Module], bool]] = {"BatchNormalization": lambda module: True, "Lambda": _needs_old_lambda}
