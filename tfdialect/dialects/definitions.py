"""`define`, which says in one call all that is known of a `tf` op beyond its signature.

Every hook has one calling convention: the operands by position, and attributes by keyword, as Python values.
A hook may also ask for `op`, `result_count`, `result_shapes` and `result_dtype`. It states a condition
with `require`. docs/adding-an-op.md has an example.
"""

import fnmatch
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

from .. import plugins
from ..ir import types
from . import op_table
from .effects import ANY_EFFECT, DISTINCT, NO_EFFECTS, WRITES_HANDLES, Effects
from .layouts import Layout

if TYPE_CHECKING:
    from xdsl.pattern_rewriter import RewritePattern

Hook = Callable[..., Any]
_Fields = ParamSpec("_Fields")


@dataclass(frozen=True, kw_only=True)
class Definition:
    signature: str = ""
    """Only for an op that TensorFlow lacks: `"x: T, sizes: N * int32 -> y: T"`."""
    attributes: Mapping[str, object] = field(default_factory=dict[str, object])
    """With `signature`: each attribute's default, or its Python type if it has none."""
    result_types: str = ""
    """For an op with no signature: each result's element type or its attribute, as `"int64 N*T"`."""
    verify: Hook | None = None
    """Checks what the signature cannot say. It gets SSA values."""
    verify_callees: Hook | None = None
    """Checks the functions that the op names. It gets the op and the module's `SymbolTable`."""
    infer: Hook | str | None = None
    """The shape rule: a line of `shape_notation`, or a hook that gets `Fact`s and returns `Inferred`."""
    compute: Hook | None = None
    """The kernel, for running and folding. It gets arrays, and returns one for each result."""
    execute: Hook | None = None
    """In place of a kernel, for an op with state. It gets the runtime's `Context` first. An op that runs
    other ops, or waits for them, has a generator here."""
    effects: Effects | None = None
    """Without it, they follow from the signature: an op that is stateful or has no results is not pure."""
    forwards: bool = False
    """Each result is the operand at its place. The shape rule and the kernel follow from that."""
    moves: slice | None = None
    """The operands whose elements the op copies to its results, if that is all it does."""
    views: bool = False
    """A result may share the buffer of an operand, as that of a Reshape does."""
    overwrites: bool = False
    """It writes into the buffer of its first operand, and returns that."""
    per_replica: bool = False
    """Each replica of a computation gets results of its own, even from the same operands."""
    scalar_functions: bool = False
    """The functions that it names combine or compare single elements."""
    selects: bool = False
    """Only running it tells the shapes of its results, but those are in proportion to its operands."""
    computes_sizes: bool = False
    """Shapes are often computed with it, so shape inference runs its kernel on small tensors."""
    cost: Hook | None = None
    """How many elements the kernel touches, where that can be far more than its operands and results have.
    It gets arrays."""
    ambiguous: Hook | None = None
    """Whether TensorFlow's results for these arrays are unspecified or depend on the machine. If so, the op
    is not folded. It need not look for NaN and subnormals, which only an op that `moves` is folded on."""
    layout: Layout | None = None
    """How it changes to work on transposed data. An op that broadcasts or forwards need not say."""
    folds: Sequence["RewritePattern"] = ()
    """Canonicalizations that make no op but a constant. They are tried before the kernel is."""
    patterns: Sequence["RewritePattern"] = ()
    """The other canonicalizations, in the order in which they are tried."""
    decompose: Hook | None = None
    """Builds the op from simpler `tf` ops. It gets a `Rewriter` first, and returns as a pattern does."""
    lower: Hook | str | None = None
    """Builds the op from StableHLO ops. It gets a `lowering.Hlo` and then `Tensor`s, and returns as a kernel
    does. A string names the method of `Hlo` that does it all: `"cosine"`."""
    lower_bounded: Hook | None = None
    """As `lower`, where the size of an operand or a result depends on the data."""
    retired: bool = False
    """Today's TensorFlow refuses the op, or never had it. `-tf-upgrade-retired-ops` applies `decompose`."""


_NOTHING = Definition()
_definitions: dict[str, Definition] = {}


def _named(kinds: str) -> list[str]:
    return [
        kind
        for name in kinds.split()
        for kind in (fnmatch.filter(op_table.known_ops(), name) if "*" in name else [name])
    ]


def _registering(make: Callable[_Fields, Definition]) -> Callable[Concatenate[str, _Fields], None]:
    def define(kinds: str, /, *args: _Fields.args, **fields: _Fields.kwargs) -> None:
        made = make(*args, **fields)
        for kind in _named(kinds):
            if kind in _definitions or (kind in homes() and homes()[kind] not in sys.modules):
                raise ValueError(f"op '{kind}' is defined twice")
            if made.signature:
                op_table.register(kind, made.signature, made.attributes)
                _implied_effects.cache_clear()
            _definitions[kind] = made

    return define


define = _registering(Definition)
"""`define("Sin Cos", ...)` gives the fields of `Definition` to each op that it names. `*` is a wildcard."""


@cache
def homes() -> dict[str, str]:
    """The module of each of our definitions. Searching their text is far quicker than importing them all."""
    call = re.compile(rb'\ndefine\(\s*"+([\w\s*>]+)"')
    return {
        kind: f"tfdialect.ops.{path.stem}"
        for path in sorted((Path(__file__).parent.parent / "ops").glob("*.py"))
        for kinds in call.findall(path.read_bytes())
        for kind in _named(kinds.decode())
    }


def definition(kind: str) -> Definition:
    """That of `tf.<kind>`, which is empty if the op has none."""
    if (found := _definitions.get(kind)) is None and kind in homes():
        import_module(homes()[kind])
    elif found is None and kind not in op_table.known_ops():
        plugins.load_installed()
    return found or _definitions.get(kind, _NOTHING)


def all_definitions() -> dict[str, Definition]:
    return {kind: definition(kind) for kind in [*homes(), *_definitions]}


def register_kernel(kind: str, function: Hook) -> None:
    """Make `function` compute the op `kind`, in place of any kernel that it has."""
    kind = kind.removeprefix("tf.")
    _definitions[kind] = replace(definition(kind), compute=function, execute=None)


def effects_of(kind: str) -> Effects | None:
    """As the definition states them, or else as the signature implies. None for an op that has neither."""
    return definition(kind).effects or _implied_effects(kind)


@cache
def _implied_effects(kind: str) -> Effects | None:
    signature, declaration = op_table.signature(kind), op_table.declaration(kind)
    if signature is None and declaration is None:
        return None
    stateful, inputs = (False, ()) if signature is None else (signature.stateful, signature.inputs)
    traits = frozenset[str]() if declaration is None else declaration.traits
    if "pure" in traits:
        return DISTINCT if stateful else NO_EFFECTS
    takes_refs = any(each.is_ref for each in inputs)
    takes_resources = any(each.type is not None and types.is_resource(each.type) for each in inputs)
    if signature is not None and not signature.names_functions:
        if not inputs and "shared_name" in signature.attrs and len(signature.outputs) == 1:
            return DISTINCT  # It makes the handle of a queue, a reader or the like.
        if takes_resources or takes_refs:
            return WRITES_HANDLES
    if declaration is None:
        return NO_EFFECTS if signature is not None and signature.outputs and not stateful else ANY_EFFECT
    return WRITES_HANDLES if takes_resources and "declares_effects" in traits else ANY_EFFECT
