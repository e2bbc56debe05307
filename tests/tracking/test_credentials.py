"""Which settings are withheld from what a run stores."""

import pytest

from rlx.tracking.credentials import Credentials


@pytest.mark.parametrize(
    ("name", "value"),
    [("accessToken", "a81f33c09d"), ("clientSecret", "a81f33c09d"), ("token", 4815162342)]
    + [(name, value) for name in ("password", "dbPassword") for value in ("pw1", 1234)],
)
def test_a_credential_is_withheld_however_it_is_named_and_given(name, value):
    config = {"env": {"kwargs": {name: value, "size": 4}}}
    credentials = Credentials(config)
    assert credentials.without(config) == {"env": {"kwargs": {name: "???", "size": 4}}}
    given = [f"env.kwargs.{name}={value}", f"env.kwargs={{{name}:{value}}}", "seed=1"]
    stored = [f"env.kwargs.{name}=???", "env.kwargs=???", "seed=1"]
    assert credentials.without_in_overrides(given) == stored


def test_a_games_token_is_no_credential():
    config = {"env": {"kwargs": {"token": "X", "max_token": 4096, "password": None}}}
    assert Credentials(config).without(config) == config
