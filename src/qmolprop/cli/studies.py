"""The commands that redo our own results: `reproduce` and `rebuild`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from qmolprop.cli import options, printing

Budget = Annotated[str, Option(help="quick, standard or paper.")]


def reproduce_bde(
    output: options.OutputFolder,
    budget: Budget = "quick",
    split: options.Split = "molecule",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """The bond paper's Table 3 and Figures 2 to 6, by its recipe and by our defaults."""
    from qmolprop.studies.bde import reproduce_bde as run

    with options.working(jobs):
        outcome = run(output, budget, split=split, seed=seed)
    printing.print_frame(
        outcome.metrics[["recipe", "features", "model", "mae", "paper_mae", "r2"]].sort_values(
            ["recipe", "features", "mae"]
        )
    )
    print(f"\nReport: {outcome.report}")


def reproduce_amines(
    output: options.OutputFolder,
    budget: Budget = "quick",
    properties: Annotated[
        list[str] | None,
        Option(help="From pka,viscosity,vapor_pressure,boiling_point,melting_point. Default: all."),
    ] = None,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """The amine paper's tables and figures, with controls. Run it again to continue."""
    from qmolprop.studies.amines import reproduce_amines as run

    with options.working(jobs):
        outcome = run(
            output, budget, properties=options.names(properties), device=device, seed=seed
        )
    ideal = outcome.metrics.query("recipe == 'paper' and noise == 'none'")
    printing.print_frame(ideal[["property", "model", "r2", "paper_r2", "mae", "paper_mae"]])
    print(f"\nReport: {outcome.report}")


def rebuild(
    output: options.OutputFolder,
    g4_file: Annotated[
        Path | None, Option("-i", "--input", help="The table of G4 energies; see the model card.")
    ] = None,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Train the shipped bond model again, from its public data."""
    from qmolprop.workflows.bond_weights import rebuild_bond_model

    with options.working(jobs):
        scores = rebuild_bond_model(output, g4_file, device=device, seed=seed)
    printing.print_frame(scores)
    print(f"\nModel: {output / 'bde'}")
