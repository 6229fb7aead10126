"""Regenerate tfdialect/data/upstream_passes.txt, the names of upstream's passes, from the installed wheel."""

import re
from importlib.util import find_spec
from pathlib import Path

TARGET = Path(__file__).parent.parent / "tfdialect/data/upstream_passes.txt"
INCLUDE = Path(find_spec("tensorflow").origin).parent / "include"
FOLDERS = [
    "tensorflow/compiler/mlir",
    "tensorflow/compiler/xla/mlir_hlo/mhlo",
    "tensorflow/core/transforms",
    "external/stablehlo/stablehlo",
    "external/llvm-project/mlir/include/mlir/Transforms",
]
# Pipelines are registered in code, so the headers do not have them.
PIPELINES = [
    "tf-lower-to-mlprogram-and-hlo",
    "tf-to-hlo-pipeline",
]


def main():
    texts = (path.read_text() for folder in FOLDERS for path in (INCLUDE / folder).rglob("*asses.h.inc"))
    names = {
        name
        for text in texts
        for name in re.findall(r'getArgument\(\) const override \{ return "(.+?)"', text)
    }
    TARGET.write_text("".join(f"{name}\n" for name in sorted({*names, *PIPELINES})))


if __name__ == "__main__":
    main()
