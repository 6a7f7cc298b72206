"""Writes the LeRobotDataset v3 format, with a table and a video for each episode."""

import json
from collections.abc import Iterable
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lcil_ros.core import Array
from lcil_ros.episodes.lerobot_cameras import QUANTILES, Camera, Video, depth_png

_FILES_IN_A_CHUNK = 1000
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA_PATH = f"data/{_FILE}.parquet"
_VIDEO_PATH = f"videos/{{video_key}}/{_FILE}.mp4"
# Depth maps go into the table, so this many are in memory at once.
_DEPTH_ROWS = 32
_PNG = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
# LeRobot reads the tasks with pandas, and expects the sentences as the index.
_TASKS_INDEX = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {
            "name": name,
            "field_name": name,
            "pandas_type": kind,
            "numpy_type": held,
            "metadata": None,
        }
        for name, kind, held in [("task_index", "int64", "int64"), ("task", "unicode", "object")]
    ],
}


class DatasetWriter:
    """`names` gives the names of the entries of each vector feature, such as `action`."""

    def __init__(
        self, root: Path, fps: float, robot_type: str, names: dict[str, list[str]]
    ) -> None:
        self._root, self._robot_type, self._names = root, robot_type, names
        self._fps = int(fps) if fps == int(fps) else fps
        self._tasks: dict[str, int] = {}
        self._columns: list[dict[str, Array]] = []
        self._episodes: list[dict[str, Any]] = []
        self.cameras: dict[str, Camera] = {}
        self.frames = 0

    def add_episode(
        self, task: str, vectors: dict[str, Array], pictures: Iterable[dict[str, Array]]
    ) -> None:
        """`vectors` are (frames, n). `pictures` gives each frame's, as `Camera` takes them."""
        number, length = len(self._episodes), len(vectors["action"])
        chunk, file = divmod(number, _FILES_IN_A_CHUNK)
        place = {"chunk_index": chunk, "file_index": file}
        counted = np.arange(length, dtype=np.int64)
        columns: dict[str, Array] = {key: rows.astype(np.float32) for key, rows in vectors.items()}
        columns |= {
            "timestamp": (counted / self._fps).astype(np.float32),
            "frame_index": counted,
            "episode_index": np.full_like(counted, number),
            "index": self.frames + counted,
            "task_index": np.full_like(counted, self._tasks.setdefault(task, len(self._tasks))),
        }
        self._write_frames(pa.table({k: _column(v) for k, v in columns.items()}), pictures, place)
        stats = {key: _stats(rows) for key, rows in columns.items()}
        stats |= {key: camera.end_episode() for key, camera in self.cameras.items()}
        entry = {
            "episode_index": number,
            "tasks": [task],
            "length": length,
            "dataset_from_index": self.frames,
            "dataset_to_index": self.frames + length,
        }
        parts: dict[str, Any] = {"data": place, "meta/episodes": dict.fromkeys(place, 0)}
        for key in self._video_keys():
            times = {"from_timestamp": 0.0, "to_timestamp": length / self._fps}
            parts[f"videos/{key}"] = place | times
        parts |= {f"stats/{key}": figures for key, figures in stats.items()}
        entry |= {f"{part}/{k}": v for part, values in parts.items() for k, v in values.items()}
        self._episodes.append(entry)
        self._columns.append(columns)
        self.frames += length

    def finish(self) -> None:
        first = _FILE.format(chunk_index=0, file_index=0)
        episodes = pa.Table.from_pylist(self._episodes)
        pq.write_table(episodes, self._path(f"meta/episodes/{first}.parquet"))
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        tasks = tasks.replace_schema_metadata({"pandas": json.dumps(_TASKS_INDEX)})
        pq.write_table(tasks, self._path("meta/tasks.parquet"))
        stats = {
            key: _stats(np.concatenate([columns[key] for columns in self._columns]))
            for key in self._columns[0]
        }
        stats |= {key: camera.stats() for key, camera in self.cameras.items()}
        self.write_json("meta/stats.json", stats)
        self.write_json("meta/info.json", self._info())

    def write_json(self, name: str, content: Any) -> None:
        self._path(name).write_text(json.dumps(content, indent=2, allow_nan=False) + "\n")

    def _write_frames(
        self, table: Any, pictures: Iterable[dict[str, Array]], place: dict[str, int]
    ) -> None:
        with ExitStack() as stack:
            videos: dict[str, Video] = {}
            writer, written, frames = None, 0, iter(pictures)
            while written < len(table):
                depths: dict[str, list[dict[str, bytes]]] = {}
                taken = 0
                for frame in islice(frames, len(table) - written):
                    for key, pixels in frame.items():
                        camera = self.cameras.setdefault(key, Camera(pixels.shape))
                        pixels = camera.take(pixels)
                        if camera.is_depth:
                            depths.setdefault(key, []).append({"bytes": depth_png(pixels)})
                            continue
                        if key not in videos:
                            path = self._path(_VIDEO_PATH.format(video_key=key, **place))
                            videos[key] = stack.enter_context(
                                closing(Video(path, camera, self._fps))
                            )
                        videos[key].add(pixels)
                    taken += 1
                    if depths and taken == _DEPTH_ROWS:
                        break
                if not taken:
                    raise ValueError("an episode has fewer pictures than frames")
                part = table.slice(written, taken)
                for key, files in depths.items():
                    part = part.append_column(key, pa.array(files, _PNG))
                if writer is None:
                    path = self._path(_DATA_PATH.format(**place))
                    writer = stack.enter_context(pq.ParquetWriter(path, part.schema))
                writer.write_table(part)
                written += taken

    def _info(self) -> dict[str, Any]:
        features = {
            key: {
                "dtype": rows.dtype.name,
                "shape": rows.shape[1:] or (1,),
                "names": self._names.get(key),
            }
            for key, rows in self._columns[0].items()
        }
        features |= {key: camera.feature(self._fps) for key, camera in self.cameras.items()}
        return {
            "codebase_version": "v3.0",
            "robot_type": self._robot_type,
            "fps": self._fps,
            "total_episodes": len(self._episodes),
            "total_frames": self.frames,
            "total_tasks": len(self._tasks),
            "splits": {"train": f"0:{len(self._episodes)}"},
            "chunks_size": _FILES_IN_A_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH if self._video_keys() else None,
            "features": features,
        }

    def _video_keys(self) -> list[str]:
        return [key for key, camera in self.cameras.items() if not camera.is_depth]

    def _path(self, name: str) -> Path:
        path = self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _column(rows: Array) -> Any:
    """LeRobot keeps a feature of one entry as a plain number."""
    values, width = pa.array(rows.ravel()), rows[0].size
    return values if width == 1 else pa.FixedSizeListArray.from_arrays(values, width)


def _stats(rows: Array) -> dict[str, list[Any]]:
    rows = rows.reshape(len(rows), -1).astype(np.float64)
    figures = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    figures |= dict(zip(QUANTILES, np.quantile(rows, list(QUANTILES.values()), 0), strict=True))
    return {name: values.tolist() for name, values in figures.items()} | {"count": [len(rows)]}
