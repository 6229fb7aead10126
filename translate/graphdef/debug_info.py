"""The Python stack that made each node, from a GraphDebugInfo."""

from collections.abc import Sequence

from xdsl.dialects.builtin import (
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    LocationAttr,
    ModuleOp,
    NameLoc,
    StringAttr,
)

from tfdialect.ir import locations
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.traversal import walk

from .. import protos

_MOST_FRAMES = 100
"""Each is one more level of nesting in a location."""


class Stacks:
    def __init__(self, text: str):
        info = protos.merge_line(text, protos.new("GraphDebugInfo"))
        files = dict(enumerate(map(StringAttr, info.files)))
        traces = {**info.traces}
        traces |= {name: info.traces_by_id[key] for name, key in info.name_to_trace_id.items()}
        self._frames: dict[str, list[FileLineColLoc]] = {}
        for name, trace in traces.items():
            frames = [*trace.file_line_cols, *(info.frames_by_id[key] for key in trace.frame_id)]
            if any(frame.file_index not in files for frame in frames):
                raise CompileError(
                    f"the stack of '{name}' is in a file that the debug information does not list"
                )
            self._frames[name.removesuffix("@")] = [
                locations.file_location(files[frame.file_index], max(0, frame.line), max(0, frame.col))
                for frame in frames[:_MOST_FRAMES]
            ]

    def of(self, location: LocationAttr) -> Sequence[FileLineColLoc]:
        """The stack of the node at `location`, innermost frame first."""
        parts = locations.fused_parts(location) if isinstance(location, FusedLoc) else (location,)
        names = (part.desc.data for part in parts if isinstance(part, NameLoc))
        return next((self._frames[name] for name in names if name in self._frames), ())

    def put_on(self, module: ModuleOp) -> None:
        for op in walk(module):
            if isinstance(op.location, FusedLoc):
                op.location = locations.fuse(map(self._with_stack, locations.fused_parts(op.location)))

    def _with_stack(self, name: LocationAttr) -> LocationAttr:
        if not isinstance(name, NameLoc) or not (frames := self.of(name)):
            return name
        stack: LocationAttr = frames[-1]
        for frame in reversed(frames[:-1]):
            stack = CallSiteLoc(frame, stack)
        return locations.name_location(name.desc.data, stack)
