"""From a PyTorch model to a Module, through torch.export and torch-mlir."""

import io
import logging
import re
import traceback
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from dataclasses import replace
from importlib import import_module
from types import FunctionType
from typing import Any

import ml_dtypes
import numpy as np

from ..errors import HloVizError, LimitError
from ..ir import Module, Region, SourceLocation, Value
from ..ir.python_lines import with_python_lines
from ..ir.source import users_frame
from ..ir.syntax import shorten
from ..ir.torch_models import is_torch_model
from .reading.diagnostics import first_message
from .reading.lifting import lift
from .reading.limits import MAX_INPUT_BYTES, require_size
from .reading.locations import from_the_users_frame, read_location
from .reading.naming import ParsedText, UniqueNames
from .reading.programs import generic_form
from .worker import WorkerLost, run_isolated

_PIPELINE = """builtin.module(
    func.func(torch-match-quantized-custom-ops),
    torchdynamo-export-to-torch-backend-pipeline,
    torch-backend-to-stablehlo-backend-pipeline{allow-non-finites=true})"""
_SECONDS = 600
_GENERIC = {"print_generic_op_form": True, "enable_debug_info": True}
_TORCH_OP = re.compile(r'"torch\.(aten\.[\w.]+)".* (loc\(.*)')
_IN_TORCH = re.compile(r"-packages[/\\]torch[/\\]")
_FRAME = re.compile(r'File "(.*)", line (\d+), in (.*)')


def from_torch(model: Any, /, *tensors: Any, **named: Any) -> Module:
    """The StableHLO of a `torch.nn.Module`, or of a function of tensors, for tensors like these.

    `main` takes the tensors among the arguments, in order, and `module.arguments` holds them as NumPy arrays.
    Other arguments are fixed at their values. The weights become constants, of 128 MB at most, and each keeps
    its name unless another has the same numbers.

    An op's source is the line in your own `forward`, and its scope is the layer, as in `Mlp/hidden/mm`. A
    model that is all PyTorch's own layers has the line of your call.

    A model that changes a buffer as it runs, as a batch norm does in training, is refused: call `.eval()`
    first. That also turns off dropout, whose random numbers can be drawn but not run.
    """
    torch, fx = _import("torch"), _import("torch_mlir.fx")
    if not callable(model) or isinstance(model, type):
        given = f"the class {model.__name__}" if isinstance(model, type) else f"a {type(model).__name__}"
        raise HloVizError(
            f"from_torch takes a model and its tensors, as in viz.from_torch(model, x), not {given}"
        )
    name = getattr(model, "__name__", type(model).__name__)
    trees = torch.utils._pytree
    leaves = trees.tree_leaves((tensors, named))
    if any(hasattr(leaf, "__array__") and not torch.is_tensor(leaf) for leaf in leaves):
        raise HloVizError("from_torch takes PyTorch's tensors: make one of an array with torch.as_tensor(x)")
    # Given one tensor twice, PyTorch would read one argument for both.
    tensors, named = trees.tree_map_only(torch.Tensor, lambda each: each.detach().clone(), (tensors, named))
    weights = _weights(model, name)
    caller = traceback.extract_stack(limit=2)[0]
    with _quietly():
        program = _export(torch, fx, model, name, tensors, named)
        source = _NodeSource(program, name, SourceLocation(caller.filename, caller.lineno or 0, 0))
        text = _lower(fx, program, source, name)
    require_size(len(text), f"the program of {name}")
    module, _ = lift(generic_form(text, ParsedText(text, f"torch-mlir's program of {name}"), None), source)
    inputs = [leaf for leaf in leaves if torch.is_tensor(leaf)]
    module = _with_names(module, _input_names(program), _names_by_content(torch, weights))
    return with_python_lines(replace(module, arguments=tuple(_array(torch, each) for each in inputs)))


