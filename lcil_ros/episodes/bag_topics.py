"""Finds a robot file's topics in a bag."""

from dataclasses import dataclass

from lcil_ros.episodes.bags import Bag
from lcil_ros.errors import InputError
from lcil_ros.robot.actions import TWIST_TYPES, Action
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.spec import Robot


@dataclass(frozen=True)
class BagTopics:
    """`namespace` is "" or like "/robot1"."""

    bag: Bag
    namespace: str

    def resolve(self, topic: str) -> str:
        return topic if topic.startswith("/") else f"{self.namespace}/{topic}"

    def count(self, topic: str) -> int | None:
        """Of its messages, or None if the bag does not list it."""
        found = self.bag.topics.get(self.resolve(topic))
        return None if found is None else found.count

    def type_of(self, topic: str) -> str:
        return self.bag.topics[self.resolve(topic)].type

    def commands_of(self, action: Action) -> str:
        """What the robot was sent, if the bag has that, and else what the human asked for."""
        is_better = (self.count(action.topic) or 0) > 0 or self.count(action.input_topic) is None
        return action.topic if is_better else action.input_topic

    def missing(self, robot: Robot) -> list[str]:
        """A group may have had no command, but each sensor must have spoken."""
        silent = [seen.topic for seen in robot.observations.values() if not self.count(seen.topic)]
        commanded = [(one.topic, self.commands_of(one)) for one in robot.actions.values()]
        return silent + [topic for topic, found in commanded if self.count(found) is None]


def find_topics(bag: Bag, robot: Robot, types: MessageTypes, namespace: str | None) -> BagTopics:
    """Also teaches `types` the bag's definitions. Without a namespace, one that fits is sought."""
    topics = BagTopics(bag, f"/{namespace or ''}".replace("//", "/").rstrip("/"))
    if namespace is None and topics.missing(robot):
        splits = [name.split("/") for name in bag.topics]
        spaces = {"/".join(parts[:end]) for parts in splits for end in range(2, len(parts))}
        fitting = [one for one in sorted(spaces) if not BagTopics(bag, one).missing(robot)]
        if len(fitting) > 1:
            raise InputError(f"the bag has this robot under {', '.join(fitting)}; give --namespace")
        topics = BagTopics(bag, fitting[0]) if fitting else topics
    if missing := topics.missing(robot):
        raise InputError(
            f"the bag has no messages on {', '.join(map(topics.resolve, missing))}; "
            f"mend the robot file's topics, or give --namespace. The bag has:{bag.listing()}"
        )
    wanted = [(f"observations.{key}", o.topic, o.type) for key, o in robot.observations.items()]
    for group, action in robot.actions.items():
        topic = topics.commands_of(action)
        expected = action.type if topic == action.topic else action.input_type
        # Drivers went from one to the other between Humble and Jazzy.
        if {expected, topics.type_of(topic)} <= set(TWIST_TYPES):
            expected = topics.type_of(topic)
        wanted.append((f"actions.{group}", topic, expected))
    if robot.procedure and topics.count(robot.procedure.topic):
        wanted.append(("procedure", robot.procedure.topic, robot.procedure.type))
    for place, topic, expected in wanted:
        if topics.type_of(topic) != expected:
            raise InputError(
                f"{place}: {topics.resolve(topic)} is a {topics.type_of(topic)} in the bag, "
                f"not a {expected}; change the type or the topic in the robot file"
            )
        if not bag.learn(types, expected):
            raise InputError(
                f"{place}: the bag holds no definition of {expected}, and it is not installed; "
                "source the workspace that defines it"
            )
    return topics
