"""The conditions that a value can depend on, and the headings and units that they come under."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from qmolprop.errors import InputError
from qmolprop.tables.columns import plain_name
from qmolprop.tables.numbers import to_numbers
from qmolprop.units import CELSIUS_ZERO_K, ROOM_TEMPERATURE_K

# Words that leave a heading's meaning as it is: "Measurement temperature in K".
_FILLERS = {
    *("in", "of", "at", "the", "value", "deg", "degree", "degrees", "grad", "measurement"),
    *("measured", "meas", "exp", "experimental", "experiment", "test", "sample", "system"),
    "tmp",  # a temperature only beside a unit
}
# With one of these, a heading is about something else: "T uncertainty".
_STATISTICS = {"uncertainty", "error", "err", "sd", "std", "u", "delta", "pred", "lower", "upper"}
_WORD = re.compile(r"[^\W\d_]+")
_FORMULA = re.compile(r"\d\s*/|/\s*\d|\^|\w\(\w\)$(?<![CFKcfk]\))|-\s*273")  # 1000/T, k(T), T-273
_CAMEL_CASE = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")


class Unit(NamedTuple):
    """A value in this unit is `value * scale + offset` in the condition's own."""

    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Condition:
    """A numeric input with a meaning. `name` is its column, and ends in its `unit`.

    A heading means it if it has a word that matches `words`, or the `symbol` alone or with a unit,
    and none of the `other_meanings`. `units` maps a pattern for each unit to its conversion.
    """

    name: str
    quantity: str
    unit: str
    lowest: float
    highest: float
    default: float
    symbol: str
    words: str
    units: Mapping[str, Unit]
    example: str  # of an option's value
    other_meanings: str = ""
    likely_mistake: str = "it looks like another unit"  # what a value under `lowest` suggests
    unit_headings: str = "$^"  # a pattern for the units that are headings all by themselves

    def is_own_heading(self, heading: object) -> bool:
        """Say whether the heading is `name`, whatever its case and punctuation."""
        return plain_name(heading) == plain_name(self.name)

    def is_meant_by(self, heading: object) -> bool:
        """Say whether a column under this heading may hold the condition."""
        words = _words(heading)
        if _FORMULA.search(str(heading)) or any(
            word in _STATISTICS or re.fullmatch(self.other_meanings, word) for word in words
        ):
            return False
        if self.is_own_heading(heading) or any(map(self._split_unit, words)):
            return True
        has_symbol, has_unit = any(map(self._is_symbol, words)), any(map(self.find_unit, words))
        if self._other_words(heading):
            return has_symbol and has_unit
        return has_symbol or bool(re.search(self.unit_headings, str(heading).casefold()))

    def unit_of_heading(self, heading: object) -> Unit | None:
        """Return the unit, if the heading gives one and says nothing else."""
        if self.is_own_heading(heading):
            return Unit()
        if self._other_words(heading) or re.fullmatch("[A-Z]_[a-z]", str(heading)):  # T_c, T_f
            return None
        texts = [(self._split_unit(word) or ("", word))[1] for word in _words(heading)]
        found = {self.find_unit(text) for text in texts} - {None}
        return found.pop() if len(found) == 1 else None

    def find_unit(self, text: str) -> Unit | None:
        """Return the unit that the text names, such as `K` or `°C`."""
        word = "".join(_words(text))
        return next((unit for form, unit in self.units.items() if re.fullmatch(form, word)), None)

    def read_option(self, value: float | str) -> float:
        """Return a number, or text such as "40C", in the condition's own unit."""
        unit: Unit | None = Unit()
        if isinstance(value, float):
            found = float(value)
        else:
            number, suffix = split_off_units(pd.Series([str(value)])).iloc[0]
            unit = self.find_unit(suffix) if suffix else unit
            found = to_numbers(pd.Series([number]))[0].item()
        if unit is None or not self.lowest <= found * unit.scale + unit.offset <= self.highest:
            raise InputError(
                f"The {self.quantity} cannot be {value}. A bare number is in {self.unit}, and the "
                f"range is {self.lowest:g} to {self.highest:g} {self.unit}. {self.example}"
            )
        return round(found * unit.scale + unit.offset, 9)

    def _is_symbol(self, word: str) -> bool:
        return bool(re.fullmatch(self.symbol, word))

    def _split_unit(self, word: str) -> tuple[str, str] | None:
        """Split a word such as "tempc" or "temperature" into the quantity and any unit."""
        found = re.fullmatch(f"({self.words})({'|'.join(self.units)}|)", word)
        return (found[1], found[2]) if found else None

    def _other_words(self, heading: object) -> list[str]:
        return [
            word
            for word in _words(heading)
            if word not in _FILLERS
            and not self._is_symbol(word)
            and not self._split_unit(word)
            and self.find_unit(word) is None
        ]


def split_off_units(cells: pd.Series) -> pd.DataFrame:
    """Return the `number` and `unit` of text such as "40 °C". Other text is all `number`."""
    parts = cells.str.extract(r"^(?P<number>[^a-zA-Z]*?\d(?:[eE][-+]?\d+)?)\s*(?P<unit>[^\d.,]+)$")
    return parts.fillna({"number": cells, "unit": ""}).replace({"unit": {"°": ""}})


def _words(text: object) -> list[str]:
    spaced = _CAMEL_CASE.sub(" ", unicodedata.normalize("NFKC", str(text)))
    return _WORD.findall(spaced.casefold())


TEMPERATURE = Condition(
    name="temperature_K",
    quantity="temperature",
    unit="K",
    lowest=150,
    highest=10_000,
    default=ROOM_TEMPERATURE_K,
    symbol="t|θ|t(?:exp|meas|amb|obs|sys)",
    words="temp[eé]?ratu+r[aeo]?s?|temp|t(?=k$)|температура|温度",
    units={
        "(?:deg|o)?k|kelvin": Unit(),
        "(?:deg|o)?c|celsius|celcius|centigrade": Unit(offset=CELSIUS_ZERO_K),
        "(?:deg|o)?f|fahrenheit": Unit(5 / 9, CELSIUS_ZERO_K - 32 * 5 / 9),
    },
    example="40 degrees Celsius is 40C, or in kelvin 313.15.",
    other_meanings=(
        "boil.*|melt.*|freez.*|fusion|crit.*|flash|glass|transition|decomp.*|.*ignition|storage"
        "|triple|sublim.*|onset|bp|mp|m|b|g|d|fus|vap"
    ),
    likely_mistake="it looks like Celsius, and must be kelvin",
    unit_headings="kelvin|celsius|fahrenheit|(?:°|º|deg|^o) ?[cf]|℃|^tmp[^a-z]+[cfk]",
)

CONDITIONS = {condition.name: condition for condition in (TEMPERATURE,)}
