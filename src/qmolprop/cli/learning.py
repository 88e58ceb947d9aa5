"""The commands that learn from a table: `train` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from qmolprop.cli import options, printing
from qmolprop.errors import InputError
from qmolprop.parallel import spare_worker

if TYPE_CHECKING:
    from qmolprop.workflows.tasks import Task


def train(
    output: options.OutputFolder,
    model: Annotated[str, Option(help="One of `qmolprop models`.")] = "auto",
    input_path: options.Input = None,
    dataset: options.Dataset = None,
    targets: options.Targets = None,
    descriptors: options.Descriptors = None,
    smiles_column: options.SmilesColumn = None,
    sample: options.Sample = None,
    skip_invalid: options.SkipInvalid = False,
    features: options.Features = None,
    baseline: options.Baseline = None,
    calibration: options.Calibration = "none",
    preset: options.Preset = None,
    search: options.Search = None,
    n_qubits: options.Qubits = None,
    depth: options.Depth = None,
    strategy: options.Strategy = None,
    noise: options.Noise = None,
    epochs: options.Epochs = None,
    assignments: options.Settings = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a model in that folder.")
    ] = False,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Train one model, with intervals. Run it again to resume after an interruption."""
    from qmolprop.models.catalog import Recipe
    from qmolprop.workflows.train import train as run

    chosen = {
        "n_qubits": n_qubits,
        "depth": depth,
        "strategy": strategy,
        "noise": noise,
        "epochs": epochs,
    }
    settings = {"device": device, "random_state": seed} | options.model_settings(
        assignments, **chosen
    )
    recipe = Recipe(model.lower(), settings, features, preset, search, _kind(baseline), calibration)
    with options.working(jobs, scheduler):
        task = _task(
            input_path, dataset, targets, descriptors, smiles_column, None, skip_invalid, baseline
        ).sample(sample, seed)
        predictor = run(task, recipe, output, overwrite=overwrite)
    printing.note_readings(task.readings)
    printing.print_frame(task.curation)
    scores = predictor.scores.itertuples()
    print()
    printing.print_table(["target", "MAE on held-out molecules", "90% interval (+-)"], scores)
    print(f"\nModel: {output}")


def compare(
    output: options.OutputFolder,
    models: Annotated[list[str], Option(help="From `qmolprop models`: A,B or LABEL=A.")],
    input_path: options.Input = None,
    dataset: options.Dataset = None,
    targets: options.Targets = None,
    descriptors: options.Descriptors = None,
    smiles_column: Annotated[
        str | None,
        Option("--smiles-columns", help="The SMILES column, or none. Default: found by its name."),
    ] = None,
    sample: options.Sample = None,
    skip_invalid: options.SkipInvalid = False,
    split: options.Split = None,
    folds: Annotated[int | None, Option(min=2, help="Number of folds. Default: 5.")] = None,
    folds_column: Annotated[str | None, Option(help="A column that gives each row's fold.")] = None,
    repeats: Annotated[int, Option(min=1, help="Times to run, with new folds and seeds.")] = 1,
    margin: Annotated[
        float | None, Option(help="The difference in MAE that counts as none. Default: 5%.")
    ] = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="NAME=A,B", help="Also try these values of a setting, or of train_size."),
    ] = None,
    controls: Annotated[
        bool, Option(help="Add the baselines and each quantum model's twins.")
    ] = True,
    features: options.Features = None,
    baseline: options.Baseline = None,
    calibration: options.Calibration = "none",
    preset: options.Preset = None,
    search: options.Search = None,
    n_qubits: options.Qubits = None,
    depth: options.Depth = None,
    strategy: options.Strategy = None,
    noise: options.Noise = None,
    epochs: options.Epochs = None,
    assignments: options.Settings = None,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Compare models on the same folds, with controls and paired verdicts."""
    chosen = {
        "n_qubits": n_qubits,
        "depth": depth,
        "strategy": strategy,
        "noise": noise,
        "epochs": epochs,
    }
    settings = options.model_settings(assignments, **chosen)
    settings |= {} if device == "cpu" else {"device": device}
    if folds_column:
        options.refuse_unused("beside --folds-column", split=split, folds=folds)
    with options.working(jobs, scheduler), spare_worker("qmolprop.models.catalog"):
        from qmolprop.models.catalog import Recipe
        from qmolprop.models.shared_settings import with_settings
        from qmolprop.workflows.compare import compare as run

        entries = (each.lower().rpartition("=") for each in options.names(models))
        named = [
            Recipe(model, {}, choice, preset, search, _kind(baseline), calibration, label or None)
            for label, _, model in entries
            for choice in options.names([features or ""]) or [""]
        ]
        recipes, sweeps = with_settings(named, settings), options.sweep_values(sweep)
        task = _task(
            input_path,
            dataset,
            targets,
            descriptors,
            smiles_column,
            folds_column,
            skip_invalid,
            baseline,
        ).sample(sample, seed)
        outcome = run(
            task,
            recipes,
            output,
            split=split or "molecule",
            n_folds=folds or 5,
            repeats=repeats,
            controls=controls,
            margin=margin,
            sweeps=sweeps,
            seed=seed,
        )
    printing.note_readings(task.readings)
    printing.print_frame(outcome.summary)
    for sentence in outcome.conclusions:
        print(f"\n{sentence}")
    print(f"\nReport: {outcome.report}")


def _kind(baseline: str | None) -> str | None:
    return baseline if baseline in (None, "shipped") else "column"


def _task(
    path: Path | None,
    dataset: str | None,
    targets: list[str] | None,
    descriptors: list[str] | None,
    smiles_column: str | None,
    folds_column: str | None,
    skip_invalid: bool,
    baseline: str | None,
) -> Task:
    from qmolprop.workflows.tasks import dataset_task, table_task

    inputs = [] if descriptors == ["none"] else descriptors or None
    column = baseline if _kind(baseline) == "column" else None
    if path is not None and dataset is None:
        extras = {"smiles_column": smiles_column, "folds_column": folds_column, "baseline": column}
        return table_task(path, targets or [], inputs, skip_invalid=skip_invalid, **extras)
    if dataset is None or path is not None:
        raise InputError("Give either -i FILE or --dataset NAME.")
    if column:
        raise InputError("A column of a baseline is for a table given with -i.")
    options.refuse_unused(
        "on a public data set",
        folds_column=folds_column,
        smiles_columns=smiles_column,
        skip_invalid=skip_invalid,
    )
    return dataset_task(dataset, targets or [], inputs)
