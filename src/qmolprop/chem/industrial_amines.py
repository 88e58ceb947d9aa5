"""The amines of gas treating, by their trade abbreviations."""

from typing import NamedTuple


class Compound(NamedTuple):
    """A named compound."""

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
