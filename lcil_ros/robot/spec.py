"""What a robot file may say."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, model_validator

from lcil_ros.core import Array
from lcil_ros.errors import InputError, choices
from lcil_ros.robot.actions import Action
from lcil_ros.robot.maps import MapSettings
from lcil_ros.robot.observations import JOINT_STATE, Observation
from lcil_ros.robot.poses import POSE_PATHS
from lcil_ros.robot.procedures import ProcedureTopic
from lcil_ros.robot.sections import Name, Number, Section

# As a share of a joint's range.
_TREMOR = 0.002


class Robot(Section):
    """A parsed robot file. An action vector holds every group's fields, groups in name order."""

    version: Literal[1] = 1
    name: str
    rate_hz: Annotated[Number, Field(ge=0.5, le=500)]
    paced_by: str | None = None
    pose: str | None = None
    map: MapSettings | None = None
    procedure: ProcedureTopic | None = None
    observations: dict[Name, Observation] = {}
    actions: Annotated[dict[Name, Action], Field(min_length=1)]

    @model_validator(mode="after")
    def _check(self) -> "Robot":
        if self.paced_by is not None and self.paced_by not in self.observations:
            raise ValueError(
                f"paced_by: no observation is called '{self.paced_by}'; "
                + choices(self.observations)
            )
        posed = [name for name, seen in self.observations.items() if seen.type in POSE_PATHS]
        if self.pose is not None and self.pose not in posed:
            raise ValueError(
                f"pose: no observation of a type with a pose ({', '.join(POSE_PATHS)}) is called "
                f"'{self.pose}'; {choices(posed)}"
            )
        topics = [action.topic.lstrip("/") for action in self.actions.values()]
        if len(set(topics)) < len(topics):
            raise ValueError("actions: two groups share a topic; join their limits in one group")
        sensors = [seen.topic.lstrip("/") for seen in self.observations.values()]
        for group, action in self.actions.items():
            if not action.is_joints:
                continue
            if action.topic.lstrip("/") in sensors and action.type == JOINT_STATE:
                raise ValueError(f"actions.{group}: topic is where a sensor reports; give another")
            sources = self.position_sources(group)
            every = action.is_position or action.state
            needed = action.fields if every else action.position_limits
            for joint in sorted(set(needed) - set(sources)):
                raise ValueError(
                    f"actions.{group}: nothing measures the position of '{joint}'; list it under "
                    f"'joints' in {action.state or 'an observation'} of type {JOINT_STATE}"
                )
            measuring = [self.observations[name].topic.lstrip("/") for name, _ in sources.values()]
            if action.teleop_topic and action.teleop_topic.lstrip("/") in topics + measuring:
                raise ValueError(
                    f"actions.{group}: teleop_topic is one of the robot's own; give the leader's"
                )
        return self

    @model_validator(mode="after")
    def _check_planning(self) -> "Robot":
        if self.map and not self.pose:
            raise ValueError("map: it needs a 'pose', the observation that says where the robot is")
        if self.map and not self.base:
            raise ValueError("map: it needs a group whose limits have linear.x and angular.z")
        taken = [seen.topic for seen in self.observations.values()]
        taken += [topic for one in self.actions.values() for topic in (one.topic, one.input_topic)]
        if self.procedure and self.procedure.topic in [*taken, "lcil/steps", "lcil/search"]:
            raise ValueError("procedure: its topic is in use; give another, like expert/steps")
        return self

    @property
    def base(self) -> str | None:
        """The action group that can drive forward, and turn either way on the spot."""
        for group, action in sorted(self.actions.items()):
            ahead, turn = (action.limits.get(name, (0, 0)) for name in ("linear.x", "angular.z"))
            if ahead[1] > 0 and turn[0] < 0 < turn[1]:
                return group
        return None

    def position_sources(self, group: str) -> dict[str, tuple[str, int]]:
        """For each of a group's joints that is measured, the observation and the place in it."""
        action = self.actions[group]
        sources: dict[str, tuple[str, int]] = {}
        for name, seen in self.observations.items() if action.is_joints else ():
            if action.state not in (None, name) or "position" not in seen.paths:
                continue
            first = seen.paths.index("position") * len(seen.joints)
            for at, joint in enumerate(seen.joints, first):
                if joint not in action.limits:
                    continue
                other = sources.setdefault(joint, (name, at))[0]
                if self.observations[other].topic != seen.topic:
                    raise ValueError(
                        f"actions.{group}: both {other} and {name} have a joint '{joint}'; "
                        f"say which measures this group, like state: {other}"
                    )
        return sources

    @property
    def action_fields(self) -> list[tuple[str, str]]:
        """(group, field) for each entry of an action vector."""
        return [
            (group, name) for group in sorted(self.actions) for name in self.actions[group].fields
        ]

    @property
    def action_slices(self) -> dict[str, slice]:
        groups = [group for group, _ in self.action_fields]
        return {
            group: slice(groups.index(group), groups.index(group) + groups.count(group))
            for group in sorted(self.actions)
        }

    @property
    def action_limits(self) -> Array:
        """(2, fields): the lowest and the highest commands."""
        return np.hstack([self.actions[group].bounds for group in sorted(self.actions)])

    @property
    def is_position(self) -> Array:
        """(fields,): whether each entry of an action vector is a position, and not a speed."""
        return np.array([self.actions[group].is_position for group, _ in self.action_fields])

    def resting(self, held: Array) -> Array:
        """(fields,): the command that keeps every position as it is `held`, and has no speed."""
        return np.asarray(held * self.is_position)

    def motion(self, commands: Array) -> range:
        """The ticks of (ticks, fields) from the first that moves the robot to the last.

        A hand on a leader arm trembles, so a position moves only once it is clearly elsewhere.
        """
        tremor = self.is_position * _TREMOR * np.ptp(self.action_limits, axis=0)
        begun, unended = (
            np.flatnonzero((np.abs(commands - self.is_position * rest) > tremor).any(axis=1))
            for rest in (commands[0], commands[-1])
        )
        if not len(begun) or not len(unended):
            return range(0)
        return range(begun[0], max(begun[0], unended[-1] + self.is_position.any()) + 1)

    def check_fits(self, fingerprint: dict[str, str]) -> None:
        """Refuses a model with another fingerprint."""
        if found := differences(fingerprint, self.fingerprint, "the model", "the robot file"):
            raise InputError(
                f"the model does not fit the robot '{self.name}'; train one for it. "
                + "; ".join(found)
            )

    @property
    def fingerprint(self) -> dict[str, str]:
        """All that a model depends on. Topics, limits and ages are free to change."""
        return {
            "rate_hz": f"{self.rate_hz:g}",
            **{f"observations.{name}": seen.meaning for name, seen in self.observations.items()},
            **{f"actions.{name}": act.meaning for name, act in self.actions.items()},
        }


def differences(ours: dict[str, str], theirs: dict[str, str], we: str, they: str) -> list[str]:
    """Each way in which two fingerprints differ, in words."""
    return [
        f"{key}: {we} has {ours.get(key, 'none')}, but {they} has {theirs.get(key, 'none')}"
        for key in sorted(ours.keys() | theirs.keys())
        if ours.get(key) != theirs.get(key)
    ]
