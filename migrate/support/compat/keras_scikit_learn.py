"""`KerasClassifier` and `KerasRegressor`, for scikit-learn of any age."""

import copy
import inspect
from typing import Any, Callable, Dict, Optional

import numpy as np

# Named here, since the signatures of these methods now depend on how TensorFlow was set up.
_PREDICT = ("batch_size", "verbose", "steps")
_EVALUATE = (*_PREDICT, "sample_weight")
_FIT = (
    "batch_size", "epochs", "verbose", "callbacks", "validation_split", "validation_data", "shuffle", "class_weight",
    "sample_weight", "initial_epoch", "steps_per_epoch", "validation_steps",
)  # fmt: skip


def _takes(function: Callable[..., Any], name: str) -> bool:
    parameter = inspect.signature(function).parameters.get(name)
    return parameter is not None and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)


class BaseWrapper:
    """`build_fn` returns a compiled model. Each parameter goes to it, to `fit` and to `predict`, if they take it."""

    def __init__(self, build_fn: Any = None, **sk_params: Any) -> None:
        self.build_fn, self.sk_params = build_fn, sk_params
        self.check_params(sk_params)

    def check_params(self, params: Dict[str, Any]) -> None:
        for name in params:
            # `nb_epoch` was accepted, and had no effect.
            if name not in (*_FIT, *_EVALUATE, "nb_epoch") and not _takes(self._builder(), name):
                raise ValueError("{} is not a legal parameter".format(name))

    def get_params(self, **_: Any) -> Dict[str, Any]:
        return dict(self.sk_params, build_fn=self.build_fn)

    def set_params(self, **params: Any) -> Any:
        self.check_params(params)
        self.sk_params.update(params)
        return self

    def filter_sk_params(self, fn: Callable[..., Any], override: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        return dict({name: value for name, value in self.sk_params.items() if _takes(fn, name)}, **(override or {}))

    def fit(self, x: Any, y: Any, **keywords: Any) -> Any:
        """Returns the history, not the estimator."""
        self.model = self._builder()(**self.filter_sk_params(self._builder()))
        settings = dict(copy.deepcopy(self._settings(_FIT)), **keywords)
        if "nb_epoch" in settings:
            settings["epochs"] = settings.pop("nb_epoch")
        return self.model.fit(x, self._targets(y), **settings)

    def _builder(self) -> Any:
        return self if self.build_fn is None else self.build_fn

    def _settings(self, names: Any, **given: Any) -> Dict[str, Any]:
        return dict({name: value for name, value in self.sk_params.items() if name in names}, **given)

    def _targets(self, y: Any) -> Any:
        is_one_hot = getattr(self.model.loss, "__name__", self.model.loss) == "categorical_crossentropy"
        return np.eye(int(np.max(y)) + 1, dtype="float32")[np.asarray(y, int)] if is_one_hot and np.ndim(y) != 2 else y

    def _predict(self, x: Any, keywords: Dict[str, Any]) -> Any:
        return self.model.predict(x, **self._settings(_PREDICT, **keywords))

    def _evaluate(self, x: Any, y: Any, keywords: Dict[str, Any]) -> Any:
        return list(np.ravel(self.model.evaluate(x, y, **self._settings(_EVALUATE, **keywords))))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model")

    @property
    def _estimator_type(self) -> Optional[str]:
        """Until it is fitted it is no classifier, so that `cv=3` goes on making folds that are not stratified."""
        return "classifier" if hasattr(self, "classes_") else None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(self._estimator_type, TargetTags(required=False))


class KerasClassifier(BaseWrapper):
    def fit(self, x: Any, y: Any, sample_weight: Any = None, **keywords: Any) -> Any:
        y = np.asarray(y)
        if y.ndim > 2:
            raise ValueError("Invalid shape for y: {}".format(y.shape))
        if y.ndim == 2 and y.shape[1] > 1:
            self.classes_ = np.arange(y.shape[1])
        else:
            self.classes_ = np.unique(y)
            y = np.searchsorted(self.classes_, y)
        self.n_classes_ = len(self.classes_)
        if sample_weight is not None:
            keywords["sample_weight"] = sample_weight
        return super().fit(x, y, **keywords)

    def predict(self, x: Any, **keywords: Any) -> Any:
        scores = self._predict(x, keywords)
        return self.classes_[scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")]

    def predict_proba(self, x: Any, **keywords: Any) -> Any:
        scores = self._predict(x, keywords)
        return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores

    def score(self, x: Any, y: Any, **keywords: Any) -> Any:
        values = self._evaluate(x, self._targets(np.searchsorted(self.classes_, y)), keywords)
        for name, value in zip(self.model.metrics_names, values):
            if name in ("acc", "accuracy"):
                return float(value)
        raise ValueError('The model reports no accuracy: compile it with `metrics=["accuracy"]`')


class KerasRegressor(BaseWrapper):
    def predict(self, x: Any, **keywords: Any) -> Any:
        return np.squeeze(self._predict(x, keywords))

    def score(self, x: Any, y: Any, **keywords: Any) -> Any:
        """Minus the loss, since scikit-learn takes more for better."""
        return -self._evaluate(x, y, keywords)[0]
