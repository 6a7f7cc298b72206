"""A survey of a recording, by its log times."""

from collections.abc import Callable
from pathlib import Path

from lcil_ros.episodes.bags import open_bag
from lcil_ros.errors import InputError
from lcil_ros.inspection.survey import Choice, Endpoint, Heard, Survey, Topic

SURVEYED_S = 600.0


def survey_bag(path: Path, choose: Choice, namespace: str, tell: Callable[[str], None]) -> Survey:
    with open_bag(path) as bag:
        topics = {name: Topic([Endpoint("", one.type)]) for name, one in bag.topics.items()}
        survey = Survey(topics, min(bag.duration_s, SURVEYED_S), namespace=namespace, is_bag=True)
        heard = {}
        for name in choose({name: one.type for name, one in bag.topics.items() if one.count}):
            type_name = bag.topics[name].type
            try:
                if not bag.learn(survey.types, type_name):
                    raise InputError(f"the bag does not define {type_name}; source its workspace")
                topics[name].heard = heard[name] = Heard(type_name)
            except InputError as error:
                topics[name].obstacle = str(error)
        for name, time, raw in bag.messages(heard, end_s=survey.ended):
            heard[name].add(time, raw)
        for note in bag.notes:
            tell(note)
        if bag.duration_s > SURVEYED_S:
            tell(f"only the first {SURVEYED_S:g} s of the bag were read")
    return survey
