"""Runs a case in PyTorch, and gives the line that recorded_case.hpp describes."""

import itertools
import math

import torch

from .case import Tensor, dense_strides, reach
from .gradients import gradients

REFUSALS = (RuntimeError, IndexError, ValueError, TypeError)

# The causes of refusals that Opdock does not share, and words that PyTorch's message has for them.
CAUSES = {
    "dtype of out": [
        "Expected out t",
        "index_out",
        "Found dtype",
        "any only supports",
        "input and out to match",
    ],
    "overlap": ["single memory location"],
    "overflow": ["without overflow"],
    "zero divisor": ["ZeroDivisionError"],
    "bool operand": ["Subtraction"],
    "mixed parameters": ["mixed dtype", "expected scalar type", "needs_dynamic_casting"],
    "half_to_float": ["half to float"],
    "one output size": ["output_size must be 2"],
}


def overload(op):
    name, _, which = op.partition(".")
    return getattr(getattr(torch.ops.aten, name), which or "default")


def schema_of(op):
    return overload(op)._schema


def dtype_name(tensor):
    return str(tensor.dtype).removeprefix("torch.")


def to_torch(arg, earlier):
    if isinstance(arg, list):
        return [to_torch(item, earlier) for item in arg]
    if isinstance(arg, str):
        named = getattr(torch, arg, None)
        return named if isinstance(named, torch.dtype | torch.layout | torch.memory_format) else arg
    if not isinstance(arg, Tensor):
        return arg
    if arg.view_of is None:
        # Never empty, so that a view of it shows by its address.
        count = max(1, len(arg.values), reach(arg.sizes, arg.strides, arg.offset))
        values = list(itertools.islice(itertools.cycle(arg.values or [0]), count))
        storage = torch.tensor(values, dtype=getattr(torch, arg.dtype))
    else:
        storage = earlier[arg.view_of]
    strides = arg.strides or dense_strides(arg.sizes)
    return storage.as_strided(arg.sizes, strides, arg.offset).detach()


def arguments_of(case):
    args = []
    for arg in case.args:
        args.append(to_torch(arg, args))
    return args


def outcome(case, args=None):
    """The results, or PyTorch's error."""
    given = list(zip(schema_of(case.op).arguments, args or arguments_of(case), strict=False))
    positional = [arg for formal, arg in given if not formal.kwarg_only]
    named = {formal.name: arg for formal, arg in given if formal.kwarg_only}
    try:
        results = overload(case.op)(*positional, **named)
    except REFUSALS as error:
        return error
    if isinstance(results, torch.Tensor):
        return [results]
    # Opdock gives an empty tensor for a gradient that was not asked for.
    return [positional[0].new_empty(0) if result is None else result for result in results or []]


def number_text(number):
    return str(number) if isinstance(number, float) and not math.isfinite(number) else number


def element_texts(tensor):
    """Each element in row-major order, with the fewest digits that give it back."""
    flat = tensor.reshape(-1)
    if not flat.is_floating_point():
        return flat.long().tolist()
    values = flat.tolist()
    if flat.dtype != torch.float64:
        for digits in range(8, 0, -1):
            short = [float(f"{value:.{digits}g}") for value in flat.tolist()]
            same = (torch.tensor(short, dtype=torch.float64).to(flat.dtype) == flat).tolist()
            values = [new if ok else old for new, ok, old in zip(short, same, values, strict=True)]
    return [
        int(v) if repr(v).endswith(".0") and repr(v) != "-0.0" else number_text(v) for v in values
    ]


def tensor_text(dtype, values, sizes, strides, offset, view_of):
    optional = {"strides": strides, "offset": offset or None, "view_of": view_of}
    return {dtype: values, "sizes": sizes} | {k: v for k, v in optional.items() if v is not None}


def argument_text(arg):
    if isinstance(arg, list) and all(isinstance(item, bool) for item in arg):
        return [int(item) for item in arg]  # Opdock takes a list of bools as one of ints
    if isinstance(arg, list):
        return [argument_text(item) for item in arg]
    if not isinstance(arg, Tensor):
        return number_text(arg)
    values = element_texts(torch.tensor(arg.values, dtype=getattr(torch, arg.dtype)))
    return tensor_text(arg.dtype, values, arg.sizes, arg.strides, arg.offset, arg.view_of)


def result_text(result, args, specified):
    address = result.untyped_storage().data_ptr()
    shared = [
        i
        for i, arg in enumerate(args)
        if isinstance(arg, torch.Tensor) and arg.untyped_storage().data_ptr() == address
    ]
    return tensor_text(
        dtype_name(result),
        element_texts(result) if specified else None,
        list(result.shape),
        None if result.is_contiguous() else list(result.stride()),
        result.storage_offset(),
        shared[0] if shared else None,
    )


def tolerance(case, tensors):
    """Relative and absolute. The narrowest float among the arguments and results decides."""
    eps = max(torch.finfo(t.dtype).eps for t in tensors if t.is_floating_point())
    if case.op.endswith("out") and not all(t.is_floating_point() for t in tensors):
        eps = max(eps, torch.finfo(torch.float32).eps)  # integers compute in float32
    relative = eps * (1.5 if eps > 1e-4 else 4)
    return [float(f"{relative:.1g}"), float(f"{relative * case.floor:.1g}") or 0]


def gradients_text(case, tensors):
    found = gradients(schema_of(case.op), arguments_of(case), lambda args: outcome(case, args))
    if not found:
        return {}
    eps = max(torch.finfo(t.dtype).eps for t in tensors if t.is_floating_point())
    relative = eps * (4 if eps > 1e-4 else 16)
    sizes = (g.nan_to_num(0, 0, 0).abs().max().item() for g in found.values() if g.numel())
    within = [float(f"{relative * scale:.1g}") for scale in (1, max([1, *sizes]))]
    values = {name: element_texts(gradient) for name, gradient in found.items()}
    return {"gradients": values, "gradients_within": within}


def cause_of(error, keep_message):
    causes = (cause for cause, words in CAUSES.items() if any(w in str(error) for w in words))
    cause = next(causes, type(error).__name__)
    return f"{cause}: {str(error).splitlines()[0]}" if keep_message else cause


def record(case, keep_message):
    line = {"op": case.op, "args": argument_text(case.args)}
    args = arguments_of(case)
    results = outcome(case, args)
    if isinstance(results, Exception):
        return line | {"refused": cause_of(results, keep_message)}
    line["results"] = [result_text(result, args, case.specified) for result in results]
    tensors = [t for t in args + results if torch.is_tensor(t)]
    if case.floor is not None and results[0].is_floating_point():
        line["within"] = tolerance(case, tensors)
    return line | (gradients_text(case, tensors) if case.specified else {})
