"""Small classifiers, by pruning, distillation and quantisation-aware training. Import this late, as it needs torch."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from driftlet.model import Recipe
from driftlet.train.fitting import FloatLayers, Lesson, chain, descend, unorthogonality

_START_WIDER = 2
_PRUNING_SPAN = (0.15, 0.65)
_ROUNDING_FROM = 0.7
"""These are shares of the training."""
_TEMPERATURE = 3.0
_TEACHERS_SAY = 0.9
_DROPOUT = 0.25
_AUTOENCODER_WEIGHT = 0.1
_RANKING_WIDTH = 48


def _kept_share(done: float, final: float, span: tuple[float, float] = _PRUNING_SPAN) -> float:
    """Zhu and Gupta's cubic: fast while much is redundant, and slow at the end.

    >>> [_kept_share(done, 0.5) for done in (0, 0.4, 1)]
    [1.0, 0.5625, 0.5]
    """
    along = min(max((done - span[0]) / (span[1] - span[0]), 0), 1)
    return final + (1 - final) * (1 - along) ** 3


def _keep_largest(mask: Tensor, worth: Tensor, count: int) -> None:
    """What has been pruned stays so."""
    if count < mask.sum():
        order = torch.where(mask > 0, worth, -1).flatten().argsort(descending=True, stable=True)
        mask.view(-1)[order[count:]] = 0


def _rounded(values: Tensor, step: Tensor) -> Tensor:
    """To multiples of `step`. The gradient passes straight through."""
    step = step.detach().clamp(min=1e-12)
    return values + ((values / step).round() * step - values).detach()


class _Student(nn.Module):
    """An encoder and a head, with masks on their units and weights."""

    def __init__(self, inputs: int, classes: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.depth, self.rounding = recipe, len(recipe.hidden) + 1, False
        self.final = [inputs, *recipe.hidden, recipe.latent, *recipe.head, classes]
        self.relu = [0 < at < len(self.final) - 1 and at != self.depth for at in range(len(self.final))]
        wider = _START_WIDER if recipe.pruning == "structured" else 1
        widths = [width * wider if relu else width for width, relu in zip(self.final, self.relu, strict=True)]
        self.linear = [nn.Linear(*pair) for pair in pairwise(widths)]
        self.trained = nn.ModuleList(self.linear)
        self.units = [torch.ones(width) for width in widths]
        self.weights = [torch.ones_like(layer.weight) for layer in self.linear]

    def forward(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The latent and the logits."""
        for at, layer in enumerate(self.linear, 1):
            weight = layer.weight * self.weights[at - 1] if self.recipe.pruning == "magnitude" else layer.weight
            if self.rounding:
                weight = _rounded(weight, weight.abs().max() / 127)
            values = functional.linear(values, weight, layer.bias)
            if self.relu[at]:
                values = values.relu() * self.units[at]
            if self.rounding:
                values = _rounded(values, (values.max() - values.min()) / 255)
            if at == self.depth:
                code = values
        return code, values

    def advance(self, done: float) -> None:
        self.rounding = self.recipe.quantisation_aware and done >= _ROUNDING_FROM
        for at, layer in enumerate(self.linear, 1):
            if self.recipe.pruning == "magnitude":
                count = round(layer.weight.numel() * _kept_share(done, 1 - self.recipe.sparsity))
                _keep_largest(self.weights[at - 1], layer.weight.abs(), count)
            elif self.recipe.pruning == "structured" and self.relu[at]:
                worth = layer.weight.norm(dim=1) * self.linear[at].weight.norm(dim=0)
                _keep_largest(self.units[at], worth, round(len(worth) * _kept_share(done, 1 / _START_WIDER)))

    def arrays(self) -> tuple[FloatLayers, FloatLayers]:
        """The encoder and the head, without their pruned units."""
        layers = []
        for at, layer in enumerate(self.linear, 1):
            rows, columns = self.units[at] > 0, self.units[at - 1] > 0
            weight = (layer.weight * self.weights[at - 1])[rows][:, columns]
            layers.append((weight.detach().numpy(), layer.bias[rows].detach().numpy(), self.relu[at]))
        return layers[: self.depth], layers[self.depth :]


