"""Attributes in which the importer notes what MLIR has no place for, and from which the exporter restores it.

docs/files.md lists them. Each is safe to lose, or to copy to another op.
"""

from tfdialect.ir.marks import LISTED_VALUES as LISTED_VALUES
from tfdialect.ir.marks import VERSIONS as VERSIONS

PREFIX = "tf."
"""Starts the name of a function's or an argument's attribute, and of a node's that would clash with ours."""

# On the module.
GRAPH_EXTRAS = "tf.graph_extras"
OMITTED_DEFAULTS = "tf.omitted_defaults"

# On a function.
GRADIENT = "tf.gradient"
SIGNATURE_EXTRAS = "tf.signature.extras"
CONTROL_NAMES = "tf.signature.control_names"
OUTSIDE_COLOCATIONS = "tf.outside_colocations"
FUNCTION_DEF = "tf.function_def"
ORIGINAL_NAME = "tf._original_func_name"

# On an argument or a result.
ARG_NAME = "tf.arg_name"
ARG_EXTRAS = "tf.arg_extras"
DEVICE = "tf.device"
RESOURCE_ID = "tf._resource_arg_unique_id"

# On an op.
NODE_NAME = "tf.node_name"
FULL_TYPE = "tf.experimental_type"
STATED_DEFAULTS = "tf.stated_defaults"
AFTER_ARGUMENTS = "tf.after_arguments"
RESULT_NAMES = "tf.result_names"
USED_RESULT_NAMES = "tf.used_result_names"
USES = "tf.uses"
DIMENSION_NAMES = "tf.dimension_names"
PLAIN_STRINGS = "tf.plain_strings"

ON_OPS = frozenset(
    {NODE_NAME, FULL_TYPE, STATED_DEFAULTS, AFTER_ARGUMENTS, RESULT_NAMES, USED_RESULT_NAMES, USES}
    | {LISTED_VALUES, DIMENSION_NAMES, PLAIN_STRINGS}
)
NOT_NODE_ATTRIBUTES = frozenset({"name", "device", "operandSegmentSizes", "resultSegmentSizes"})
"""Names that mean something else on an op."""


def is_foreign(key: str) -> bool:
    """Whether the attribute is another dialect's, as `mhlo.sharding` is. It has the same name in a graph."""
    return "." in key and not key.startswith((PREFIX, "tf_", "_"))
