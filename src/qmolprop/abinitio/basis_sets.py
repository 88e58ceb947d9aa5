"""Which basis sets leave an element's core electrons to a potential, and which potential."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from qmolprop.errors import CalculationError

# A set with core functions gives nearly all of the exact 1s energy; a valence set far less.
_CORE_SHARE = 0.9


def core_potentials(atomic_numbers: Iterable[int], basis: str) -> dict[str, str]:
    """Return the potential's name for each element that needs one, or raise `CalculationError`."""
    from pyscf.data.elements import ELEMENTS

    found = {
        ELEMENTS[number]: _core_potential(ELEMENTS[number], basis) for number in atomic_numbers
    }
    return {symbol: name for symbol, name in found.items() if name}


@cache
def _core_potential(symbol: str, basis: str) -> str | None:
    from pyscf import gto

    with warnings.catch_warnings(action="ignore"):  # PySCF advertises other libraries
        try:
            atom = gto.M(atom=f"{symbol} 0 0 0", basis=basis, spin=None, verbose=0)
        except RuntimeError as error:
            raise CalculationError(f"the basis set {basis} does not cover {symbol}") from error
        # All variants of def2 share their potentials, but not all their files hold them.
        for name in (basis, *(["def2-svp"] if "def2" in basis else [])):
            with suppress(RuntimeError, OSError, TypeError):
                if gto.basis.load_ecp(name, symbol):
                    return name
    if not _describes_core(atom):
        raise CalculationError(
            f"the basis set {basis} needs a core potential for {symbol}, and has none"
        )
    return None


def _describes_core(atom: Any) -> bool:
    from scipy.linalg import eigh

    one_electron = atom.intor("int1e_kin") + atom.intor("int1e_nuc")
    lowest = eigh(one_electron, atom.intor("int1e_ovlp"), eigvals_only=True)[0]
    return bool(lowest < -_CORE_SHARE * atom.atom_charge(0) ** 2 / 2)
