"""Stepping Gymnasium envs, checking what they return, and playing their episodes again."""

import zlib
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np

from rlx.envs.batched import BatchedEnvs
from rlx.envs.gym_maker import EnvMaker
from rlx.envs.gym_player import (
    EnvFault,
    LocalPlayers,
    Place,
    Player,
    Players,
    SeedingPlayer,
    as_reward,
)
from rlx.envs.gym_processes import RemotePlayers
from rlx.errors import UsageError
from rlx.global_random import lent_globals
from rlx.kernels import lean_kernel
from rlx.spaces import Spaces
from rlx.streams import stream_seed

# A longer episode is not recorded further, so that memory stays flat on a task with no end.
MOST_REPLAYED_STEPS = 1_000_000


class _Episode:
    """Enough to play an episode in progress again, and to tell whether it went the same way."""

    __slots__ = ("actions", "checksum", "number")

    def __init__(self, number: int) -> None:
        self.number, self.actions, self.checksum = number, array("i"), 0


class GymEnvs(BatchedEnvs):
    """Real envs. What they return is checked before a kernel sees it."""

    stateful = ("steps",)

    def __init__(
        self,
        maker: EnvMaker,
        spaces: Spaces,
        actions: Sequence[Any],
        seeds: Sequence[int],
        purpose: str,
        num_envs: int,
        max_steps: int,
        *,
        seeds_globals: bool,
        in_processes: bool,
    ) -> None:
        super().__init__(len(seeds), num_envs, spaces, max_steps)
        self.label, self.spaces, self.actions = maker.label, spaces, actions
        self.seeds, self.purpose = seeds, purpose
        self.steps = 0  # of each seed that is still active
        self.episodes = {(s, e): _Episode(0) for s in range(len(seeds)) for e in range(num_envs)}
        if maker.wrappers:
            self.raw_reward = np.zeros(self.ended.shape)
        with ExitStack() as cleanup:
            if seeds_globals:
                cleanup.enter_context(lent_globals())
            make_player = partial(SeedingPlayer if seeds_globals else Player, maker)
            keys = {at: stream_seed(seeds[at[0]], "env/construction") for at in self.episodes}
            self.players: Players
            try:
                if in_processes:
                    self.players = RemotePlayers(make_player, keys, num_envs)
                else:
                    self.players = LocalPlayers(make_player, keys)
            except EnvFault as fault:
                raise UsageError("{} gave {}.\n{}".format(self.label, *fault.args)) from None
            cleanup.callback(self.players.close)
            self.restart(np.ones_like(self.ended))
            self.cleanup = cleanup.pop_all()

    def advance(self, action: np.ndarray, active: np.ndarray) -> None:
        moves, flags = {}, active.tolist()
        for at, episode in self.episodes.items():
            if flags[at[0]]:
                index = action.item(at)
                moves[at] = self.actions[index]
                if len(episode.actions) <= MOST_REPLAYED_STEPS:
                    episode.actions.append(index)
        self.steps += action.shape[1]
        self._hear(self._read_step, self.players.ask("step", moves))

    def restart(self, which: np.ndarray) -> None:
        places = [at for at in self.episodes if which[at]]
        for at in places:
            self.episodes[at] = _Episode(self.episodes[at].number + 1)
        self._hear(self._read_first, self._reset(places))

    def close(self) -> None:
        self.cleanup.close()

    def state_dict(self) -> dict[str, Any]:
        """Envs cannot all be copied, so each episode is kept as its number and its actions."""
        episodes = self.episodes.values()
        return super().state_dict() | {
            "episodes": np.array([(e.number, len(e.actions), e.checksum) for e in episodes]),
            "actions": np.concatenate([np.array(e.actions, np.int32) for e in episodes]),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        numbers, lengths, checksums = state["episodes"].T.tolist()
        histories = np.split(state["actions"], np.cumsum(lengths)[:-1])
        for at, number in zip(self.episodes, numbers, strict=True):
            self.episodes[at] = _Episode(number)
        replayed = self._replay(dict(zip(self.episodes, histories, strict=True)))
        super().load_state_dict(state)
        for (at, episode), checksum in zip(self.episodes.items(), checksums, strict=True):
            self.lost[at] = at not in replayed or episode.checksum != checksum

    def _replay(self, histories: Mapping[Place, np.ndarray]) -> set[Place]:
        """Play each episode up to its last action. Returns those that got there."""
        if any(((h < 0) | (h >= len(self.actions))).any() for h in histories.values()):
            raise UsageError("The saved episodes hold actions that this env does not have.")
        places = [at for at, history in histories.items() if len(history) <= MOST_REPLAYED_STEPS]
        going = self._survivors(self._read_first, self._reset(places))
        for t in range(max(map(len, histories.values()))):
            indices = {at: histories[at].item(t) for at in going if t < len(histories[at])}
            if not indices:
                break
            # An env that has gone another way may now forbid the action.
            masks = self.transition.next_mask if t else self.mask
            moves = {at: self.actions[index] for at, index in indices.items() if masks[at][index]}
            for at in moves:
                self.episodes[at].actions.append(indices[at])
            stepped = self._survivors(self._read_step, self.players.ask("step", moves))
            over = self.transition.terminated | self.truncated
            going -= {at for at in indices if at not in stepped or over[at]}
        return going

    def _reset(self, places: Sequence[Place]) -> dict[Place, Any]:
        names = {at: f"{self.purpose}/{at[1]}/{self.episodes[at].number}" for at in places}
        keys = {at: stream_seed(self.seeds[at[0]], name) for at, name in names.items()}
        return self.players.ask("reset", keys)

    def _hear(self, read: Callable[[Place, Any], None], answers: Mapping[Place, Any]) -> None:
        for at, answer in answers.items():
            try:
                if isinstance(answer, Exception):
                    raise answer
                read(at, answer)
            except EnvFault as fault:
                what, remedy = fault.args
                message = f"{self.label} gave {what} ({self._where(at)}).\n{remedy}"
                raise UsageError(message) from None
            except Exception as error:
                error.add_note(f"{self.label} raised this ({self._where(at)}).")
                raise

    def _survivors(
        self, read: Callable[[Place, Any], None], answers: Mapping[Place, Any]
    ) -> set[Place]:
        fine = set()
        for at, answer in answers.items():
            with suppress(EnvFault):
                if not isinstance(answer, Exception):
                    read(at, answer)
                    fine.add(at)
        return fine

    def _where(self, at: Place) -> str:
        episode = self.episodes[at]
        phase = "training" if self.purpose == "train" else "an evaluation"
        moment = f"step {len(episode.actions)}" if episode.actions else "the reset"
        return f"seed {self.seeds[at[0]]}, step {self.steps} of {phase}, {moment} of its episode"

    def _read_first(self, at: Place, answer: tuple[Any, Any]) -> None:
        self._read(at, *answer, self.obs, self.mask, must_act=True)

    def _read_step(self, at: Place, answer: tuple[Any, ...]) -> None:
        observation, legal, reward, terminated, truncated, score = answer
        out, episode = self.transition, self.episodes[at]
        out.reward[at] = as_reward(reward)
        if score is not None:
            self.raw_reward[at] = score
        try:
            terminated, truncated = bool(terminated), bool(truncated)
        except ValueError:
            what = f"terminated={terminated!r} and truncated={truncated!r}"
            raise EnvFault(what, "Make each one True or False.") from None
        out.terminated[at], self.truncated[at] = terminated, truncated
        must_act = not (terminated or truncated)
        self._read(at, observation, legal, out.next_obs, out.next_mask, must_act)
        episode.checksum = zlib.crc32(out.reward[at], episode.checksum)

    def _read(
        self,
        at: Place,
        observation: Any,
        legal: Any,
        obs: np.ndarray,
        mask: np.ndarray,
        must_act: bool,
    ) -> None:
        row, episode = obs[at], self.episodes[at]
        try:
            self.spaces.flatten(observation, row)
        except (ValueError, TypeError) as error:
            remedy = "Make it match observation_space."
            raise EnvFault(f"an observation outside its space: {error}", remedy) from None
        if not (self.spaces.n_states or _all_finite(row)):
            raise EnvFault(f"the observation {row}", "Make every value finite, within float32.")
        episode.checksum = zlib.crc32(row, episode.checksum)
        if legal is None:
            mask[at] = True
            return
        flags, allowed = np.asarray(legal).ravel(), mask[at]
        if len(flags) != mask.shape[2]:
            remedy = f"Give one flag for each of the {mask.shape[2]} actions."
            raise EnvFault(f"an action_mask of shape {np.shape(legal)}", remedy)
        count = _copy_flags(flags.astype(float), allowed) if flags.dtype.kind in "biuf" else -1
        if count < 0:
            raise EnvFault(
                f"the action_mask {flags}", "Give 1 for a legal action, and otherwise 0."
            )
        if must_act and not count:
            raise EnvFault("an action_mask with no legal action", "End the episode there.")
        episode.checksum = zlib.crc32(allowed, episode.checksum)


@lean_kernel
def _copy_flags(flags: np.ndarray, allowed: np.ndarray) -> int:
    """How many are 1; or -1 if any is neither 0 nor 1."""
    count = 0
    for a in range(len(flags)):
        if flags[a] != 0 and flags[a] != 1:
            return -1
        allowed[a] = flags[a]
        count += allowed[a]
    return count


@lean_kernel
def _all_finite(values: np.ndarray) -> bool:
    finite = True
    for value in values:
        finite &= np.isfinite(value)
    return finite
