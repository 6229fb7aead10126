"""The models in ../shared, with their recorded results. TFDIALECT_ALL_MODELS=1 takes the slow ones too."""

import json
import os

import numpy as np
import pytest

from .commands import ROOT

_FOLDER = ROOT.parent / "shared/models"
_QUICK = ("td_gammon_v1", "vespa_dropout", "bigdl_resource", "static_hashtable", "badly_frozen")


def _tensors(names):
    return [name if ":" in name else f"{name}:0" for name in names]


def public_models(takes_path):
    listed = json.loads((_FOLDER / "models.json").read_text()) if _FOLDER.is_dir() else []
    return [
        pytest.param(
            model | {"path": _FOLDER / model["path"], "outputs": _tensors(model["outputs"])}, id=model["name"]
        )
        for model in listed
        if takes_path(_FOLDER / model["path"])
        and (model["name"] in _QUICK or os.environ.get("TFDIALECT_ALL_MODELS"))
    ]


def _recorded(model, side):
    arrays = np.load(_FOLDER / "expected" / f"{model['name']}.npz")
    return [arrays[key] for key in arrays if key.startswith(f"0/{side}/")]


def recorded_feeds(model):
    return dict(zip(_tensors(model["inputs"]), _recorded(model, "in"), strict=True))


def assert_recorded(model, results):
    for found, value in zip(results, _recorded(model, "out"), strict=True):
        np.testing.assert_allclose(found, value, atol=1e-3 * np.abs(value).max())
