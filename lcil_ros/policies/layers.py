"""Plain pieces that several networks are made of."""

from collections.abc import Sequence

from torch import Tensor, nn

# From so few numbers alone, such as a pose, a network is slow to learn a turn at one exact place.
FEW_NUMBERS = 7


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """With two hidden layers."""
    hidden = [nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()]
    return nn.Sequential(*hidden, nn.Linear(width, outputs))


def sines_and_cosines(numbers: Tensor, frequencies: Sequence[float]) -> list[Tensor]:
    """Frequencies are in radians for each unit of the numbers."""
    angles = [frequency * numbers for frequency in frequencies]
    return [wave for angle in angles for wave in (angle.sin(), angle.cos())]
