"""scikit-learn regressors, and wrappers around them."""

from typing import TYPE_CHECKING

from qmolprop.lazy import lazy_names
from qmolprop.models.table import PUBLIC_CLASSES

if TYPE_CHECKING:
    from qmolprop.models.table import *  # noqa: F403
else:
    __all__ = list(PUBLIC_CLASSES)
    __getattr__ = lazy_names(__name__, PUBLIC_CLASSES)
