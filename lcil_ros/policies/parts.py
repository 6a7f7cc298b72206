"""A model as a whole: the skills that it was shown, the places where it was driven, a search."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch

from lcil_ros.core import PLACES, SEARCH, SKILLS
from lcil_ros.documents import read_document
from lcil_ros.episodes.folder import KEPT
from lcil_ros.errors import InputError
from lcil_ros.language.places import command_for
from lcil_ros.language.tasks import TaughtTasks, with_wordings
from lcil_ros.policies.folder import (
    MANIFEST,
    PLACES_MANIFEST,
    SEARCH_MANIFEST,
    find_model,
    way_to,
    write_model,
)
from lcil_ros.policies.model import Manifest, Model, load_model, read_manifest
from lcil_ros.policies.places.model import PlacesManifest, PlacesModel, load_places
from lcil_ros.policies.search.model import SearchManifest, SearchModel, load_search
from lcil_ros.robot.spec import Robot

Part = Model | PlacesModel | SearchModel


@dataclass(frozen=True)
class Command:
    """`index` counts a skill's task or combination, and a place's node."""

    part: str
    index: int
    sentences: list[str]


@dataclass(frozen=True)
class Contents:
    """What a model's manifests say. It has one of them at least."""

    skills: Manifest | None
    places: PlacesManifest | None
    search: SearchManifest | None

    @property
    def manifests(self) -> list[Manifest | PlacesManifest | SearchManifest]:
        return [one for one in (self.skills, self.places, self.search) if one]

    @property
    def id(self) -> str:
        return "".join(one.id for one in self.manifests)

    @property
    def fingerprint(self) -> dict[str, str]:
        """Empty for a search alone, which depends on no sensor."""
        return next((one.fingerprint for one in (self.skills, self.places) if one), {})

    @property
    def episodes(self) -> set[str]:
        return {name for one in self.manifests for name in one.episodes}

    @property
    def taught(self) -> list[str]:
        """One sentence for each place, and for each task that was shown."""
        tasks = len(self.skills.tasks) if self.skills else 0
        return [c.sentences[0] for c in self.commands({}) if c.part == PLACES or c.index < tasks]

    def commands(self, wordings: Mapping[str, str]) -> list[Command]:
        """A place takes over a skill's sentence, since it can be reached from anywhere."""
        nodes = self.places.places if self.places else {}
        found = [Command(PLACES, node, [command_for(name)]) for name, node in nodes.items()]
        going = TaughtTasks([one.sentences for one in found])
        for at, sentences in enumerate(self.skills.commands({}) if self.skills else []):
            if all(going.match(sentence) is None for sentence in sentences):
                found.append(Command(SKILLS, at, sentences))
        worded = with_wordings([one.sentences for one in found], wordings)
        return [Command(one.part, one.index, own) for one, own in zip(found, worded, strict=True)]


@dataclass
class Parts:
    skills: Model | None = None
    places: PlacesModel | None = None
    search: SearchModel | None = None

    @property
    def by_name(self) -> dict[str, Part]:
        named: dict[str, Part | None] = {
            SKILLS: self.skills,
            PLACES: self.places,
            SEARCH: self.search,
        }
        return {name: part for name, part in named.items() if part}

    @property
    def contents(self) -> Contents:
        return Contents(
            self.skills.manifest if self.skills else None,
            self.places.manifest if self.places else None,
            self.search.manifest if self.search else None,
        )

    def check_fits(self, robot: Robot) -> None:
        if self.search and not robot.map:
            raise InputError(
                f"the model has a search, so the robot file of '{robot.name}' needs a 'map', like "
                "map: {topic: map, radius_m: 0.2}"
            )
        if fingerprint := self.contents.fingerprint:
            robot.check_fits(fingerprint)

    def save(self, folder: Path, data: Path | None = None) -> Path | None:
        """Returns where a model that was there went."""
        parts = [part.files(way_to(data, folder)) for part in self.by_name.values()]
        return write_model(folder, {name: files[name] for files in parts for name in files})


def read_contents(folder: Path) -> Contents:
    has_places, has_search = (
        (folder / one).is_file() for one in (PLACES_MANIFEST, SEARCH_MANIFEST)
    )
    has_skills = (folder / MANIFEST).is_file() or not (has_places or has_search)
    return Contents(
        read_manifest(folder) if has_skills else None,
        read_document(PlacesManifest, folder / PLACES_MANIFEST) if has_places else None,
        read_document(SearchManifest, folder / SEARCH_MANIFEST) if has_search else None,
    )


def load_parts(path_or_name: str | Path, device: torch.device | None = None) -> Parts:
    folder = find_model(path_or_name)
    return Parts(
        load_model(folder, device) if (folder / MANIFEST).is_file() else None,
        load_places(folder, device) if (folder / PLACES_MANIFEST).is_file() else None,
        load_search(folder) if (folder / SEARCH_MANIFEST).is_file() else None,
    )


def data_folders(path_or_name: str | Path) -> list[Path]:
    """Where a model's episodes may be: where it was trained, and around a learned model."""
    folder = find_model(path_or_name)
    around = [data for data in folder.parents[2:3] if (data / KEPT).is_dir()]
    return [*around, (folder / read_contents(folder).manifests[0].data).resolve()]
