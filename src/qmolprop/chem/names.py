"""From a trade abbreviation, a name or a CAS number to a SMILES, with no network."""

import re
from functools import lru_cache
from typing import NamedTuple

from qmolprop.errors import InputError


class Compound(NamedTuple):
    """An entry of `INDUSTRIAL_AMINES`."""

    name: str
    cas: str
    smiles: str


# DEA, TEA and DIPA mean other amines elsewhere; these are their meanings in gas treating.
INDUSTRIAL_AMINES = {
    "MEA": Compound("monoethanolamine", "141-43-5", "NCCO"),
    "DEA": Compound("diethanolamine", "111-42-2", "OCCNCCO"),
    "TEA": Compound("triethanolamine", "102-71-6", "OCCN(CCO)CCO"),
    "MDEA": Compound("methyldiethanolamine", "105-59-9", "CN(CCO)CCO"),
    "AMP": Compound("2-amino-2-methyl-1-propanol", "124-68-5", "CC(C)(N)CO"),
    "PZ": Compound("piperazine", "110-85-0", "C1CNCCN1"),
    "DGA": Compound("diglycolamine", "929-06-6", "NCCOCCO"),
    "DIPA": Compound("diisopropanolamine", "110-97-4", "CC(O)CNCC(C)O"),
    "DEEA": Compound("2-(diethylamino)ethanol", "100-37-8", "CCN(CC)CCO"),
    "AEEA": Compound("aminoethylethanolamine", "111-41-1", "NCCNCCO"),
    "MAPA": Compound("3-(methylamino)propylamine", "6291-84-5", "CNCCCN"),
    "EDA": Compound("ethylenediamine", "107-15-3", "NCCN"),
    "DETA": Compound("diethylenetriamine", "111-40-0", "NCCNCCN"),
    "TETA": Compound("triethylenetetramine", "112-24-3", "NCCNCCNCCN"),
    "TEPA": Compound("tetraethylenepentamine", "112-57-2", "NCCNCCNCCNCCN"),
    "MMEA": Compound("2-(methylamino)ethanol", "109-83-1", "CNCCO"),
    "EMEA": Compound("2-(ethylamino)ethanol", "110-73-6", "CCNCCO"),
    "DMEA": Compound("2-(dimethylamino)ethanol", "108-01-0", "CN(C)CCO"),
    "MIPA": Compound("monoisopropanolamine", "78-96-6", "CC(O)CN"),
    "MPA": Compound("3-amino-1-propanol", "156-87-6", "NCCCO"),
    "AEP": Compound("1-(2-aminoethyl)piperazine", "140-31-8", "NCCN1CCNCC1"),
    "HEP": Compound("1-(2-hydroxyethyl)piperazine", "103-76-4", "OCCN1CCNCC1"),
    "1MPZ": Compound("1-methylpiperazine", "109-01-3", "CN1CCNCC1"),
    "2MPZ": Compound("2-methylpiperazine", "109-07-9", "CC1CNCCN1"),
    "2PE": Compound("2-piperidineethanol", "1484-84-0", "OCCC1CCCCN1"),
    "MOR": Compound("morpholine", "110-91-8", "C1COCCN1"),
    "AMPD": Compound("2-amino-2-methyl-1,3-propanediol", "115-69-5", "CC(N)(CO)CO"),
    "AHPD": Compound("tris(hydroxymethyl)aminomethane", "77-86-1", "NC(CO)(CO)CO"),
    "DMAPA": Compound("3-(dimethylamino)propylamine", "109-55-7", "CN(C)CCCN"),
    "HMDA": Compound("hexamethylenediamine", "124-09-4", "NCCCCCCN"),
    "1DMA2P": Compound("1-(dimethylamino)-2-propanol", "108-16-7", "CC(O)CN(C)C"),
    "BZA": Compound("benzylamine", "100-46-9", "NCc1ccccc1"),
}
_BUILT_IN = {
    key.casefold(): compound
    for abbreviation, compound in INDUSTRIAL_AMINES.items()
    for key in (abbreviation, compound.name, compound.cas)
}
_CAS_NUMBER = re.compile(r"\d{2,10}-\d\d-\d")
_SMILES_LIKE = re.compile(r"(?:\[[^\]]*\]|Br|Cl|[BCNOPSFIbcnops\d()=#$%.+/\\:@*<>~-])*+")
_DASHES = re.compile("[\N{HYPHEN}-\N{EM DASH}\N{MINUS SIGN}]")
_PRIMES = re.compile("[\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}]")
_LOCANTS = re.compile(r"-?\b(?:\d+|[nomp])(?:'*,(?:\d+|n))*'*-")
_USUAL_SYNONYMS = 12  # PubChem lists the most used first
_SHORTEST_SYNONYM = 6  # shorter ones are abbreviations, which mean too many things
_LONGEST_NAME = 300
_WRONG_SYNONYMS = ("diaminopropane",)  # listed under 2,4-diaminophenol


def looks_like_smiles(text: str) -> bool:
    """Say whether the text has only what a SMILES is made of, valid or not."""
    return bool(_SMILES_LIKE.fullmatch(text)) and not _CAS_NUMBER.fullmatch(text)


def resolve(molecule: object) -> tuple[object, str]:
    """Return a name's SMILES and the compound that it was taken for, or a SMILES and "".

    What reads as a SMILES is one: CO is methanol. An unknown name raises `InputError`.
    """
    if not isinstance(molecule, str) or looks_like_smiles(text := molecule.strip()):
        return molecule, ""
    key = " ".join(_PRIMES.sub("'", _DASHES.sub("-", text)).casefold().split())
    if found := _BUILT_IN.get(key) or _BUILT_IN.get(key.replace("-", "")) or _look_up(key):
        return found.smiles, found.name
    if _CAS_NUMBER.fullmatch(key):
        raise InputError("an unknown CAS number: give the SMILES")
    if "[" in text or looks_like_smiles(text.split()[0]):
        return molecule, ""  # a spoilt SMILES, of which the parser can say more
    raise InputError("invalid SMILES, and no known name, abbreviation or CAS number")


def is_known_name(text: str) -> bool:
    """Say whether `resolve` finds a compound by this name."""
    try:
        return bool(resolve(text)[1])
    except InputError:
        return False


def _has_locants(name: str) -> bool:
    return bool(_LOCANTS.search(name))


@lru_cache(maxsize=10_000)
def _look_up(key: str) -> Compound | None:
    if not 4 <= len(key) <= _LONGEST_NAME or key in _WRONG_SYNONYMS:
        return None
    from chemicals.identifiers import get_pubchem_db

    database = get_pubchem_db()
    entry = database.search_CAS(key) if _CAS_NUMBER.fullmatch(key) else database.search_name(key)
    if not entry or not entry.smiles:
        return None
    if key not in (entry.CASs, entry.common_name, entry.iupac_name) and not _has_locants(key):
        # A bare word may be a brand of some drug, or stand for several isomers.
        synonyms = [name.casefold() for name in entry.synonyms]
        if len(key) < _SHORTEST_SYNONYM or key not in synonyms[:_USUAL_SYNONYMS]:
            return None
        if _has_locants(entry.common_name) and key == _LOCANTS.sub("", entry.common_name):
            raise InputError(f"an ambiguous name: it may be {entry.common_name}, or an isomer")
    return Compound(entry.common_name, entry.CASs, entry.smiles)
