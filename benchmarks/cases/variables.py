"""Freezing, ref variables, variables as arguments, and the `tf_saved_model` dialect."""

import numpy as np
from growth import pass_case
from programs import (
    HANDLE,
    IMAGE,
    TO_DATAFLOW,
    TO_FUNCTIONS,
    TO_GRAPHS,
    branches,
    cases,
    chain,
    fan,
    loops,
    nested_branches,
)

from tfdialect.runtime.saved_state import SavedState, attach

from .inference import reimported

REF, STRING = "tensor<1x2x2x2x!tf_type.f32ref>", "tensor<!tf_type.string>"


def with_checkpoint(module):
    attach(module, SavedState(read_variable=lambda name: np.ones((1, 2, 2, 2), np.float32)))
    return module


def from_checkpoint(module):
    return with_checkpoint(reimported(module))


def _handle(p):
    return p.op("VarHandleOp", to=HANDLE, attributes=f'container = "", shared_name = "{p.fresh("w")}"')


def _ref(p):
    attributes = f'container = "", shared_name = "{p.fresh("w")}", shape = #tf_type.shape<1x2x2x2>'
    return p.op("VariableV2", to=REF, attributes=attributes)


def read(p, x, handle=None):
    return p.op("Mul", x, p.op("ReadVariableOp", handle or _handle(p), to=IMAGE))


def update(p, x, handle=None):
    p.ops("AssignVariableOp", [handle := handle or _handle(p), x], [])
    return read(p, x, handle)


def ref_read(p, x, ref=None):
    return p.op("Mul", x, p.op("Identity", ref or _ref(p), to=IMAGE))


def ref_update(p, x, ref=None):
    p.op("AssignAdd", ref := ref or _ref(p), x)
    return ref_read(p, x, ref)


def one_variable(shape, make=_handle):
    def sharing(p, x, step, count):
        variable = make(p)
        return shape(p, x, lambda p, x: step(p, x, variable), count)

    sharing.__name__ = f"{shape.__name__} on one variable"
    return sharing


def many_variables_in_loop(p, x, step, count):
    handles = iter([_handle(p) for _ in range(count)])
    return p.loop(lambda x: [chain(p, x, lambda p, x: step(p, x, next(handles)), count)], [x])[0]


def _exported(name, arguments, body):
    exported = f'attributes {{tf_saved_model.exported_names = ["{name}_exported"]}}'
    return f"func.func @{name}({', '.join(arguments)}) {exported} {{\n{''.join(body)}return\n}}\n"


def _saved_model(*symbols):
    marks = "tf_saved_model.semantics, tf_saved_model.under_construction"
    return f"module attributes {{{marks}}} {{\n{''.join(symbols)}}}"


def _globals(count):
    held = f"is_mutable, type = {IMAGE}, value = dense<1.0> : {IMAGE}"
    return "".join(
        f'"tf_saved_model.global_tensor"() {{{held}, sym_name = "g{i}"}} : () -> ()\n' for i in range(count)
    )


def _reader(name, indices, binding="tf_saved_model.bound_input = @g{}"):
    arguments = [f"%h{at}: {HANDLE} {{{binding.format(i)}}}" for at, i in enumerate(indices)]
    reads = (
        f'%r{at} = "tf.ReadVariableOp"(%h{at}) : ({HANDLE}) -> {IMAGE}\n' for at in range(len(arguments))
    )
    return _exported(name, arguments, reads)


def many_globals(count):
    return _saved_model(_globals(count), _reader("f", range(count)))


def many_signatures(count):
    return _saved_model(_globals(count), *(_reader(f"f{i}", {0, i}) for i in range(count)))


def repeated_bindings(count):
    return _saved_model(_globals(count), _reader("f", [*range(count)] * 2))


def named_arguments(count):
    return _saved_model(_reader("f", range(count), 'tf.resource_name = "g{}"'))


