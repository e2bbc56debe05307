import math

import numpy as np
import pytest
import yaml
from scipy import stats

from rlx import UsageError
from rlx.tuning.parameters import read_parameter
from rlx.tuning.sweep_file import read_sweep

POSITIONS = (np.arange(200) + 0.5) / 200
BASE = {"method": "random", "parameters": {"target": {"values": ["max", "double"]}}}


def draws(**entry):
    parameter = read_parameter("x", entry)
    return np.sort([float(parameter.at(position)) for position in POSITIONS])


@pytest.mark.parametrize(
    ("entry", "truth"),
    [
        ({"min": 1, "max": 3.0}, stats.uniform(1, 2)),
        ({"min": 2, "max": 5}, stats.randint(2, 6)),
        (
            {"distribution": "log_uniform_values", "min": "1e-4", "max": 1},
            stats.loguniform(1e-4, 1),
        ),
        ({"distribution": "log_uniform", "min": 0, "max": 2}, stats.loguniform(1, math.e**2)),
        ({"distribution": "inv_log_uniform", "min": 0, "max": 2}, stats.loguniform(math.e**-2, 1)),
        ({"distribution": "normal", "mu": 3, "sigma": 2}, stats.norm(3, 2)),
        ({"distribution": "log_normal", "mu": 1, "sigma": 2}, stats.lognorm(2, scale=math.e)),
        ({"values": [0, 1], "probabilities": [0.2, 0.8]}, stats.bernoulli(0.8)),
    ],
)
def test_distributions_have_scipys_quantiles(entry, truth):
    np.testing.assert_allclose(draws(**entry), truth.ppf(POSITIONS), rtol=1e-5)


def test_a_quantised_value_is_the_nearest_multiple_and_whole_when_q_is():
    entry = {"distribution": "q_log_uniform_values", "min": 32, "max": 256, "q": 8}
    nearest = 8 * np.round(stats.loguniform(32, 256).ppf(POSITIONS) / 8)
    np.testing.assert_array_equal(draws(**entry), nearest)
    assert read_parameter("x", entry).at(1.0) == "256"
    assert read_parameter("x", {"min": 2, "max": 5}).at(1.0) == "5"


def write(tmp_path, **changes):
    path = tmp_path / "sweep.yaml"
    path.write_text(yaml.safe_dump(BASE | changes, sort_keys=False))
    return path


def test_the_command_line_replaces_the_files_overrides_and_pins_parameters(tmp_path):
    parameters = {
        "target": {"values": ["max", "double"]},
        "value.hidden": {"values": [[8], [8, 8]]},
        "optimizer.max_grad_norm": {"value": None},
    }
    command = ["${env}", "A=b", "${program}", "-cd", "mine", "env=acrobot", "trainer.steps=9"]
    path = write(tmp_path, parameters=parameters, command=[*command, "${args_no_hyphens}"])
    sweep = read_sweep(path, ["target=max", "trainer.episodes=3"])
    assert sweep.fixed == [
        "env=acrobot",
        "optimizer.max_grad_norm=null",
        "target=max",
        "trainer.episodes=3",
    ]
    assert {key: p.values for key, p in sweep.parameters.items()} == {
        "value.hidden": ("[8]", "[8, 8]")
    }
    assert sweep.config_dir.name == "mine"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "bayesian"}, "method: Invalid enum"),
        ({"paramters": {}}, "unknown field paramters"),
        ({"metric": {"name": "eval/return"}}, "metric: .*goal"),
        ({"metric": {"name": "eval/retrun", "goal": "maximize"}}, "Did you mean eval/return"),
        ({"early_terminate": {"type": "hyperband"}}, "give min_iter"),
        ({"command": ["${program}", "${args}"]}, "args_no_hyphens"),
        ({"parameters": {"a": {"value": 1}}}, "no parameter is left"),
        ({"parameters": {"a": [1, 2]}}, "parameters.a: Expected object"),
        ({"parameters": {"a": {"parameters": {}}}}, "dotted keys"),
        ({"parameters": {"a": {"min": 2, "max": 1}}}, "`min` below a `max`"),
        ({"parameters": {"a": {"min": 1, "max": 9, "q": 2}}}, "a.q has no effect"),
        ({"parameters": {"a": {"values": [1, 2], "probabilities": [1, 1]}}}, "add up to 1"),
        ({"parameters": {"a": {"distribution": "log_uniform", "min": 1, "max": 1e4}}}, "_values"),
        ({"parameters": {"seed": {"values": [1, 2]}}}, "lucky seeds"),
        ({"method": "grid", "parameters": {"a": {"min": 0.1, "max": 1}}}, "grid needs"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, changes, message):
    with pytest.raises(UsageError, match=rf"sweep\.yaml: .*{message}"):
        read_sweep(write(tmp_path, **changes))
