"""Strings, hashes, parsers, tables and sound: each case runs in a Session and here, and may fail in both."""

import gzip
import zlib

import numpy as np
import pytest

import tfdialect
from support.commands import command
from support.kernel_cases import COVERED
from support.tensorflow import SHARED, needs_shared, read_graph_def, session, tf, v1
from tfdialect.dialects.definitions import homes
from tfdialect.ir import types
from tfdialect.ir.locations import node_name

raw = tf.raw_ops
CASES = {}


def case(kind, *inputs, **attributes):
    def build(folder):
        names = getattr(raw, kind).__signature__.parameters
        return getattr(raw, kind)(**dict(zip(names, inputs, strict=False)), **attributes)

    CASES.setdefault(kind, []).append((build, (inputs, attributes)))


def built(kind, *variants):
    def register(build):
        for each in variants:
            CASES.setdefault(kind, []).append((lambda folder, each=each: build(folder, *each), each))

    return register


def i64(value):
    return np.array(value, np.int64)


WORDS = ["", " a  b ", "a,b;;c,", "Ünï çodé ΣΑΣ ß", "\t x\n", "a<>b<><>c", "]^\\-"]
BYTES = [b"", b"a\xffb\xe2\x82", b"\x00\x1f\xf0\x9f\x98\x80\xed\xa0\x80", "é€".encode()]
GRID = [[["a", "b"], ["", "d"], ["e", "f"]], [["g", ""], ["i", "j"], ["k", "l"]]]
LENGTHS = [bytes(range(200, 200 + n % 50)) * (1 + n // 50) for n in range(0, 300, 7)]

for axes in [0], [2, 0], [0, 2], [-1, 0, 1], np.int32([]), [1, 1], [3]:
    for keep_dims in False, True:
        case("ReduceJoin", GRID, axes, keep_dims=keep_dims, separator="-")
for ids in [1, 1], [[0, 2, 0], [2, 0, 0]], [3, 0]:
    case("UnsortedSegmentJoin", GRID, ids, 3, separator=",")
for unit in "BYTE", "UTF8_CHAR":
    case("StringLength", WORDS + BYTES, unit=unit)
    for position in -6, -5, -4, -3, -1, 0, 2, 3, 4, 5, 6:
        for length in -1, 0, 2, 9:
            case("Substr", ["aébc"], position, length, unit=unit)
    case("Substr", [["héllo"], ["world"]], [0, 1, -2], [1, 2, 3], unit=unit)
    case("Substr", "", 0, 1, unit=unit)
for encoding in "", "utf-8", "latin1":
    case("StringLower", WORDS, encoding=encoding)
    case("StringUpper", WORDS, encoding=encoding)
case("StringStrip", WORDS)
for separator in "", " ", ",;", "<>", "^]":
    for skip_empty in False, True:
        case("StringSplit", WORDS, separator, skip_empty=skip_empty)
    for maxsplit in -1, 0, 1, 2:
        case("StringSplitV2", WORDS, separator, maxsplit=maxsplit)
for widths in [1], [2, 3], [6], [0]:
    for pad_width in -1, 0, 1, 4:
        for preserve in False, True:
            case("StringNGrams", list("abcde"), i64([0, 4, 4, 5]), "|", widths, "<", ">", pad_width, preserve)
case("StringNGrams", np.array([], object), [0, 0], "|", [2], "<", ">", 1, True)
for pattern in "", "a*", r"\s+", r"(\pL)(b)?", "[[:punct:]]", "^.", ".*", "(", r"(a)\1":
    case("RegexFullMatch", WORDS, pattern)
    case("StaticRegexFullMatch", WORDS, pattern)
    for rewrite in "-", r"<\0\\>", r"\2\1":
        case("RegexReplace", WORDS, pattern, rewrite, replace_global=False)
        case("StaticRegexReplace", WORDS, pattern, rewrite)
GUESSES = i64([[0, 0], [0, 1], [0, 2], [1, 0]]), [1, 2, 3, 4], i64([4, 3])
for normalize in False, True:
    case("EditDistance", *GUESSES, i64([[0, 0], [0, 1], [2, 0]]), [2, 5, 1], i64([3, 2]), normalize=normalize)

for buckets in 1, 1000, 2**63 - 1:
    case("StringToHashBucket", LENGTHS, buckets)
    case("StringToHashBucketFast", LENGTHS, buckets)
    case("StringToHashBucketStrong", LENGTHS, buckets, [-5, 2**62])
for data in LENGTHS, GRID, np.float32([[1, 2], [3, 4]]):
    case("Fingerprint", data, "farmhash64")
INDICES, SHAPES = [i64([[0, 0], [0, 1], [2, 0]]), i64([[0, 0], [1, 0], [2, 1]])], [i64([3, 2])] * 2
FEATURES = INDICES, [["a", "b", "c"], i64([-7, 8, 2**40])], SHAPES, [[["x", "y"]] * 3, i64([[1], [2], [-3]])]
case(
    "SparseCross",
    INDICES[:1],
    FEATURES[1][:1],
    SHAPES[:1],
    FEATURES[3][:1],
    False,
    0,
    0,
    tf.string,
    tf.string,
)
case("SparseCrossV2", *FEATURES, "+")
for buckets in 0, 100:
    case("SparseCross", *FEATURES, True, buckets, 956888297470, tf.int64, tf.int64)
    case("SparseCrossHashed", *FEATURES, i64(buckets), False, i64([137, 173]))
    # TensorFlow crashes on the strong hash of a dense integer.
    case("SparseCrossHashed", *FEATURES[:3], FEATURES[3][:1], i64(buckets), True, i64([137, 173]))
    for is_hashed, dtype in (False, tf.string), (True, tf.int64):
        ragged = [["p", "q", "r"]], [i64([0, 1, 1, 3])]
        case("RaggedCross", *ragged, *FEATURES, "DSRDS", is_hashed, buckets, 5, dtype, tf.int64)

for dtype in tf.uint8, tf.int16, tf.float32, tf.int64:
    for little_endian in True, False:
        case("DecodeRaw", [[b"abcdefgh"], [b"12345678"]], dtype, little_endian)
        case("DecodePaddedRaw", [b"abcdefghijk", b"12"], 8, dtype, little_endian)
for texts in [b"abc"], [b"ab", b"abcd"], [b""]:
    case("DecodeRaw", texts, tf.int16)
for pad in False, True:
    case("EncodeBase64", LENGTHS, pad)
for text in "", "YQ", "YQ==", "YWI=", "-_-_", "+/+/", "Y":
    case("DecodeBase64", text)
for kind in "", "ZLIB", "GZIP":
    for data in zlib.compress(b"ab" * 99), gzip.compress(b"ab" * 99):
        case("DecodeCompressed", [data], kind)
for record in '1,2.5,"a,""b"""', ",NA,", " 1 , 2 , 3", "1,2", '1,2,a"b', '1,2,"a"b', "x,2,3", "1,2,3,4", "":
    for options in {}, {"use_quote_delim": False, "na_value": "NA"}, {"select_cols": [0, 1, 2]}:
        case("DecodeCSV", [record], [[7], [0.5], ["none"]], **options)
case("DecodeCSV", "1;", [i64([]), i64([])], field_delim=";")
for errors in "replace", "ignore", "strict":
    for controls in False, True:
        options = {"errors": errors, "replacement_char": 63, "replace_control_characters": controls}
        for texts in WORDS, BYTES:
            case("UnicodeDecode", texts, "UTF-8", **options)
            case("UnicodeDecodeWithOffsets", texts, "UTF-8", **options)
            if errors != "strict" or not controls:
                case("UnicodeTranscode", texts, "UTF-8", "UTF-16-BE", **options)
    for encoding in "UTF-8", "UTF-32-BE":
        case("UnicodeEncode", [65, 0x1F600, 0xD800, 0xFFFE, 0x110000], i64([0, 2, 5]), encoding, errors)
case("UnicodeDecodeWithOffsets", ["a😀é".encode("utf-16-be")], "UTF-16-BE")


def feature(values):
    kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])] if values else None
    return {kind: {"value": values}} if kind else {}


