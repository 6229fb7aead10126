"""Where upstream's translator and ours differ. `tf-mlir-translate` follows upstream's, and all else ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conventions:
    lossless: bool = True
    """The import records all that an exact export needs, in attributes that upstream's text lacks."""
    nodes_in_file_order: bool = True
    numbers_functions: bool = False
    """Each function gets a number after its name, and they stand in the order of their use."""
    completes_devices: bool = False
    trusts_argument_shapes: bool = False
    """Those noted on a function that is called. They may be stale, and its callers say more."""
    for_session: bool = True
    """The export has Placeholders and named outputs, in place of `_Arg` and `_Retval` nodes."""
    spells_out: bool = False
    """Defaults, `_output_shapes` and empty messages are written, where nothing stated them."""
    lists_repeated_values: bool = False
    """A constant that repeats a value has it once, however short it is; halves are listed, not packed."""


OURS = Conventions()
UPSTREAM = Conventions(
    lossless=False,
    nodes_in_file_order=False,
    numbers_functions=True,
    completes_devices=True,
    trusts_argument_shapes=True,
    for_session=False,
    spells_out=True,
    lists_repeated_values=True,
)