def _blended(batch: Tensor) -> tuple[Tensor, Tensor]:
    """Each row, moved up to halfway to the one before it; and how far."""
    share = torch.rand(len(batch), 1) ** 2 / 2
    return torch.lerp(batch, batch.roll(1, 0), share), share[:, 0]


def fit_teacher(lesson: Lesson, classes: int, recipe: Recipe, reach: float) -> nn.Module:
    """A classifier that is too large for the device. Its inputs are clipped to `reach`."""
    teacher = chain([lesson.inputs.shape[1], *recipe.teacher, classes])

    def loss(batch: Tensor, targets: Tensor) -> Tensor:
        blend, share = _blended(batch.clamp(-reach, reach))
        truth = functional.one_hot(targets, classes).float()
        logits = teacher[1:](functional.dropout(teacher[0](blend), _DROPOUT))
        return functional.cross_entropy(logits, torch.lerp(truth, truth.roll(1, 0), share[:, None]))

    descend([teacher], loss, lesson, recipe)
    return teacher.requires_grad_(False)


def fit_student(
    lesson: Lesson, classes: int, recipe: Recipe, reach: float, teacher: nn.Module | None
) -> tuple[FloatLayers, FloatLayers]:
    """An encoder and a head of the recipe's widths. The device's inputs end at `reach`, in 127 steps."""
    student = _Student(lesson.inputs.shape[1], classes, recipe)
    decoder = chain([recipe.latent, lesson.inputs.shape[1]])

    def loss(batch: Tensor, targets: Tensor) -> Tensor:
        half = len(batch) // 2
        if teacher:  # which also says what lies between the rows
            batch = torch.cat([batch[:half], _blended(batch[half:])[0]])
        if recipe.quantisation_aware:
            batch = batch.clamp(-reach, reach)
        code, logits = student(_rounded(batch, torch.tensor(reach / 127)) if student.rounding else batch)
        if teacher:
            taught = (teacher(batch.clamp(-reach, reach)) / _TEMPERATURE).softmax(dim=1)
            soft = _TEMPERATURE**2 * functional.cross_entropy(logits / _TEMPERATURE, taught)
            task = torch.lerp(functional.cross_entropy(logits[:half], targets[:half]), soft, _TEACHERS_SAY)
        else:
            task = functional.cross_entropy(logits, targets)
        penalty = recipe.penalty * unorthogonality(code) * (recipe.autoencoder == "orthogonal")
        return task + _AUTOENCODER_WEIGHT * (functional.mse_loss(decoder(code), batch) + penalty)

    descend([student, decoder], loss, lesson, recipe, student.advance)
    return student.arrays()


def rank_inputs(lesson: Lesson, classes: int, recipe: Recipe, reach: float) -> Sequence[int]:
    """The inputs, most useful first: the reverse of the order in which pruning takes them from a classifier."""
    count = lesson.inputs.shape[1]
    classifier, mask, lasted = chain([count, _RANKING_WIDTH, classes]), torch.ones(count), torch.zeros(count)
    spread = torch.as_tensor(lesson.inputs.clip(-reach, reach).std(axis=0))

    def advance(done: float) -> None:
        worth = classifier.get_parameter("0.weight").norm(dim=0) * spread
        lasted.add_(mask * (1 + worth / (worth.max() + 1e-9) / count))  # worth orders those that go together
        _keep_largest(mask, worth, max(1, round(count * _kept_share(done, 0, (0.1, 1)))))

    def loss(batch: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(classifier(batch.clamp(-reach, reach) * mask), targets)

    descend([classifier], loss, lesson, recipe, advance)
    return np.argsort(-lasted.numpy(), kind="stable").tolist()
