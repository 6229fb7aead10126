"""Runs clustered graphs in TensorFlow."""

from .tensorflow import session, v1


class Traced:
    """A session that does no clustering or rewriting of its own, and notes the XLA clusters that ran."""

    def __init__(self, graph_def):
        config = v1.ConfigProto(allow_soft_placement=True)
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
        config.graph_options.optimizer_options.global_jit_level = v1.OptimizerOptions.OFF
        self.session = session(graph_def, config)
        self.calls = {node.name for node in graph_def.node if node.attr.get("_XlaMustCompile")}
        self._inner = {node.name for function in graph_def.library.function for node in function.node_def}
        self._inner -= {node.name for node in graph_def.node}
        self.compiled = set()

    def run(self, fetches, feeds=None):
        trace = v1.RunMetadata()
        options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE)
        values = self.session.run(fetches, feeds, options, trace)
        ran = {
            n.node_name: n.timeline_label for device in trace.step_stats.dev_stats for n in device.node_stats
        }
        self.compiled |= {name for name, label in ran.items() if "_XlaRun(" in label}
        if self._inner.isdisjoint(ran):  # A function that is not compiled runs node by node.
            self.compiled |= self.calls.intersection(ran)
        return values
