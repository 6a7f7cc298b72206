"""An expert's working, to and from messages."""

from typing import Any

import numpy as np
from pydantic import model_validator

from lcil_ros.errors import InputError, SensorError, choices
from lcil_ros.procedures import Procedure, Search, Steps
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.sections import Section, Topic, TypeName

STEPS_TYPE, SEARCH_TYPE = "lcil_ros/msg/Steps", "lcil_ros/msg/Search"


class ProcedureTopic(Section):
    """Where an expert shows its working."""

    topic: Topic
    type: TypeName

    @model_validator(mode="after")
    def _check(self) -> "ProcedureTopic":
        if self.type not in (types := [STEPS_TYPE, SEARCH_TYPE]):
            raise ValueError(f"type: {self.type} is no procedure; {choices(types)}")
        return self


def type_of(procedure: Procedure) -> str:
    return STEPS_TYPE if isinstance(procedure, Steps) else SEARCH_TYPE


def encode_procedure(procedure: Procedure, types: MessageTypes) -> bytes:
    values: dict[str, Any]
    if isinstance(procedure, Steps):
        numbers = procedure.numbers.ravel()
        values = {"names": list(procedure.names), "numbers": numbers, "start": procedure.start}
    else:
        values = {
            "columns": procedure.cells.shape[1],
            "cells": procedure.cells.ravel(),
            "rounds": procedure.rounds.ravel(),
            "resolution": float(procedure.resolution),
            "origin": np.array(procedure.origin, np.float64),
            "path": np.asarray(procedure.path, np.float32).ravel(),
        }
    return types.encode(type_of(procedure), values)


def decode_procedure(type_name: str, raw: bytes, types: MessageTypes) -> Procedure:
    message = types.decode(type_name, raw)
    try:
        if type_name == STEPS_TYPE:
            return Steps(tuple(message.names), message.numbers, message.start)
        cells, rounds = (
            one.reshape(-1, message.columns) for one in (message.cells, message.rounds)
        )
        place = message.resolution, tuple(message.origin), message.path.reshape(-1, 2)
        return Search(cells, rounds, *place)
    except (InputError, ValueError) as error:
        raise SensorError(str(error)) from None
