"""The traits that tell xDSL's own `cse`, `dce` and `canonicalize` what an op's definition says.

What they ask is built on the op classes, so it is looked up only when a pass asks.
"""

from collections.abc import Set
from importlib import import_module
from typing import TYPE_CHECKING

from xdsl.ir import Operation
from xdsl.traits import (
    Commutative,
    EffectInstance,
    HasCanonicalizationPatternsTrait,
    MemoryEffect,
    NoMemoryEffect,
    OpTrait,
)

from .. import op_table
from ..definitions import effects_of
from ..effects import NO_EFFECTS

if TYPE_CHECKING:
    from xdsl.pattern_rewriter import RewritePattern


class _Canonicalizes(HasCanonicalizationPatternsTrait):
    def get_patterns(self, op: type[Operation]) -> "tuple[RewritePattern, ...]":
        patterns = import_module("tfdialect.rewrite.canonical").canonical_patterns(op)
        return tuple(each for each in patterns if getattr(each, "is_exact", True))

    @classmethod
    def get_canonicalization_patterns(cls) -> "tuple[RewritePattern, ...]":
        return ()


class _HasEffects(MemoryEffect):
    """They depend on the operands: a Neg of a ref variable reads it."""

    @classmethod
    def get_effects(cls, op: Operation) -> Set[EffectInstance] | None:
        return import_module("tfdialect.dialects.op_effects").stock_effects(op)


def stock_traits(kind: str) -> list[OpTrait]:
    traits: list[OpTrait] = [_Canonicalizes(), _HasEffects()]
    signature, declaration = op_table.signature(kind), op_table.declaration(kind)
    if signature is not None and not signature.names_functions and effects_of(kind) == NO_EFFECTS:
        traits.append(NoMemoryEffect())  # Not `Pure`, which also says that the op cannot fail.
        traits += [Commutative()] if declaration and "commutative" in declaration.traits else []
    return traits
