"""What a robot and its workstation offer each other, and what each does with the other's offer.

The robot offers its episodes, and the workstation the model that is to be used. Each only ever
reads from the other, and removes nothing.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from lcil_ros.episodes.folder import KEPT, list_episodes
from lcil_ros.episodes.library import DELETED
from lcil_ros.errors import InputError
from lcil_ros.files import draft_folder, publish_folder
from lcil_ros.parcels import Fetch, Name, receive
from lcil_ros.policies.parts import load_parts, read_contents
from lcil_ros.policies.store import ModelStore
from lcil_ros.robot.spec import Robot


class Offer(BaseModel):
    """`trained` and `learned` are the ids of the learner's first model, and of its latest."""

    folders: list[Name] = []
    trained: str = ""
    learned: str = ""


# From a folder's name to what fetches its pieces.
Source = Callable[[str], Fetch]


class RobotSide:
    def __init__(self, data: Path, trained: str, robot: Robot) -> None:
        self._data, self._robot = data, robot
        self._store = ModelStore(data, trained) if trained else None

    def offer(self) -> tuple[Offer, Path]:
        """And where its folders are."""
        return Offer(folders=[path.name for path in list_episodes(self._data)]), self._data / KEPT

    def chores(self, offer: Offer, source: Source) -> dict[str, Callable[[], None]]:
        """What is left to do about an offer, by what to call it."""
        if not (self._store and offer.trained):
            return {}
        if offer.learned == read_contents(self._store.current).id:
            return {}
        name = f"{offer.folders[0]} ({offer.learned})" if offer.folders else "that it began with"
        return {f"the workstation's model {name}": partial(self._take, self._store, offer, source)}

    def _take(self, store: ModelStore, offer: Offer, source: Source) -> None:
        if offer.trained != store.folder.name:
            raise InputError("the workstation goes on from another model; give both the same one")
        if store.use(offer.learned) or not offer.folders:
            return
        store.folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(store.folder) as scratch:
            receive(source(offer.folders[0]), draft := scratch / "model")
            parts = load_parts(draft)
            parts.check_fits(self._robot)
            if parts.contents.id != offer.learned:
                raise InputError("it is not the one that was offered")
            store.adopt(draft)


class WorkstationSide:
    def __init__(self, data: Path, trained: str) -> None:
        self._data, self._store = data, ModelStore(data, trained) if trained else None

    def offer(self) -> tuple[Offer, Path]:
        if not (store := self._store):
            return Offer(), self._data
        first, *learned = store.line
        latest = read_contents([first, *learned][-1]).id
        folders = [path.name for path in learned[-1:]]
        return Offer(folders=folders, trained=store.folder.name, learned=latest), store.folder

    def chores(self, offer: Offer, source: Source) -> dict[str, Callable[[], None]]:
        """An episode that was deleted here is not fetched again."""
        known = {path.name for kind in (KEPT, DELETED) for path in (self._data / kind).glob("*")}
        return {
            f"the episode {name}": partial(self._take, name, source(name))
            for name in offer.folders
            if name not in known
        }

    def _take(self, name: str, fetch: Fetch) -> None:
        (self._data / KEPT).mkdir(parents=True, exist_ok=True)
        with draft_folder(self._data / KEPT) as scratch:
            receive(fetch, scratch / name)
            publish_folder(scratch / name, self._data / KEPT / name)
