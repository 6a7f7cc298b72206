"""LeRobot's ACT on an exported data set. Its pictures are decoded beforehand, off the clock."""

import base64
import statistics
import time
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.policies.act.modeling_act import ACTPolicy
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

IMAGE, STATE, ACTION = "observation.images.camera", "observation.state", "action"
# Each has its batch size. A chunk of the default 100 would outlast a whole episode.
CONFIGURATIONS: dict[str, tuple[int, dict[str, Any]]] = {
    "default": (8, {"chunk_size": 20}),
    "small": (
        16,
        {
            "chunk_size": 8,
            "dim_model": 128,
            "n_heads": 4,
            "dim_feedforward": 512,
            "n_encoder_layers": 2,
            "use_vae": False,
            "dropout": 0.0,
            "optimizer_lr": 3e-4,
            "optimizer_lr_backbone": 3e-5,
        },
    ),
}
_MEAN, _DEVIATION = (
    torch.tensor(one)[:, None, None] for one in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
)


class Peer:
    def load(self, root: str, size: list[int], backbone: str) -> list[str]:
        """Returns the tasks, in the order of their one-hot. `size` is the height and the width."""
        dataset, self._size = LeRobotDataset("local/yard", root=root), size
        self._backbone = {k: v for k, v in load_file(backbone).items() if not k.startswith("fc.")}
        table = dataset.hf_dataset.with_format("numpy")[:]
        tasks, self._policies = list(dataset.meta.tasks.index), dict[str, Any]()
        self._one_hots = torch.eye(len(tasks))
        states, actions = torch.tensor(table[STATE]), torch.tensor(table[ACTION])
        self._scales = {k: (v.mean(0), v.std(0)) for k, v in ((STATE, states), (ACTION, actions))}
        self._states = self._state(states, torch.tensor(table["task_index"]))
        self._actions = (actions - self._scales[ACTION][0]) / self._scales[ACTION][1]
        self._episodes = torch.tensor(table["episode_index"])
        videos = (
            Path(root, dataset.meta.get_video_file_path(at, IMAGE))
            for at in range(dataset.num_episodes)
        )
        decoded = (
            [f.to_ndarray(format="rgb24") for f in av.open(str(one)).decode(video=0)]
            for one in videos
        )
        self._images = torch.cat([self._image(np.array(frames)) for frames in decoded])
        return tasks

    def query_ms(self, height: int, width: int) -> float:
        """Of ACT as it comes, on one thread, as our control node has."""
        threads, policy, times = torch.get_num_threads(), self._made({}, [height, width]), []
        torch.set_num_threads(1)
        for _ in range(20):
            batch = {IMAGE: torch.randn(1, 3, height, width), STATE: self._states[:1]}
            started = time.perf_counter()
            policy.predict_action_chunk(batch)
            times.append(time.perf_counter() - started)
        torch.set_num_threads(threads)
        return 1000 * statistics.median(times)

    def train(self, name: str, seconds: float) -> int:
        """Goes on for this long, and returns the number of samples."""
        size, options = CONFIGURATIONS[name]
        if name not in self._policies:
            policy = self._made(options | {"n_action_steps": 1}, self._size)
            rates = {
                "lr": policy.config.optimizer_lr,
                "weight_decay": policy.config.optimizer_weight_decay,
            }
            self._policies[name] = (
                policy,
                torch.optim.AdamW(policy.get_optim_params(), fused=True, **rates),
            )
        (policy, optimiser), samples, until = self._policies[name], 0, time.perf_counter() + seconds
        policy.train()
        while time.perf_counter() < until:
            rows = torch.randint(len(self._actions), (size,))
            later = rows[:, None] + torch.arange(policy.config.chunk_size)
            kept = later.clamp(max=len(self._actions) - 1)
            is_pad = (later != kept) | (self._episodes[kept] != self._episodes[rows, None])
            seen = {IMAGE: self._images[rows], STATE: self._states[rows]}
            optimiser.zero_grad()
            policy(seen | {ACTION: self._actions[kept], "action_is_pad": is_pad})[0].backward()
            torch.nn.utils.clip_grad_norm_(policy.parameters(), 10.0)
            optimiser.step()
            samples += size
        return samples

    def act(self, name: str, pixels: str, shape: list[int], states: Any, tasks: list[int]) -> Any:
        """The next action of each of several robots. `pixels` are their pictures, in base 64."""
        images = self._image(np.frombuffer(base64.b64decode(pixels), np.uint8).reshape(shape))
        batch = {IMAGE: images, STATE: self._state(torch.tensor(states), torch.tensor(tasks))}
        mean, deviation = self._scales[ACTION]
        return (
            self._policies[name][0].predict_action_chunk(batch)[:, 0] * deviation + mean
        ).tolist()

    def _made(self, options: dict[str, Any], size: list[int]) -> Any:
        torch.manual_seed(0)
        inputs = {
            IMAGE: PolicyFeature(FeatureType.VISUAL, (3, *size)),
            STATE: PolicyFeature(FeatureType.STATE, tuple(self._states.shape[1:])),
        }
        outputs = {ACTION: PolicyFeature(FeatureType.ACTION, tuple(self._actions.shape[1:]))}
        features = {"input_features": inputs, "output_features": outputs}
        policy = ACTPolicy(
            ACTConfig(device="cpu", pretrained_backbone_weights=None, **features, **options)
        )
        policy.model.backbone.load_state_dict(self._backbone)
        return policy

    def _state(self, states: Tensor, tasks: Tensor) -> Tensor:
        mean, deviation = self._scales[STATE]
        return torch.cat([(states - mean) / deviation, self._one_hots[tasks]], dim=1).float()

    def _image(self, pixels: Any) -> Tensor:
        images = torch.tensor(pixels).permute(0, 3, 1, 2) / 255
        return (functional.interpolate(images, self._size, mode="area") - _MEAN) / _DEVIATION