def _initializers(groups):
    """For each index, an asset that fills a table and a variable."""
    symbols, kinds = [], "key_dtype = !tf_type.string, value_dtype = i64"
    for group in groups:
        body = (
            f'%t{i} = "tf.HashTableV2"() {{{kinds}, shared_name = "t{i}"}}'
            f" : () -> tensor<!tf_type.resource>\n"
            f'"tf.InitializeTableFromTextFileV2"(%t{i}, %a{i}) {{key_index = -2, value_index = -1}}'
            f" : (tensor<!tf_type.resource>, {STRING}) -> ()\n"
            f'%h{i} = "tf.VarHandleOp"() {{shared_name = "v{i}"}} : () -> {HANDLE}\n'
            f'%k{i} = "tf.Const"() {{value = dense<1.0> : {IMAGE}}} : () -> {IMAGE}\n'
            f'"tf.AssignVariableOp"(%h{i}, %k{i}) : ({HANDLE}, {IMAGE}) -> ()\n'
            for i in group
        )
        symbols += [
            f'"tf_saved_model.asset"() {{filename = "{i}", sym_name = "a{i}"}} : () -> ()\n' for i in group
        ]
        arguments = [f"%a{i}: {STRING} {{tf_saved_model.bound_input = @a{i}}}" for i in group]
        symbols.append(_exported(f"start{group[0]}", arguments, body))
    names = ", ".join(f"@start{group[0]}" for group in groups)
    return _saved_model(
        f'"tf_saved_model.session_initializer"() {{initializers = [{names}]}} : () -> ()\n', *symbols
    )


def long_initializer(count):
    return _initializers([range(count)])


def many_initializers(count):
    return _initializers([[i] for i in range(count)])


FREEZE, OPTIMIZE = "tf-freeze-variables", "tf-saved-model-optimize-global-tensors"
_SAVED_MODELS = [
    (FREEZE, "", [many_globals, many_signatures]),
    ("tf-saved-model-lift-variables", "", [named_arguments]),
    ("tf-saved-model-dedup-bound-input-binding-pass", "", [repeated_bindings]),
    (OPTIMIZE, "", [many_globals, many_signatures]),
    ("tf-saved-model-freeze-global-tensors", OPTIMIZE, [many_globals, many_signatures]),
    ("tf-saved-model-freeze-assets{saved-model-dir=model}", "", [long_initializer, many_initializers]),
    ("tf-saved-model-remove-vars-in-session-initializer", "", [long_initializer]),
    ("tf-saved-model-convert-session-initializer-to-function", "", [many_initializers]),
    ("tf-saved-model-add-functions-for-exported-names", "", [many_signatures]),
    ("tf-strip-saved-module-metadata", "", [many_signatures]),
]
CASES = [
    *cases(
        FREEZE,
        read,
        {chain: 60, one_variable(loops): 8, many_variables_in_loop: 40},
        after=TO_GRAPHS,
        then=from_checkpoint,
    ),
    *cases(FREEZE, read, {one_variable(branches): 10}, after=TO_DATAFLOW, then=from_checkpoint),
    *cases(FREEZE, ref_read, {fan: 60}, after=TO_GRAPHS, then=from_checkpoint),
    *cases("tf-refs-to-resources", ref_update, {chain: 60, one_variable(chain, _ref): 60}),
    *cases("tf-refs-to-resources", ref_update, {fan: 50, one_variable(fan, _ref): 50}, after=TO_GRAPHS),
    *cases("tf-readonly-references-to-resources", ref_read, {fan: 100, one_variable(chain, _ref): 100}),
    *cases("tf-promote-resources-to-args", update, {chain: 100}),
    *cases(
        "tf-promote-resources-to-args",
        update,
        {one_variable(loops): 20, one_variable(nested_branches): 15, many_variables_in_loop: 60},
        after=TO_FUNCTIONS,
    ),
    *cases("tf-promote-var-handles-to-args", read, {chain: 200}),
    *cases("tf-to-stablehlo", update, {many_variables_in_loop: 50, branches: 20}),
    *(
        pass_case(pipeline, shape.__name__.replace("_", " "), shape, 60, after, with_checkpoint)
        for pipeline, after, shapes in _SAVED_MODELS
        for shape in shapes
    ),
]