def example(**features):
    return tf.train.Example(features={"feature": {key: feature(each) for key, each in features.items()}})


def sequence(context, **lists):
    listed = {key: {"feature": list(map(feature, steps))} for key, steps in lists.items()}
    return tf.train.SequenceExample(context=context.features, feature_lists={"feature_list": listed})


FULL, BARE = example(n=[1, -2], f=[0.5, 1.5, 2.5, 3.5], s=[b"\xff"]), example(n=[3, 4], x=[])
BATCH = [FULL.SerializeToString(), BARE.SerializeToString()]
SPECS = [
    {"n": v1.FixedLenFeature([2], tf.int64), "s": v1.FixedLenFeature([], tf.string, "none")},
    {"f": v1.VarLenFeature(tf.float32), "s": v1.VarLenFeature(tf.string), "x": v1.VarLenFeature(tf.int64)},
    {"f": v1.FixedLenSequenceFeature([2], tf.float32, allow_missing=True, default_value=9.0)},
    {"f": tf.io.RaggedFeature(tf.float32), "n": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64)},
    {"f": v1.FixedLenFeature([4], tf.float32)},
    {"n": v1.FixedLenFeature([3], tf.int64)},
    {"n": v1.VarLenFeature(tf.float32)},
]
INPUTS = BATCH, BATCH[0], [BATCH[0] + BATCH[1]], np.array([], object), [b"\xff\xff"]