def _import(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        cure = 'install the "torch" extra, or pip install torch torch-mlir'
        raise HloVizError(f"from_torch needs PyTorch and torch-mlir ({error}): {cure}") from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Hides PyTorch's warnings about itself, and the graphs and the traceback that it prints on an error."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with redirect_stderr(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            yield
    finally:
        logging.disable(level)


def _weights(model: Any, name: str) -> dict[str, Any]:
    weights = dict([*model.named_parameters(), *model.named_buffers()]) if is_torch_model(model) else {}
    size, limit = sum(each.nbytes for each in weights.values()), MAX_INPUT_BYTES // 2  # A byte is two digits.
    if size > limit:
        raise LimitError(
            f"{name} has {size // 10**6:,} MB of weights, past the limit of {limit // 10**6} MB. "
            "Pass one of its layers, or a narrower model."
        )
    return weights


def _export(torch: Any, fx: Any, model: Any, name: str, tensors: Any, named: Any) -> Any:
    if not is_torch_model(model):
        model = _as_model(torch, model)
    try:
        program = torch.export.export(model, tensors, named).run_decompositions(fx.get_decomposition_table())
    except Exception as error:
        raise HloVizError(f"PyTorch can't export {name}{_cause(error)}") from error
    signature = program.graph_signature
    if changed := [*signature.buffers_to_mutate.values(), *signature.user_inputs_to_mutate.values()]:
        cure = (
            "call .eval() on it first" if signature.buffers_to_mutate and model.training else "work on a copy"
        )
        raise HloVizError(f"{name} changes {changed[0]} in place, which a program of values can't: {cure}")
    _drop_fixed_arguments(program)
    # torch-mlir looks for every buffer among those that a checkpoint would hold.
    program.state_dict.update({name: program.constants[name] for name in signature.non_persistent_buffers})
    return program


def _cause(error: Exception) -> str:
    """The user's last line on the way to the error, if there is one, and what went wrong."""
    frame = users_frame(error)
    where = f", at {SourceLocation(frame.filename, frame.lineno or 0, 0)}" if frame else ""
    if type(error).__name__ == "GuardOnDataDependentSymNode":
        cure = "For an if, use torch.where"
        return f"{where}: an if, a loop or a size depends on a tensor's values, not yet known. {cure}"
    reason = shorten(str(error).strip().partition("\n\n")[0], 600)
    return f"{where}: {type(error).__name__}: {reason}"


def _as_model(torch: Any, function: Any) -> Any:
    """A model around a function. PyTorch notes only the lines of functions that are named `forward`."""
    model = torch.nn.Module()
    model.forward = function
    if isinstance(function, FunctionType):
        code, scope = function.__code__.replace(co_name="forward"), function.__globals__
        model.forward = FunctionType(code, scope, None, function.__defaults__, function.__closure__)
        model.forward.__kwdefaults__ = function.__kwdefaults__
    return model


def _drop_fixed_arguments(program: Any) -> None:
    """Removes the arguments that are no tensors. PyTorch has put in their values already."""
    specs = program.graph_signature.input_specs
    for spec, node in list(zip(specs, program.graph.find_nodes(op="placeholder"), strict=True)):
        if type(spec.arg).__name__ == "ConstantArgument" and not node.users:
            specs.remove(spec)
            program.graph.erase_node(node)


class _NodeSource(ParsedText):
    """The place in the user's code of each of PyTorch's nodes.

    torch-mlir keeps only files and lines. So a node crosses it as a number, which is looked up here.
    """

    def __init__(self, program: Any, name: str, caller: SourceLocation) -> None:
        super().__init__("", name)
        self.places: list[SourceLocation | None] = [None]
        for _, graph in program.graph_module.named_modules():
            for node in getattr(getattr(graph, "graph", None), "nodes", ()):
                if node.op == "call_function":
                    self.places.append(_place(node, name, caller))
                    node.meta["stack_trace"] = f'File "node", line {len(self.places) - 1},'

    def locate(self, location: str, own: str | None) -> SourceLocation | None:
        found = read_location(location)
        return self.places[found.line] if found and found.file == "node" else None


def _place(node: Any, name: str, caller: SourceLocation) -> SourceLocation | None:
    """Where a node was written. For a model that is all PyTorch's own layers, that is the `caller`."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    stack = tuple(SourceLocation(file, int(line), 0, function) for file, line, function in reversed(frames))
    if not stack:
        return None
    layers = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    path = layers[-1] if layers else ""
    op = getattr(node.target, "__name__", "").partition(".")[0]
    place = caller if all(_IN_TORCH.search(frame.file) for frame in stack) else from_the_users_frame(stack)
    return place._replace(scope="/".join(filter(None, (name, *path.split("."), op))))


def _lower(fx: Any, program: Any, source: _NodeSource, name: str) -> str:
    bytecode = io.BytesIO()
    problem = f"torch-mlir can't turn {name} into StableHLO"
    try:
        fx.export_and_import(program, decomposition_table={}).operation.write_bytecode(bytecode)
    except Exception as error:
        raise HloVizError(f"{problem}: {type(error).__name__}: {shorten(str(error), 300)}") from error
    try:
        text, location, reason = run_isolated(_run_pipeline, bytecode.getvalue(), seconds=_SECONDS)
    except WorkerLost as lost:
        raise HloVizError(f"{problem}: it {lost}") from None
    if not text:
        place = source.locate(location, None)
        where = f", at {place} in {place.scope}" if place else ""
        raise HloVizError(f"{problem}{where}: {shorten(reason, 300)}")
    return text


def _run_pipeline(bytecode: bytes) -> tuple[str, str, str]:
    """The StableHLO, or else a complaint's place and words. Some ops crash it, so the worker runs it."""
    ir = import_module("torch_mlir.ir")
    with ir.Context() as context:
        import_module("torch_mlir.dialects.torch").register_dialect(context)
        parsed = ir.Module.parse(bytecode).operation
        try:
            import_module("torch_mlir.passmanager").PassManager.parse(_PIPELINE).run(parsed)
        except ir.MLIRError as error:
            blamed = "".join(str(each.location) for each in error.error_diagnostics[:1])
            reason = first_message(error)
            # The last pass stumbles on the constants of an op that the passes before it left.
            if "torch.constant" in reason:
                text = parsed.get_asm(large_elements_limit=0, use_local_scope=True, **_GENERIC)
                if left := _TORCH_OP.search(text):
                    blamed, reason = left[2], f"it has no way to do {left[1]}"
            return "", blamed, reason
        return parsed.get_asm(**_GENERIC), "", ""


def _array(torch: Any, tensor: Any) -> Any:
    """A copy of a tensor as a NumPy array, by way of its bytes, since NumPy lacks some of PyTorch's types."""
    dtype = str(tensor.dtype).removeprefix("torch.")
    raw = tensor.detach().cpu().resolve_conj().contiguous().reshape(-1).view(torch.uint8).numpy()
    return raw.view(np.dtype(getattr(ml_dtypes, dtype, dtype))).reshape(tuple(tensor.shape)).copy()


def _input_names(program: Any) -> list[str]:
    return [spec.arg.name for spec in program.graph_signature.input_specs if spec.kind.name == "USER_INPUT"]


def _names_by_content(torch: Any, weights: Mapping[str, Any]) -> dict[bytes | None, str]:
    """The weights' names by their bytes, where those are unique. torch-mlir drops the names."""
    alike = defaultdict(list)
    for name, weight in weights.items():
        alike[_array(torch, weight).tobytes()].append(name if name[0].isalpha() else f"layer{name}")
    return {content: names[0] for content, names in alike.items() if len(names) == 1}


def _with_names(module: Module, inputs: list[str], weights: Mapping[bytes | None, str]) -> Module:
    """The module with PyTorch's names for its arguments and weights."""
    main = module.functions["main"]
    block, names = main.regions[0].block, UniqueNames()

    def wishes() -> Iterator[tuple[Value, str]]:
        yield from zip(block.arguments, inputs, strict=False)
        for op in block.ops:
            if op.info.constant and (name := weights.get(op.attributes["value"].blob)):
                yield op.result, re.sub(r"[^\w.]", "_", name, flags=re.A)

    names.taken.update(value.name for op in main.walk() for value in op.results)
    renamed = {value: replace(value, name=names.unique(name)) for value, name in wishes()}
    ops = (
        replace(op.substitute(renamed), results=tuple(renamed.get(v, v) for v in op.results))
        for op in block.ops
    )
    block = replace(block, arguments=tuple(renamed.get(v, v) for v in block.arguments), ops=tuple(ops))
    top = module.op.regions[0].block
    top_ops = tuple(replace(op, regions=(Region((block,)),)) if op is main else op for op in top.ops)
    return replace(module, op=replace(module.op, regions=(Region((replace(top, ops=top_ops),)),)))
