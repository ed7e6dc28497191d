"""Turns a function and NumPy arrays into a peer's call, with all conversion done beforehand."""

# Parts of JAX have no annotations.
# mypy: allow-untyped-calls

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .case import Array, Call
from .machine import CORES


def as_tensor(array: Array) -> Any:
    """A PyTorch tensor on the same memory."""
    import torch

    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def torch_call(function: Callable[..., Any], *arrays: Array) -> Call:
    return partial(function, *map(as_tensor, arrays))


def torch_gradient_call(loss: Callable[..., Any], y: Array, *predictions: Array) -> Call:
    """Calls `loss(y, *predictions)`; gives the loss and its gradient for each prediction."""
    import torch

    truth = as_tensor(y)
    leaves = [as_tensor(array).requires_grad_() for array in predictions]

    def call() -> tuple[Any, ...]:
        value = loss(truth, *leaves)
        return value.detach(), *torch.autograd.grad(value, leaves)

    return call


def jax_call(function: Callable[..., Any], *arrays: Array | list[Array]) -> Call:
    """Compiled and warmed, and waits for its result."""
    import jax

    # 64-bit mode is global and also widens labels and indices, so only float64 cases pay for it.
    leaves = jax.tree.leaves(arrays)
    jax.config.update("jax_enable_x64", any(array.dtype == np.float64 for array in leaves))
    arguments = jax.tree.map(jax.numpy.asarray, arrays)
    compiled = jax.jit(function)
    returns_tuple = isinstance(jax.block_until_ready(compiled(*arguments)), tuple)
    if returns_tuple:
        return lambda: jax.block_until_ready(compiled(*arguments))
    return lambda: compiled(*arguments).block_until_ready()  # Skips walking a tree of results.


def jax_gradient_call(
    loss: Callable[..., Any], y: Array | list[Array], *predictions: Array
) -> Call:
    """Calls `loss(y, *predictions)`; gives the loss and its gradient for each prediction."""
    import jax

    def value_and_gradients(*arguments: Any) -> tuple[Any, ...]:
        value, gradients = jax.value_and_grad(loss, tuple(range(1, len(arguments))))(*arguments)
        return value, *gradients

    return jax_call(value_and_gradients, y, *predictions)


def onnx_call(*nodes: str, reuse_buffers: bool = True, **inputs: Array) -> Call:
    """Runs nodes in ONNX's text syntax, the last of which defines `result`.

    ONNX Runtime recycles its output buffer, as `out=` does. Turn `reuse_buffers` off to set it
    against calls that pay for a new array.
    """
    import onnxruntime
    from onnx import helper, parser

    graph = helper.make_graph(
        [parser.parse_node(node) for node in nodes],
        "peer",
        [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
            )
            for name, array in inputs.items()
        ],
        [helper.make_empty_tensor_value_info("result")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = reuse_buffers
    options.intra_op_num_threads = CORES
    options.log_severity_level = 3
    # Otherwise its workers spin on after a run, and take cores from the next side.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    runtime = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    call = partial(runtime.run, ["result"], inputs)
    call()  # It plans its buffers in the first run and allocates them in the second.
    return call


def polars_call(function: Callable[..., Any], *arrays: Array) -> Call:
    import polars

    return partial(function, *map(polars.Series, arrays))