@built("ParseExampleV2", *((given, spec) for given in INPUTS for spec in SPECS))
def parse_example(folder, given, spec):
    return tf.io.parse_example(given, spec)


DENSE = [i64([]), np.array([b"?"], object)]
case("ParseExample", BATCH, np.array([], object), ["f"], ["n", "s"], DENSE, [tf.float32], [[2], [1]])
for serialized in BATCH:
    case("ParseSingleExample", serialized, DENSE, 1, ["f"], ["n", "s"], [tf.float32], [[2], [1]])
CONTEXTS = {"n": SPECS[0]["n"]}, SPECS[1], SPECS[3]
SEQUENCES = [
    sequence(FULL, a=[[1, 2], [3, 4], [5, 6]], b=[[b"x"], [], [b"y", b"z"]]).SerializeToString(),
    sequence(BARE, a=[[7, 8]]).SerializeToString(),
]
LISTS = [
    {"a": v1.FixedLenSequenceFeature([2], tf.int64), "b": v1.VarLenFeature(tf.string)},
    {"c": v1.FixedLenSequenceFeature([], tf.string, allow_missing=True), "b": tf.io.RaggedFeature(tf.string)},
    {"c": v1.FixedLenSequenceFeature([], tf.int64)},
    {"a": v1.FixedLenSequenceFeature([], tf.int64)},
]


@built(
    "ParseSequenceExampleV2",
    *((x, context, each) for x in (SEQUENCES, SEQUENCES[0]) for context in CONTEXTS for each in LISTS),
)
def parse_sequence(folder, given, context, lists):
    return tf.io.parse_sequence_example(given, context, lists)


TYPES = {"context_sparse_types": [tf.float32], "context_dense_shapes": [[2]]}
TYPES |= {"feature_list_sparse_types": [tf.string], "feature_list_dense_types": [tf.int64]}
TYPES |= {"feature_list_dense_shapes": [[2]]}
KEYS = ["f"], ["n"], ["b"], ["a"]
case("ParseSequenceExample", SEQUENCES, ["", ""], DENSE[:1], [], *KEYS, 1, 1, 1, 1, **TYPES)
for serialized in SEQUENCES:
    case("ParseSingleSequenceExample", serialized, ["a"], *KEYS, DENSE[:1], "", **TYPES)


