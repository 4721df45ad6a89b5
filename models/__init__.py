"""Text in, scores out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bundle.folder import load, save
    from .errors import TocsinError
    from .model import Model
    from .selection.gwo import GWOSelector
    from .selection.mr import MRSelector
    from .text.featuriser import Featuriser
    from .text.preprocessing import Preprocessing
    from .weighting.sw import SWTransformer

__all__ = [
    "Featuriser",
    "GWOSelector",
    "MRSelector",
    "Model",
    "Preprocessing",
    "SWTransformer",
    "TocsinError",
    "load",
    "save",
]

# Imported on first use: serving must not wait for scikit-learn, nor `--help` for numba.
_HOMES = {
    "Featuriser": ".text.featuriser",
    "GWOSelector": ".selection.gwo",
    "MRSelector": ".selection.mr",
    "Model": ".model",
    "Preprocessing": ".text.preprocessing",
    "SWTransformer": ".weighting.sw",
    "TocsinError": ".errors",
    "load": ".bundle.folder",
    "save": ".bundle.folder",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
