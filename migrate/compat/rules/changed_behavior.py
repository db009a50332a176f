"""Mends or reports the few things that `compat.v1` does differently from 1.15.

```diff
-if type(x) == tf.Tensor:
+if isinstance(x, tf.Tensor):
```

A graph tensor is now of a subclass, so the first test is always false. Regularization losses are now wrapped in a way
that `ExponentialMovingAverage` rejects, so those that are passed to it are unwrapped. Batch normalization of
five-dimensional inputs now keeps an unbiased moving variance, and gets a warning, as does a printed `GraphDef`.
A candidate sampler now refuses true classes outside its range, so it gets zeros where their counts are thrown away.
"""

import ast

from migrate.compat.calls import argument, keyword, literal
from migrate.compat.module import Module
from migrate.compat.rules._expressions import wrap_in
from migrate.source.edits import Edit

_NORMALIZATIONS = (".batch_normalization", ".BatchNormalization")
_SAMPLERS = tuple(f"tensorflow.{space}.fixed_unigram_candidate_sampler" for space in ("nn", "random"))
_FUSED = "for five-dimensional inputs the moving variance now differs from 1.15's; `fused=False` keeps it"


def apply(module: Module) -> None:
    if not module.context.tf1:
        return
    for name in module.names.free("type"):
        call = module.names.parent(name)
        if isinstance(call, ast.Call) and isinstance(test := module.names.parent(call), ast.Compare):
            _test_instance(module, test, call)
    if module.names.uses("tensorflow.train.ExponentialMovingAverage"):
        _unwrap_averaged_losses(module)
    for use in module.names.uses(*_SAMPLERS):
        if use.call:
            _blank_true_classes(module, use.call)
    for node in (*module.names.method_calls("as_graph_def"), *module.names.attributes("graph_def")):
        if getattr(getattr(module.names.parent(node), "func", None), "id", "") == "print":
            module.report(node, "warning", "a printed graph now has other version numbers, and some other ops")
    uses = module.names.uses("tensorflow.layers", "tensorflow.keras.layers")
    if any(use.name.lower().endswith(("conv3d", "conv3d_transpose", "conv3dtranspose")) for use in uses):
        for use in uses:
            if use.call and use.name.endswith(_NORMALIZATIONS) and not keyword(use.call, "fused"):
                module.report(use.node, "warning", _FUSED)


def _blank_true_classes(module: Module, call: ast.Call) -> None:
    """The draws do not depend on them."""
    classes = argument(call, 0, "true_classes")
    match module.names.parent(call):
        case ast.Assign([ast.Tuple([_, ast.Name("_"), _])]) if classes and "zeros_like" not in module.text.of(classes):
            wrap_in(module, classes, "tensorflow.zeros_like")


def _unwrap_averaged_losses(module: Module) -> None:
    names = module.names
    for node in (node for call in names.method_calls("apply") for item in call.args for node in ast.walk(item)):
        source = names.assigned_value(node) if isinstance(node, ast.Name) else node
        is_unwrapped = source is not None and isinstance(names.parent(source), ast.comprehension | ast.ListComp)
        if isinstance(source, ast.Call) and not is_unwrapped and _may_give_regularization_losses(module, source):
            start, end = module.text.span(source)
            opening = '[getattr(loss, "_master_tensor", loss) for loss in '
            module.edit(source, Edit(start, start, opening), Edit(end, end, "]"))


def _may_give_regularization_losses(module: Module, call: ast.Call) -> bool:
    function, key = module.names.resolve(call.func) or "", argument(call, 0, "key")
    if function != "tensorflow.get_collection" or key is None:
        return function.endswith(".get_regularization_losses")
    named = module.names.resolve(key) or literal(key)
    return named is None or str(named).lower().endswith("regularization_losses")


def _test_instance(module: Module, test: ast.Compare, call: ast.Call) -> None:
    if test.left is not call or len(call.args) != 1 or len(test.ops) != 1:
        return
    kind, value = test.comparators[0], module.text.of(call.args[0])
    kinds = kind.elts if isinstance(kind, ast.Tuple | ast.List) else [kind]
    if not any(module.names.resolve(item) == "tensorflow.Tensor" for item in kinds):
        return
    if len(kinds) == 1 and isinstance(test.ops[0], ast.Eq | ast.Is | ast.NotEq | ast.IsNot):
        negation = "" if isinstance(test.ops[0], ast.Eq | ast.Is) else "not "
        module.replace(test, f"{negation}isinstance({value}, {module.text.of(kind)})")
    else:
        module.report(test, "warning", "a graph tensor is now of a subclass of tf.Tensor: use `isinstance`")