def in_order(*steps):
    results = []
    for step in steps:
        with tf.control_dependencies(results[-1:]):
            results.append(step())
    return [each for each in results if not isinstance(each, tf.Operation)]


def table_op(name, version, handle, **inputs):
    return lambda: getattr(raw, name + version)(table_handle=handle, **inputs)


@built("HashTable", *((version, keys) for version in ("", "V2") for keys in ("abc", "aba", "abb", "")))
def static_table(folder, version, keys):
    first, second = (
        getattr(raw, f"HashTable{version}")(key_dtype=tf.string, value_dtype=tf.int64, shared_name="t")
        for _ in range(2)
    )
    fill = table_op("InitializeTable", version, first, keys=list(keys), values=i64([1, 2, 1]))
    find = table_op("LookupTableFind", version, second, keys=[["b", "z"]], default_value=i64(-1))
    return in_order(
        *[fill] * {"abc": 2, "": 0}.get(keys, 1), find, table_op("LookupTableSize", version, second)
    )


TEXTS = b"a\t5\nb c\t6\r\nd\t7", b"a\t5\n\nb\t6\n", b"a\t5\nb\n", b"\xef\xbb\xbfa\t5\nd\tx\n", b""
COLUMNS = (-2, -1, -1), (0, 1, -1), (0, -1, 2), (0, 1, 4), (-1, 0, -1)


@built(
    "InitializeTableFromTextFile",
    *((v, text, *each) for v in ("", "V2") for text in TEXTS for each in COLUMNS),
)
def table_from_file(folder, version, text, key, value, size):
    (path := folder / "words.txt").write_bytes(text)
    keys, default = (
        (i64([0, 11, 12]), tf.constant("?")) if key == -1 else (tf.constant(["a", "d", "d\t7"]), i64(-1))
    )
    table = getattr(raw, f"HashTable{version}")(key_dtype=keys.dtype, value_dtype=default.dtype)
    columns = {"key_index": key, "value_index": value, "vocab_size": size, "offset": 10}
    return in_order(
        table_op("InitializeTableFromTextFile", version, table, filename=str(path), **columns),
        table_op("LookupTableFind", version, table, keys=keys, default_value=default),
        lambda: raw.ReadFile(filename=str(path)),
    )


MUTABLE = {kind for kind in homes() if "Mutable" in kind} - {"MutableDenseHashTable"}  # Its kernel is broken.


@built("MutableHashTable", *zip(sorted(MUTABLE)))
def mutable_table(folder, kind):
    version = "V2" if "V2" in kind or "Anonymous" in kind else ""
    shape = [2] if "Dense" in kind or "Tensors" in kind else []
    options = {"value_shape": shape} if shape else {}
    if "Dense" in kind:
        options |= {"empty_key": i64(-1), "deleted_key": i64(-2), "initial_num_buckets": 8}
    else:
        options["key_dtype"] = tf.int64
    table = getattr(raw, kind)(value_dtype=tf.float32, **options)
    values = np.arange(3 * np.prod(shape), dtype=np.float32).reshape(3, *shape)
    find = table_op("LookupTableFind", version, table, keys=i64([5, 6, 7]), default_value=-values[2])
    steps = [find, table_op("LookupTableInsert", version, table, keys=i64([5, 6, 5]), values=values), find]
    if version:
        steps += [table_op("LookupTableRemove", version, table, keys=i64([6, 9])), find]
    if "Dense" not in kind:
        steps += [table_op("LookupTableImport", version, table, keys=i64([7]), values=values[:1]), find]
        steps += [
            lambda: table_op("LookupTableExport", version, table, Tkeys=tf.int64, Tvalues=tf.float32)()[1]
        ]
    return in_order(*steps, table_op("LookupTableSize", version, table))


