import pytest
from rdkit import Chem

from qmolprop.chem.standardise import PARENT_TAUTOMER, standardise
from tests.samples import respellings


@pytest.mark.parametrize(
    "forms",
    [
        "CC(N)=O CC(O)=N",
        "NC(N)=S NC(=N)S",
        "O=c1cccc[nH]1 Oc1ccccn1",
        "O=c1cc[nH]cc1 Oc1ccncc1",
        "Nc1ccccn1 N=c1cccc[nH]1",
        "CN=C(N)N CNC(N)=N",
        "N#CN=C(N)N N=C(N)NC#N",
        "Cc1c[nH]cn1 Cc1cnc[nH]1",
        "O=c1cc[nH]c(=O)[nH]1 Oc1ccnc(O)n1 O=c1nc(O)cc[nH]1",
        "Nc1nc2[nH]cnc2c(=O)[nH]1 Nc1nc(O)c2[nH]cnc2n1",
        "Cc1cc(=O)n(C)[nH]1 Cc1cc(O)n(C)n1",
        "C/C=C/[C@H](C)NC(=O)[C@H](C)N C[C@H](N)C(O)=N[C@@H](C)/C=C/C",
        "Oc1cccnc1",
        "Oc1cccc2cccnc12",
        "C=C(C)O",
    ],
)
def test_every_form_gives_the_first(forms):
    usual, *others = forms.split()
    for smiles in (usual, *others, *(s for form in others for s in respellings(form))):
        assert standardise(smiles, PARENT_TAUTOMER).smiles == Chem.CanonSmiles(usual)
