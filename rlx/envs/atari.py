"""Atari 2600 games from pixels, on ale-py's C++ vector env."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from rlx.envs.batched import BatchedEnvs
from rlx.errors import UsageError, suggest
from rlx.interfaces import Task, Transition
from rlx.settings import Count, Natural, Probability
from rlx.spaces import Field, Spaces
from rlx.streams import integer, streams, uniform

# The most no-op frames that open a game, and the chance that a frame repeats the last action.
_PROTOCOLS = {"noop": (30, 0.0), "sticky": (0, 0.25)}
_STACK = (4, 84, 84)
_NEVER = 2**31 - 1  # rlx applies the time limit itself


class AtariTask(Task):
    """Four frames to a step, the last two pooled, in 84x84 grey, stacked by four.

    `clip_rewards` and `life_loss` change only what the agent learns from: a return is always the
    raw score of a whole game. In evaluation, an action is random with chance `eval_epsilon`.
    """

    vectorized = False
    why_no_model = "it is an emulator"

    def __init__(
        self,
        game: str,
        kwargs: Mapping[str, Any] | None = None,
        protocol: Literal["noop", "sticky"] = "noop",
        actions: Literal["minimal", "all"] = "minimal",
        life_loss: bool = False,
        clip_rewards: bool = True,
        eval_epsilon: Probability = 0.001,
        max_steps: Natural = 27_000,
        eval_max_steps: Count | None = None,
        num_envs: Count = 1,
        threads: Count = 1,
    ) -> None:
        from ale_py import ALEInterface, LoggerMode, roms

        if kwargs:
            raise UsageError("env=atari takes no env.kwargs. See its keys in docs/atari.md.")
        if game not in (games := roms.get_all_rom_ids()):
            hint = suggest(game.lower(), games) or " Write it as in space_invaders."
            raise UsageError(f"env.game={game} is not an ALE game.{hint}")
        ALEInterface.setLoggerMode(LoggerMode.Error)
        rom: Any = roms.get_rom_path(game)
        if not ALEInterface.isSupportedROM(rom):  # it would end the process
            raise UsageError(f"ALE cannot play env.game={game} alone. Choose another game.")
        self.game, self.protocol, self.all_actions = game, protocol, actions == "all"
        self.life_loss, self.clip_rewards, self.eval_epsilon = life_loss, clip_rewards, eval_epsilon
        self.max_steps, self.num_envs, self.threads = max_steps, num_envs, threads
        self.eval_max_steps = eval_max_steps
        screen = Field.between(np.zeros(_STACK, np.uint8), np.full(_STACK, 255, np.uint8))
        self.spaces = Spaces((screen,), tuple(range(self.consoles(1).single_action_space.n)))

    def consoles(self, count: int, **picture: Any) -> Any:
        from ale_py.vector_env import AtariVectorEnv

        noops, stickiness = _PROTOCOLS[self.protocol]
        return AtariVectorEnv(
            self.game,
            count,
            num_threads=min(count, self.threads),
            max_num_frames_per_episode=_NEVER,
            repeat_action_probability=stickiness,
            full_action_space=self.all_actions,
            noop_max=noops,
            reward_clipping=False,
            use_fire_reset=False,
            **picture,
        )

    def make(
        self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int
    ) -> "AtariEnvs":
        if purpose != "train" and self.eval_max_steps:
            max_steps = min(self.eval_max_steps, max_steps or _NEVER)
        return AtariEnvs(self, seeds, purpose, num_envs, max_steps)

    def film(self, policy: Callable[[np.ndarray], int], seed: int) -> Iterator[np.ndarray]:
        """One game's screens in colour, at 15 a second, from a twin console in lockstep."""
        envs, active = self.make([seed], "video", 1, self.max_steps), np.ones(1, bool)
        twin = self.consoles(1, grayscale=False, img_height=210, img_width=160, stack_num=1)
        yield twin.reset(seed=envs.console_seeds)[0][0, 0]
        while not envs.any_ended:
            envs.step(np.array([[policy(envs.obs.reshape(_STACK))]]), active)
            yield twin.step(envs.pressed)[0][0, 0]


class AtariEnvs(BatchedEnvs):
    """Observations are bytes. The emulator cannot be saved, so a resumed run starts new games."""

    stateful = ("random",)

    def __init__(
        self, task: AtariTask, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int
    ) -> None:
        super().__init__(len(seeds), num_envs, task.spaces, max_steps)
        screens: np.ndarray = np.zeros((3, *self.obs.shape), np.uint8)
        self.obs, self.transition.obs, self.transition.next_obs = screens
        training = purpose == "train"
        self.life_loss, self.clips = training and task.life_loss, training and task.clip_rewards
        self.epsilon = 0.0 if training else task.eval_epsilon
        self.raw_reward = np.zeros(self.ended.shape)
        self.lives = np.zeros(self.ended.shape, np.int64)
        self.life_lost = np.zeros_like(self.ended)
        self.random = streams(seeds, f"{purpose}/atari")
        self.consoles = [task.consoles(num_envs) for _ in seeds]
        self.seeded = False
        self.restart(np.ones_like(self.ended))

    def step(self, action: np.ndarray, active: np.ndarray) -> Transition:
        transition = super().step(action, active)
        if self.life_loss:  # only now, so that it zeroes the discount but does not end the game
            transition.terminated |= self.life_lost
        return transition

    def advance(self, action: np.ndarray, active: np.ndarray) -> None:
        out = self.transition
        for s, consoles in enumerate(self.consoles):
            if not active[s]:
                continue
            self.pressed = action[s].copy()
            for e in range(len(self.pressed) if self.epsilon else 0):
                if uniform(self.random, s) < self.epsilon:
                    self.pressed[e] = integer(self.random, s, self.mask.shape[2])
            obs, reward, out.terminated[s], self.truncated[s], info = consoles.step(self.pressed)
            out.next_obs[s] = obs.reshape(len(obs), -1)
            self.raw_reward[s], out.reward[s] = reward, np.sign(reward) if self.clips else reward
            self.life_lost[s], self.lives[s] = info["lives"] < self.lives[s], info["lives"]

    def restart(self, which: np.ndarray) -> None:
        for s, consoles in enumerate(self.consoles):
            if not self.seeded:  # seeding reloads the game, which is too slow for every episode
                self.console_seeds = np.array([integer(self.random, s, _NEVER) for _ in which[s]])
                obs, info = consoles.reset(seed=self.console_seeds)
            elif which[s].any():
                obs, info = consoles.reset(options={"reset_mask": which[s]})
            else:
                continue
            self.obs[s], self.lives[s] = obs.reshape(len(obs), -1), info["lives"]
        self.seeded = True

    def close(self) -> None:
        self.consoles = []  # their threads end with them

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.lost[:], self.seeded = True, False
