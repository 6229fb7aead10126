"""Writes tfdialect/data/xla_op_facts.tsv: what auto-clustering needs to know of each op that XLA compiles.

A row is an op, and: `fusible`; `metadata` (it reads only shapes); `reads`, `writes` or both (a resource
variable); and `constant=NAME` for each input that XLA needs at compile time. Python has no binding for these
tables, so this builds a few lines of C++ against the wheel, with g++.
"""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import tensorflow as tf

DATA = Path(__file__).parent.parent / "tfdialect/data"
# The ops that `tf_xla_fusion_only` took, and that the wheel's list for `FUSIBLE` lacks.
ALSO_FUSIBLE = """
AdjustContrastv2 AdjustHue AdjustSaturation Asinh AvgPool AvgPool3D AvgPool3DGrad AvgPoolGrad BatchToSpace
BatchToSpaceND BiasAddV1 ControlTrigger Cross Cumprod Cumsum DepthToSpace Diag DynamicStitch
FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient FakeQuantWithMinMaxVars
FakeQuantWithMinMaxVarsGradient Gather GatherNd GatherV2 HSVToRGB L2Loss LinSpace MatrixBandPart MatrixDiag
MatrixDiagPart MatrixSetDiag MaxPool MaxPool3D MaxPool3DGrad MaxPoolGrad MaxPoolGradV2 MaxPoolV2 Multinomial
ParallelDynamicStitch QuantizeAndDequantizeV2 RGBToHSV RandomStandardNormal RandomUniform RandomUniformInt
ResourceApplyAdagrad ResourceApplyAdam ResourceApplyFtrl ResourceApplyFtrlV2 ResourceApplyGradientDescent
ResourceApplyMomentum ResourceApplyRMSProp ScatterNd SoftmaxCrossEntropyWithLogits SpaceToBatch
SpaceToBatchND SpaceToDepth StackCloseV2 StackPopV2 StackPushV2 StackV2 StatelessRandomNormal
StatelessRandomUniform TruncatedNormal UnsortedSegmentSum
"""
SOURCE = r"""
#include <set>
#include "tensorflow/compiler/jit/mark_for_compilation_pass.h"
#include "tensorflow/compiler/tf2xla/resource_operation_table.h"
#include "tensorflow/compiler/tf2xla/xla_op_registry.h"
using namespace tensorflow;

extern "C" const char* facts(const char* op) {
  static std::string row;
  row = "";
  for (auto& [group, ops] : *GetAllowlistTable())
    if (row.empty() && std::count(ops.begin(), ops.end(), op)) row += "\tfusible";
  if (XlaOpRegistry::IsMetadataOp(op)) row += "\tmetadata";
  auto* access = GetResourceOpInfoForOp(op);
  if (access && access->resource_kind() == XlaResourceKind::kVariable) {
    if (access->kind() != XlaResourceOpKind::kWrite) row += "\treads";
    if (access->kind() != XlaResourceOpKind::kRead) row += "\twrites";
  }
  if (auto* names = XlaOpRegistry::CompileTimeConstantInputArgNames(op))
    for (auto& name : std::set<std::string>(names->begin(), names->end())) row += "\tconstant=" + name;
  return row.c_str();
}
"""


def main():
    wheel = Path(tf.__file__).parent
    links = [
        f"-L{wheel}",
        "-l:libtensorflow_cc.so.2",
        "-l:libtensorflow_framework.so.2",
        f"-Wl,-rpath,{wheel}",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-w", "-DNDEBUG", "-std=c++17", "-shared", "-fPIC", *tf.sysconfig.get_compile_flags()]
        argv = ["g++", *flags, "-xc++", "-", "-o", f"{scratch}/facts.so", *links]
        subprocess.run(argv, input=SOURCE, text=True, check=True)
        facts = ctypes.CDLL(f"{scratch}/facts.so").facts
    facts.restype = ctypes.c_char_p
    ops = sorted({line.split("\t")[0] for line in (DATA / "xla_kernels.tsv").read_text().splitlines()})
    also = dict.fromkeys(ALSO_FUSIBLE.split(), "\tfusible")
    rows = [op + found for op in ops if (found := also.get(op, "") + facts(op.encode()).decode())]
    (DATA / "xla_op_facts.tsv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
