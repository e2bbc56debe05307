import re

import hydra
import pytest
import yaml

from rlx.errors import UsageError
from rlx.experiment.catalog import builtin_config_dir, catalog
from rlx.experiment.checks import check_jobs
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.parts import Parts
from rlx.overrides import flatten
from tests.support import build


def settings(*overrides, config_dir=None):
    [checked] = check_jobs(compose_jobs(overrides, config_dir))
    return flatten(checked.job.config)


@pytest.mark.parametrize("env", ["cartpole", "lunar_lander"])
@pytest.mark.parametrize(
    ("preset", "change"),
    [
        ("double_dqn", "target=double"),
        ("dueling_dqn", "value.dueling=true"),
        ("per_dqn", "replay=prioritized"),
    ],
)
def test_a_preset_is_dqn_with_one_change(env, preset, change):
    plain, chosen = settings(f"env={env}"), settings(f"env={env}", f"agent={preset}")
    assert chosen == settings(f"env={env}", "agent=dqn", change)
    changed = {key.partition(".")[0] for key in chosen if chosen[key] != plain.get(key)}
    assert changed == {change.partition("=")[0].partition(".")[0]}


def test_the_command_line_overrides_a_presets_pick():
    assert settings("agent=double_dqn", "target=max") == settings("agent=dqn")


def test_a_number_replaces_a_schedule_and_one_end_can_change():
    parts = build("optimizer.lr=3e-4", "exploration.epsilon.end=0.5", "trainer.steps=1e4")
    assert [parts.get("optimizer").lr(step) for step in (0, 10**6)] == [3e-4, 3e-4]
    assert [parts.get("exploration").epsilon(step) for step in (0, 10**6)] == [1, 0.5]
    assert parts.get("plan").steps == 10_000


def test_a_users_folder_adds_options_and_modules(tmp_path):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/mine.yaml").write_text("# My rule.\n_target_: my_rule_module.Mine\n")
    (tmp_path / "my_rule_module.py").write_text("from rlx.rules.targets import Max as Mine\n")
    assert catalog(tmp_path)["target"]["mine"] == "My rule."
    [checked] = check_jobs(compose_jobs(["target=mine"], tmp_path))
    assert checked.sources.keys() == {"rlx", "my_rule_module"}


def test_a_users_sampler_has_the_capacity_of_the_built_in_ones(tmp_path):
    (tmp_path / "replay").mkdir()
    (tmp_path / "replay/mine.yaml").write_text("_target_: tests.own_parts.newest_only\n")
    tuned = settings("env=mountain_car")["replay.capacity"]
    for overrides, capacity in (([], tuned), (["replay.capacity=70"], 70)):
        [job] = compose_jobs(["env=mountain_car", "replay=mine", *overrides], tmp_path)
        assert Parts(job.config, [0]).get("replay").storage.capacity == capacity != 100_000
    with pytest.raises(UsageError, match="no capacity to set"):
        settings("replay=none", "replay.capacity=70")


def test_an_override_needs_to_matter_to_only_one_job_of_a_grid():
    jobs = check_jobs(compose_jobs(["agent.target_network=frozen,soft", "agent.tau=0.1"]))
    assert [checked.job.config["agent"]["target_network"] for checked in jobs] == ["frozen", "soft"]


def test_it_composes_inside_another_hydra_application(tmp_path):
    (tmp_path / "theirs.yaml").write_text("answer: 42\n")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert settings("seeds=3")["seeds"] == 3
        assert hydra.compose("theirs").answer == 42


def test_every_option_has_a_description():
    assert [
        (g, o) for g, options in catalog().items() for o, text in options.items() if not text
    ] == []


def test_every_tuned_value_is_both_set_and_read():
    """A misspelt one would silently leave the default in force."""
    given, read, pull = set(), set(), r"[{:]tuned\.([\w.]+)(\$?)"
    for path in builtin_config_dir().rglob("*.yaml"):
        text = path.read_text(encoding="utf-8")
        content = yaml.safe_load(text)
        is_tuned = path.is_relative_to(builtin_config_dir() / "tuned")
        given |= set(flatten(content if is_tuned else content.get("tuned", {})))
        # A name that goes on with an interpolation stands for all that begin so.
        read |= {name + "." * (not more) for name, more in re.findall(pull, text)}
    used = {(key, name) for key in given for name in read if f"{key}.".startswith(name)}
    assert given == {key for key, _ in used} and read == {name for _, name in used}


@pytest.mark.parametrize(
    "overrides",
    [
        "seed=3 seeds=2 workers=2 threads=2 device=cpu precision=float32 trainer.episodes=7",
        "trainer.steps=7 trainer.eval_every=7 trainer.eval_episodes=7 trainer.checkpoint_every=7",
        "env=gym env.id=FrozenLake-v1 env.kwargs.is_slippery=false env.max_steps=7 env.num_envs=7",
        "agent.gamma=0.5 agent.n_step=7 agent.batch_size=7 agent.learning_starts=7",
        "agent.train_every=7 agent.updates=7 agent.target_every=7 replay.capacity=70",
        "value.hidden=[7] value.dueling=true value.noisy=true head=quantile",
        "replay=prioritized replay.beta=0.5 optimizer.lr=0.5 exploration.epsilon=0.5",
        "agent=sarsa_lambda env=mountain_car value=linear features=tile traces.lam=0.5",
        "agent=value_iteration env=taxi value=table trainer.iterations=7",
    ],
)
def test_the_keys_that_scripts_rely_on_keep_their_names(overrides):
    [checked] = check_jobs(compose_jobs(overrides.split()))
    found = flatten(checked.job.config) | checked.job.choices
    wanted = dict(override.split("=") for override in overrides.split())
    assert {key: found[key] for key in wanted} == {k: yaml.safe_load(v) for k, v in wanted.items()}
