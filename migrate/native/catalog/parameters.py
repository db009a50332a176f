"""How the arguments of an op are passed to its TF2 form."""

from collections.abc import Sequence

from migrate.native.catalog.tensorflow import Entry

_RENAMED = {
    **dict.fromkeys(("reduction_indices", "reduction_axes", "dim", "dimension", "squeeze_dims", "concat_dim"), "axis"),
    **dict.fromkeys(("value", "string_tensor", "input_tensor"), "input"),
    **dict.fromkeys(("rate", "dilation_rate"), "dilations"),
    "keep_dims": "keepdims",
    "seq_dim": "seq_axis",
    "batch_dim": "batch_axis",
    "filter": "filters",
    "targets": "labels",
    "output_dtype": "dtype",
    "box_ind": "box_indices",
    "Targmax": "output_dtype",
    "preferred_dtype": "dtype_hint",
    "bytes": "input_bytes",
    "expand_nonconcat_dim": "expand_nonconcat_dims",
    "thresh": "threshold",
    "ksizes": "sizes",
    "tensor": "input",
    "input": "value",
    "pad": "paddings",
    "block_size": "block_shape",
}
# Hints that change no result.
_DROPPED = frozenset(
    {"use_cudnn_on_gpu", "validate_indices", "optimize", "partition_strategy", "_sentinel", "verify_shape"}
)
DROP = "-"


def new_keywords(entry: Entry, keywords: Sequence[str | None]) -> list[str | None] | None:
    """For each argument, its new keyword, None if it stays positional, or DROP. None if one has no place."""
    if entry.old_parameters == entry.new_parameters:
        return list(keywords)
    result: list[str | None] = []
    for position, keyword in enumerate(keywords):
        if keyword in ("*", "**") or position >= len(entry.old_parameters):
            return None
        old = keyword or entry.old_parameters[position]
        new = old if old in entry.new_parameters else _RENAMED.get(old)
        if new not in entry.new_parameters:
            if old not in _DROPPED:
                return None
            new = DROP
        stays = not keyword and not any(result) and entry.new_parameters[position : position + 1] == (new,)
        result.append(None if stays else new)
    named = [keyword for keyword in result if keyword not in (None, DROP)]
    return result if len(set(named)) == len(named) else None
