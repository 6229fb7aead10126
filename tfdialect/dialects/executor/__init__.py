"""The `tf_executor` dialect: a dataflow graph with dead tokens, frames and control edges.

Every node takes its control inputs after its data inputs, and gives a control token as its last result.
"""

from xdsl.ir import Dialect

from ..base import ops_named
from .graph import *  # noqa: F403
from .graph import ControlType, TokenType
from .routing import *  # noqa: F403

DIALECT = Dialect("tf_executor", ops_named("tf_executor"), [ControlType, TokenType])
