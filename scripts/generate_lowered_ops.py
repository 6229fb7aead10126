"""Regenerate the list of ops at the end of docs/stablehlo.md."""

from pathlib import Path
from textwrap import fill

from tfdialect.lowering import lowered_kinds

page, title = Path(__file__).parent.parent / "docs/stablehlo.md", "## The ops that lower\n"
listed = fill(", ".join(f"`{kind}`" for kind in lowered_kinds()), 120)
retired = "An op that TensorFlow has retired lowers if the ops that replace it do."
page.write_text(f"{page.read_text().partition(title)[0]}{title}\n{retired}\n\n{listed}\n")
