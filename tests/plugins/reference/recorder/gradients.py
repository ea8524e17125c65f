"""PyTorch's gradients of a call's first result."""

import itertools
import re

import torch

# The result's gradient repeats these in row-major order, as it does in replay.cpp.
SEED = [1, -0.5, 2, 0.25, -1.5]
# A larger argument is written as a short cycle, and its gradient could not be.
MOST_ELEMENTS = 1000


def is_variable(formal, arg):
    constant = formal.name.startswith("running_")
    return torch.is_tensor(arg) and arg.is_floating_point() and not constant


def gradients(schema, args, run):
    """Each gradient by its argument's name. `run` gives the results for `args`."""
    if schema.is_mutable or re.search("(conv|pool|_norm).*_backward", schema.name):
        return {}  # a leaf takes no writes, and finite differences check the others
    if "batch_norm" in schema.name and args[0].numel() == 0:
        return {}  # PyTorch divides by 0, and the process ends
    if any(torch.is_tensor(arg) and arg.numel() > MOST_ELEMENTS for arg in args):
        return {}
    given = zip(schema.arguments, args, strict=False)
    leaves = {
        formal.name: arg.requires_grad_() for formal, arg in given if is_variable(formal, arg)
    }
    results = run(args)
    if isinstance(results, Exception) or not results or not results[0].requires_grad:
        return {}
    result = results[0]
    seed = torch.tensor(list(itertools.islice(itertools.cycle(SEED), result.numel())))
    try:
        found = torch.autograd.grad(
            result, leaves.values(), seed.to(result.dtype).view(result.shape), allow_unused=True
        )
    except (RuntimeError, IndexError):
        return {}  # PyTorch has no derivative for this call
    return {name: g.to_dense() for name, g in zip(leaves, found, strict=True) if g is not None}
