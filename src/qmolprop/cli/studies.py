"""The commands that redo our own results: `reproduce` and `rebuild`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from qmolprop.cli import options, printing
from qmolprop.errors import InputError, check_choice
from qmolprop.files import check_outputs

Budget = Annotated[str, Option(help="quick, standard or paper.")]
_TABLES_TAKEN = {"bde": 2, "bde-g4": 1, "bde-experiment": 2, "properties": 0, "xtb-labels": 0}


def reproduce_bde(
    output: options.OutputFolder,
    budget: Budget = "quick",
    split: options.Split = None,
    extensions: Annotated[
        bool, Option("--extensions", help="Instead, measure the ideas of the paper's section 4.")
    ] = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """The bond paper's Table 3 and Figures 2 to 6, by its recipe and by our defaults."""
    if extensions:
        options.refuse_unused("beside --extensions", split=split)
    with options.working(jobs, scheduler):
        if extensions:
            from qmolprop.studies.extensions import reproduce_extensions

            outcome = reproduce_extensions(output, budget, seed=seed)
            shown = outcome.metrics[["model", "mae", "rmse", "featurising_ms", "fit_seconds"]]
        else:
            from qmolprop.studies.bde import reproduce_bde as run

            outcome = run(output, budget, split=split or "molecule", seed=seed)
            shown = outcome.metrics[["recipe", "features", "model", "mae", "paper_mae", "r2"]]
            shown = shown.sort_values(["recipe", "features", "mae"])
    printing.print_frame(shown)
    print(f"\nReport: {outcome.report}")


def reproduce_amines(
    output: options.OutputFolder,
    budget: Budget = "quick",
    properties: Annotated[
        list[str] | None,
        Option(help="From pka,viscosity,vapor_pressure,boiling_point,melting_point. Default: all."),
    ] = None,
    parts: Annotated[
        list[str] | None, Option(help="From tables,noise,controls,heads. Default: all.")
    ] = None,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """The amine paper's tables and figures, with controls. Run it again to continue."""
    from qmolprop.studies.amines import reproduce_amines as run

    with options.working(jobs, scheduler):
        outcome = run(
            output,
            budget,
            properties=options.names(properties),
            parts=options.names(parts),
            device=device,
            seed=seed,
        )
    ideal = outcome.metrics.query("noise == 'none'")
    by_paper = ideal[ideal["model"].str.contains("HQ") & (ideal["recipe"] == "paper")]
    shown = ideal[ideal["recipe"] == ("paper" if len(by_paper) else "default")]
    printing.print_frame(shown[["property", "model", "r2", "paper_r2", "mae", "paper_mae"]])
    print(f"\nReport: {outcome.report}")


def rebuild(
    output: options.OutputFolder,
    model: Annotated[
        str, Option(help="bde, bde-g4, bde-experiment, properties, or the bond model's xtb-labels.")
    ] = "bde",
    files: Annotated[
        list[Path] | None,
        Option("-i", "--input", help="The tables of G4 and BSE49 energies; see the model card."),
    ] = None,
    bonds: Annotated[int | None, Option(min=1, help="How many xTB labels to reach.")] = None,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a shipped model again, from its public data."""
    check_choice("shipped model", model, _TABLES_TAKEN)
    files = files or []
    if len(files) > _TABLES_TAKEN[model]:
        raise InputError(
            f"Too many tables with -i: {model} takes {_TABLES_TAKEN[model] or 'none'}."
        )
    if model == "xtb-labels":
        options.refuse_unused(f"on {model}", device=device != "cpu")
    else:
        options.refuse_unused(f"on {model}", bonds=bonds)
    result = output / model
    check_outputs([result / "model.json"])
    with options.working(jobs, scheduler):
        if model == "bde":
            from qmolprop.rebuild.bonds import rebuild_bond_model

            scores = rebuild_bond_model(output, files, device=device, seed=seed)
        elif model == "bde-g4":
            from qmolprop.rebuild.g4 import rebuild_g4_model

            scores = rebuild_g4_model(output, files, device=device, seed=seed)
        elif model == "bde-experiment":
            from qmolprop.rebuild.experiment import rebuild_experiment_level

            scores = rebuild_experiment_level(output, files, device=device, seed=seed)
        elif model == "xtb-labels":
            from qmolprop.datasets.xtb_bonds import XTB_BONDS
            from qmolprop.rebuild.xtb_labels import N_BONDS, label_bonds

            result = output / XTB_BONDS.name
            scores = label_bonds(result, bonds or N_BONDS, seed)
        else:
            from qmolprop.rebuild.properties import rebuild_property_model

            scores = rebuild_property_model(output, device=device, seed=seed)
    printing.print_frame(scores)
    print(f"\nWritten: {result}")
