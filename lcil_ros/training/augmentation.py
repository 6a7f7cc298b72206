"""Random changes to pictures that should not change what the robot does."""

import torch
from torch import Tensor
from torch.nn import functional

# The largest zoom, as a logarithm, and the largest shift in pixels.
_FRAMING, _PRECISE_FRAMING = (0.15, 2), (0.0, 1)
# Of the logarithm of the gain.
_BRIGHTNESS, _TINT = (-0.3, 0.2), (-0.15, 0.15)


def vary(images: Tensor, precise: bool) -> Tensor:
    """uint8 (batch, window, height, width, 3) to float, in another frame and another light.

    An arm must go to just where a thing is seen, so `precise` pictures are hardly moved.
    """
    limits = _PRECISE_FRAMING if precise else _FRAMING
    return _relight(_reframe(images.flatten(0, 1), *limits).view(images.shape))


def _reframe(images: Tensor, max_zoom: float, max_shift: int) -> Tensor:
    """One zoom and one shift for all of (images, height, width, 3). The edges are drawn out."""
    zoom = float(torch.empty(()).uniform_(-max_zoom, max_zoom).exp())
    size = [round(side * zoom) for side in images.shape[1:3]]
    # Only the CPU resizes bytes, and it does so far faster than floats.
    pixels = (images if images.device.type == "cpu" else images.float()).permute(0, 3, 1, 2)
    zoomed = functional.interpolate(pixels, size, mode="bilinear").permute(0, 2, 3, 1)
    shifts = torch.randint(-max_shift, max_shift + 1, (2,)).tolist()
    for axis, shift in enumerate(shifts, 1):
        side, new = images.shape[axis], zoomed.shape[axis]
        start = (new - side) // 2 + shift
        first, last = max(start, 0), min(start + side, new)
        # Slices, since gathering single pixels took a sixth of the training time.
        before = zoomed.narrow(axis, 0, 1).repeat_interleave(first - start, axis)
        after = zoomed.narrow(axis, new - 1, 1).repeat_interleave(start + side - last, axis)
        zoomed = torch.cat([before, zoomed.narrow(axis, first, last - first), after], axis)
    return zoomed


def _relight(images: Tensor) -> Tensor:
    rows, _, _, width, _ = images.shape
    brightness = torch.empty(rows, 1, 1, 1, device=images.device).uniform_(*_BRIGHTNESS)
    tint = torch.empty(rows, 1, 1, 3, device=images.device).uniform_(*_TINT)
    # Repeated along a row of pixels, so that the product runs over long stretches of memory.
    gain = (brightness + tint).exp().repeat(1, 1, 1, width)
    return images.flatten(3).float().mul_(gain).clamp_(max=255).view(images.shape)
