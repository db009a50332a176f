"""Tells the recorder of each step: a session run, a call of a traced function, or an eager optimizer update."""

import contextlib
import functools
from typing import Any, Callable, Dict, Iterator, List, Sequence, Set, Tuple

from . import frames, graphs
from .dealer import Dealer, Plan, Site
from .hooks import on_import, wrap
from .recorder import Recorder, on_main_thread
from .sketch import nudged
from .variables import Variables

# The module and the name of the base class of each generation of optimizers.
_OPTIMIZERS = (
    (r"tensorflow\.python\.training\.optimizer", "Optimizer"),
    (r".*keras.*\.(optimizer_v2|legacy)\.optimizer_v2", "OptimizerV2"),
    (r"(tf_)?keras(\.src)?\.optimizers\.optimizer", "_BaseOptimizer"),
    (r"keras\.src\.optimizers\.base_optimizer", "BaseOptimizer"),
)
_BOOKKEEPING = ("IsVariableInitialized", "VarIsInitializedOp")


class Steps:
    def __init__(self, recorder: Recorder, dealer: Dealer, sites: Dict[Any, Site], variables: Variables, nudge: int):
        self._recorder = recorder
        self._dealer = dealer
        self._sites = sites
        self._variables = variables
        self._nudge = nudge
        self._update_ops: Set[Any] = set()
        self._optimizer_classes: Set[type] = set()
        self._plans: Dict[Any, Tuple[Plan, int]] = {}
        self._in_optimizer = False

    def install(self) -> None:
        on_import(r"tensorflow\.python\.client\.session", self._patch_sessions)
        functions = r"tensorflow\.python\.eager\.(def_function|polymorphic_function\.polymorphic_function)"
        on_import(functions, lambda module: wrap(getattr(module, "Function", None), "__call__", self._call_function))
        on_import(r"tensorflow\.python\.ops\.resource_variable_ops", self._patch_variables)
        for pattern, base in _OPTIMIZERS:
            on_import(pattern, functools.partial(self._patch_optimizers, base))

    def _patch_variables(self, module: Any) -> None:
        for method in ("assign", "assign_add", "assign_sub"):
            wrap(getattr(module, "BaseResourceVariable", None), method, self._assign)

    def _assign(self, assign: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Eager code does this where a session took a step."""
        if not self._recorder.in_step and graphs.tensorflow().executing_eagerly():
            self._recorder.work += 1
        return assign(*args, **kwargs)

    def _patch_optimizers(self, base: str, module: Any) -> None:
        if hasattr(module, base):
            wrap(getattr(module, base), "__init__", self._construct_optimizer)

    def _construct_optimizer(self, construct: Callable[..., None], optimizer: Any, *args: Any, **kwargs: Any) -> None:
        """A subclass may apply gradients without its base class, so each class is patched when it is first used."""
        for owner in set(type(optimizer).__mro__) - self._optimizer_classes:
            self._optimizer_classes.add(owner)
            for method in {"apply", "apply_gradients"}.intersection(vars(owner)):
                wrap(owner, method, self._apply_gradients)
        construct(optimizer, *args, **kwargs)

    def _patch_sessions(self, module: Any) -> None:
        wrap(module.BaseSession, "_do_run", self._run_session)
        wrap(module.BaseSession._Callable, "__init__", _remember_options)
        wrap(module.BaseSession._Callable, "__call__", self._call_callable)

    def _run_session(
        self,
        run: Callable[..., Any],
        session: Any,
        handle: Any,
        targets: List[Any],
        fetches: List[Any],
        feeds: Any,
        *rest: Any,
    ) -> Any:
        if self._variables.reading or self._recorder.in_step or not on_main_thread():
            return run(session, handle, targets, fetches, feeds, *rest)
        fed = [(key.deref() if hasattr(key, "deref") else key).name for key in feeds]
        for key in list(feeds):
            feeds[key] = nudged(feeds[key], self._nudge)
        with self._session_step(session, [*targets, *(tensor.op for tensor in fetches)], fed):
            results = run(session, handle, targets, fetches, feeds, *rest)
        # Each version of Keras has its own habits of reading and setting variables.
        if not any("keras" in frames.module_of(frame) for frame in frames.library_stack()):
            self._recorder.step(_numeric(fetches, results))
        return results

    def _call_callable(self, call: Callable[..., Any], owner: Any, *feeds: Any, **options: Any) -> Any:
        """Keras in graph mode runs its steps this way."""
        if self._recorder.in_step or not on_main_thread():
            return call(owner, *feeds, **options)
        session, named = owner._session, owner.tf_migrate_options
        fetches = [session.graph.as_graph_element(name) for name in named.fetch]
        ops = [session.graph.get_operation_by_name(name.split(":")[0]) for name in (*named.target, *named.fetch)]
        with self._session_step(session, ops, named.feed):
            results = call(owner, *(nudged(feed, self._nudge) for feed in feeds), **options)
        self._recorder.step(_numeric(fetches, results))
        return results

    @contextlib.contextmanager
    def _session_step(self, session: Any, ops: List[Any], fed: Sequence[str]) -> Iterator[None]:
        key = (tuple(ops), tuple(fed))
        if key not in self._plans:
            running = graphs.ancestors(ops, set(fed)) if self._sites or self._update_ops else set()
            plan = Plan([self._sites[op] for op in running if op in self._sites])
            self._plans[key] = (plan, len(running & self._update_ops))
        plan, updates = self._plans[key]
        self._recorder.sessions = True
        self._variables.watch(session)
        self._dealer.begin(plan)
        with self._stepping():
            yield
        self._recorder.updates += updates

    def _call_function(self, call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if self._recorder.in_step or not on_main_thread() or not graphs.tensorflow().executing_eagerly():
            return call(*args, **kwargs)
        with self._stepping():
            results = call(*args, **kwargs)
        flat = graphs.tensorflow().nest.flatten(results)
        tensors = [result for result in flat if hasattr(result, "numpy") and result.dtype.name != "string"]
        name = getattr(args[0], "__name__", "a function")
        self._recorder.step(("the result of " + name, tensor) for tensor in tensors)
        return results

    def _apply_gradients(self, apply: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        apply = graphs.with_autograph(apply)
        if self._in_optimizer:
            return apply(*args, **kwargs)
        eager, outermost = graphs.tensorflow().executing_eagerly(), not self._recorder.in_step
        self._in_optimizer = True
        try:
            with self._stepping():
                result = apply(*args, **kwargs)
        finally:
            self._in_optimizer = False
        if eager:
            self._count_update()
            if outermost:
                self._recorder.step()
        elif not graphs.in_function():
            self._update_ops.add(getattr(result, "op", result))
        elif not graphs.in_xla():
            graphs.call_python(self._count_update, [], [])
        return result

    def _count_update(self) -> Any:
        import numpy

        self._recorder.updates += 1
        return numpy.int64(0)

    @contextlib.contextmanager
    def _stepping(self) -> Iterator[None]:
        before, self._recorder.in_step = self._recorder.in_step, True
        try:
            yield
        finally:
            self._recorder.in_step = before


def _remember_options(construct: Callable[..., None], owner: Any, session: Any, options: Any) -> None:
    construct(owner, session, options)
    owner.tf_migrate_options = options


def _numeric(fetches: Sequence[Any], results: Sequence[Any]) -> List[Tuple[str, Any]]:
    """Strings are left out: they hold paths and serialised summaries.

    So is the read of the global step that hooks add to a training run, which races with the update.
    """
    racing = fetches[0].graph.get_collection("global_step_read_op_cache") if fetches else []
    return [
        (tensor.name, result)
        for tensor, result in zip(fetches, results)
        if tensor.dtype.name != "string"
        and tensor.op.type not in _BOOKKEEPING
        and all(tensor is not it for it in racing)
    ]
