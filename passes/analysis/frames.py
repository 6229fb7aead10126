"""The frame that each node of a graph runs in. A v1 loop is a frame, and the graph itself is the
outermost."""

from dataclasses import dataclass, field

from tfdialect.dialects.executor import EnterOp, ExitOp, LoopCondOp, MergeOp
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir.diagnostics import CompileError


@dataclass(eq=False)
class Frame:
    name: str
    parent: "Frame | None" = None
    depth: int = 0
    children: dict[str, "Frame"] = field(default_factory=dict[str, "Frame"])
    nodes: list[int] = field(default_factory=list[int])
    """In block order, with this frame's Enters and Exits and without the nodes of its children."""
    enters: list[int] = field(default_factory=list[int])
    exits: list[int] = field(default_factory=list[int])
    loop_conds: list[int] = field(default_factory=list[int])
    merges: list[int] = field(default_factory=list[int])
    """The Merges that a NextIteration feeds: one for each loop variable."""

    def __str__(self) -> str:
        return "the top level" if self.parent is None else f"frame '{self.name}'"

    def with_descendants(self) -> list["Frame"]:
        """This frame, then those inside it, each after its parent."""
        frames: list[Frame] = [self]
        for frame in frames:
            frames += frame.children.values()
        return frames


class Frames:
    """Raises a CompileError for a graph that TensorFlow could not run: one with an edge that skips an
    Enter or Exit."""

    def __init__(self, view: GraphView):
        self.view = view
        self.root = Frame("")
        self.of_node: list[Frame] = [self.root] * len(view)
        """An Enter and an Exit both belong to the frame of their loop."""
        for node in range(len(view)):
            if node not in view.back_edges:
                self.of_node[node] = self._infer(node)
        for source, sink in view.back_edges.items():
            self.of_node[source] = self.of_node[sink]
            for user in view.successors[source]:
                self._require_same(user, self.of_inputs(user), source)
        for node, frame in enumerate(self.of_node):
            self._record(node, frame)

    def of_inputs(self, node: int) -> Frame:
        frame = self.of_node[node]
        return frame.parent or frame if isinstance(self.view.nodes[node], EnterOp) else frame

    def of_outputs(self, node: int) -> Frame:
        frame = self.of_node[node]
        return frame.parent or frame if isinstance(self.view.nodes[node], ExitOp) else frame

    def _infer(self, node: int) -> Frame:
        view, op = self.view, self.view.nodes[node]
        producers = [other for other in view.predecessors[node] if other not in view.back_edges]
        frame = self.of_outputs(producers[0]) if producers else self.root
        for producer in producers[1:]:
            self._require_same(node, frame, producer)
        if isinstance(op, EnterOp):
            if op.frame_name not in frame.children:
                frame.children[op.frame_name] = Frame(op.frame_name, frame, frame.depth + 1)
            return frame.children[op.frame_name]
        if isinstance(op, ExitOp) and frame is self.root:
            raise CompileError("this Exit is in no loop: no Enter leads to it", op)
        return frame

    def _require_same(self, node: int, frame: Frame, producer: int) -> None:
        if (other := self.of_outputs(producer)) is not frame:
            raise CompileError(
                f"its inputs are in different frames: '{self.view.name(producer)}' is in {other}, "
                f"and another is in {frame}",
                self.view.ops[node],
            ).note("a value goes into a loop only through an Enter, and out of it only through an Exit")

    def _record(self, node: int, frame: Frame) -> None:
        frame.nodes.append(node)
        op = self.view.nodes[node]
        if isinstance(op, EnterOp):
            frame.enters.append(node)
        elif isinstance(op, ExitOp):
            frame.exits.append(node)
        elif isinstance(op, LoopCondOp):
            frame.loop_conds.append(node)
        elif is_loop_merge(self.view, node):
            frame.merges.append(node)


def is_loop_merge(view: GraphView, node: int) -> bool:
    return any(edge.node in view.back_edges for edge in view.inputs[node]) and view.is_a(node, MergeOp)
