"""How far a saturated vapour is from an ideal gas."""

from typing import Any


def vapor_ideality(log10_atm: Any) -> Any:
    """Return Z = 1 - 0.045 (P / atm)^0.7: the change of volume on boiling, over an ideal gas's.

    It holds to a few per cent for organic liquids up to 10 atm. Arrays and tensors both work.
    """
    return 1 - 0.045 * 10 ** (0.7 * log10_atm)