SOUND = np.random.default_rng(0).uniform(-1.1, 1.1, (700, 2)).astype(np.float32)
WAV = raw.EncodeWav(audio=SOUND, sample_rate=8000).numpy()
case("EncodeWav", SOUND, 8000)
for channels, samples in (-1, -1), (1, 5), (3, 900):
    case("DecodeWav", WAV, channels, samples)
for contents in WAV[:-9], WAV[:30], b"", b"RIFX" + WAV[4:]:
    case("DecodeWav", contents)
for window, stride in (64, 64), (100, 33), (701, 1):
    for squared in False, True:
        case("AudioSpectrogram", SOUND, window, stride, squared)
for bins, rate in (257, 16000), (65, 8000), (513, 44100):
    spectrogram = np.random.default_rng(bins).uniform(0, 9, (2, 3, bins)).astype(np.float32)
    case("Mfcc", spectrogram, rate)
    case("Mfcc", spectrogram, rate, 3000.0, 300.0, 20, 20)


COVERED.update(CASES)


def difference(build, folder):
    with tf.Graph().as_default() as graph:
        try:
            outputs = tf.nest.flatten(build(folder), expand_composites=True)
        except ValueError:
            return None  # TensorFlow does not even build it.
        outputs = [each for each in outputs if isinstance(each, tf.Tensor)]
    try:
        expected = v1.Session(graph=graph, config=UNOPTIMIZED).run(outputs)
    except (tf.errors.OpError, UnicodeDecodeError) as error:
        expected = error
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    module = tfdialect.load(folder / "graph.pb")
    try:
        found = tfdialect.run(module, {}, [each.name for each in outputs])
    except tfdialect.CompileError as error:
        return None if isinstance(expected, Exception) else str(error)
    if isinstance(expected, Exception):
        return f"TensorFlow fails: {str(expected).partition('Original')[0][-300:]}"
    tfdialect.run_passes(module, ["tf-shape-inference"])
    nodes = {node_name(op): op for op in module.walk() if op.name.startswith("tf.")}
    for output, theirs in zip(outputs, expected, strict=True):
        ours, theirs = found[output.name], np.asarray(theirs, output.dtype.as_numpy_dtype)
        inferred = types.shape_of(nodes[output.op.name].results[output.value_index].type)
        if not (ours.dtype == theirs.dtype and ours.shape == theirs.shape):
            return f"{output.name} is {ours!r}, not {theirs!r}"
        is_same = (
            np.allclose(ours, theirs, 1e-5, 1e-5, True) if ours.dtype.kind == "f" else (ours == theirs).all()
        )
        if not is_same or not types.shapes_compatible(inferred, theirs.shape):
            return f"{output.name} is {ours!r}, inferred as {inferred}, not {theirs!r}"


UNOPTIMIZED = v1.ConfigProto(graph_options={"optimizer_options": {"opt_level": "L0"}})
UNOPTIMIZED.graph_options.rewrite_options.disable_meta_optimizer = True


@pytest.mark.parametrize("kind", CASES)
def test_op_agrees_with_tensorflow(kind, tmp_path):
    found = [
        f"{str(what)[-150:]}: {wrong[:400]}"
        for build, what in CASES[kind]
        if (wrong := difference(build, tmp_path))
    ]
    assert not found, "\n".join(found[:6])


@needs_shared
def test_a_keyword_spotter_runs_from_wav_bytes_to_its_label(tmp_path):
    model = SHARED / "graphs/public/ARM-software+ML-KWS-for-MCU/GRU_S.pb"
    time = np.arange(16000, dtype=np.float32)[:, None] / 16000
    wav = raw.EncodeWav(audio=0.4 * np.sin(4000 * time**2), sample_rate=16000).numpy()
    (tmp_path / "chirp.wav").write_bytes(wav)
    flags = "--feed", "wav_data=@chirp.wav", "--fetch", "labels_softmax", "-o", "out.npz"
    command("tf-run", model, *flags, cwd=tmp_path)
    expected = session(read_graph_def(model)).run("labels_softmax:0", {"wav_data:0": wav})
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["labels_softmax"], expected, atol=1e-5)
