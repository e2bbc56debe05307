"""Write one of a run's policies as an ONNX model, which needs neither rlx nor Python to run.

The model takes observations as the env gives them. It is written only if onnxruntime agrees with
rlx.load on it, and is then scored on fresh episodes.
"""

from argparse import BooleanOptionalAction, Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from rlx.commands.parser import Parser, count
from rlx.errors import UsageError, missing_extra

if TYPE_CHECKING:
    from rlx.experiment.loading import SavedRun


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise missing_extra("rlx export", "onnx")
    directory, path = options.directory, options.output or options.directory / "policy.onnx"
    if path.suffix.lower() != ".onnx":
        raise UsageError(f"-o {path} does not end in .onnx. Give the model's file name.")
    if options.best and options.no_env:
        raise UsageError("--best plays in the env, which --no-env leaves out. Use --seed.")

    from rlx.experiment.loading import SavedRun

    run = SavedRun.open(directory, options.trust, options.config_dir)
    with run.guarded(run.env, writes=options.output is None):
        return _export(options, run, path)


def _export(options: Namespace, run: "SavedRun", path: Path) -> int:
    from rlx.experiment.exporting import export, validation_returns
    from rlx.intervals import rounded
    from rlx.tracking.closing import score_line

    summary = run.summary
    seed = summary.seeds[0] if options.seed is None else options.seed
    choice = f"{seed}, one of {len(summary.seeds):,}; --best chooses among them"
    if options.best:
        returns = validation_returns(run, options.episodes)
        seed = max(returns, key=returns.__getitem__)
        choice = (
            f"{seed}, the best of {len(returns):,} on {options.episodes} validation episodes each "
            f"({rounded(min(returns.values()))} to {rounded(returns[seed])})"
        )
    plays = not options.no_env and summary.choices.get("env") != "none"
    result = export(run, seed, path, options.mask, options.episodes * plays)

    agreement = result.agreement
    print("Model:  ", path)
    print("Seed:   ", choice if len(summary.seeds) > 1 else seed)
    print("Inputs: ", result.signature[0])
    print("Outputs:", result.signature[1])
    print(
        f"Check:   onnxruntime agrees with rlx.load on {agreement.observations:,} observations, "
        f"to {agreement.difference:.1g} of the largest value"
    )
    if agreement.tied:
        print(
            f"Ties:    {agreement.tied:.1%} of them have several best actions. "
            "The model takes the first, and rlx.load any."
        )
    if result.score:
        score = result.score.by_seed()
        print("Score:  ", score_line(score["return"], score["return_std"][0], options.episodes))
    elif plays:
        print("Score:   none, since this env forbids actions that the model has no mask for")
    return 0


def _parser() -> Parser:
    parser = Parser("rlx export", __doc__)
    parser.add_argument("directory", type=Path, metavar="DIR", help="a run directory")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: DIR/policy.onnx"
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--seed", type=int, help="default: the run's first")
    which.add_argument("--best", action="store_true", help="the best seed on validation episodes")
    parser.add_argument(
        "--mask",
        action=BooleanOptionalAction,
        help="take the legal actions as an input (default: if the env forbids any)",
    )
    parser.add_argument("--episodes", type=count, default=100, help="for a score (default: 100)")
    parser.add_argument("--no-env", action="store_true", help="check on made-up observations alone")
    parser.add_config_dir("as in training")
    parser.add_trust()
    return parser
