"""Construction of attributes on hot paths."""

from typing import TypeVar

from xdsl.ir import Attribute

_AttributeT = TypeVar("_AttributeT", bound=Attribute)


def unchecked(cls: type[_AttributeT], **fields: object) -> _AttributeT:
    """Build an attribute from fields that are valid by construction. IRDL's checks cost ten times more."""
    attribute = object.__new__(cls)
    vars(attribute).update(fields)
    return attribute
