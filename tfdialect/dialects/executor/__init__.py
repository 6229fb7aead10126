"""The `tf_executor` dialect: a dataflow graph with dead tokens, frames and control edges.

Every node takes its control inputs after its data inputs, and gives a control token as its last result.
"""

from xdsl.ir import Dialect

from .graph import (
    CONTROL,
    TOKEN,
    ControlType,
    FetchOp,
    GraphOp,
    IslandOp,
    NodeOp,
    TokenType,
    YieldOp,
    graph_of,
    is_control,
    node_of,
)
from .routing import (
    DEFAULT_PARALLEL_ITERATIONS,
    FORWARDING_NODES,
    ControlTriggerOp,
    EnterOp,
    ExitOp,
    LoopCondOp,
    MergeOp,
    NextIterationSinkOp,
    NextIterationSourceOp,
    SwitchNOp,
    SwitchOp,
)

__all__ = [
    "CONTROL",
    "DEFAULT_PARALLEL_ITERATIONS",
    "DIALECT",
    "FORWARDING_NODES",
    "TOKEN",
    "ControlTriggerOp",
    "ControlType",
    "EnterOp",
    "ExitOp",
    "FetchOp",
    "GraphOp",
    "IslandOp",
    "LoopCondOp",
    "MergeOp",
    "NextIterationSinkOp",
    "NextIterationSourceOp",
    "NodeOp",
    "SwitchNOp",
    "SwitchOp",
    "TokenType",
    "YieldOp",
    "graph_of",
    "is_control",
    "node_of",
]

DIALECT = Dialect(
    "tf_executor",
    [
        GraphOp,
        IslandOp,
        FetchOp,
        YieldOp,
        SwitchOp,
        SwitchNOp,
        MergeOp,
        EnterOp,
        ExitOp,
        LoopCondOp,
        NextIterationSourceOp,
        NextIterationSinkOp,
        ControlTriggerOp,
    ],
    [ControlType, TokenType],
)
