"""The conditional WGAN-GP of equations 3 to 6 and 11: a fault from a healthy spectrum, noise and a label."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.dsp.arrays import Floats
from export.training.classifier import xavier
from export.training.plan import Plan
from export.training.run import Rows

BATCH = 64
DECAY = 0.97  # gamma of equation 12, per epoch
_SIGMA = 10.0  # the weight of the classification term
_LAMBDA = 10.0  # of the gradient penalty, and
_CRITIC_STEPS = 5  # per step of the generator, both as WGAN-GP's authors have them
_NOISE, _WIDTH = 32, 128
_EPOCHS = 100
_FAINT_START = 2.0  # so that an untrained generator adds little


def adamw(network: nn.Module, betas: tuple[float, float] = (0.9, 0.999)) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), lr=1e-3, betas=betas, weight_decay=1e-4, fused=True)


def _mlp(inputs: int, outputs: int) -> nn.Module:
    hidden = nn.Linear(inputs, _WIDTH), nn.LeakyReLU(0.2), nn.Linear(_WIDTH, _WIDTH), nn.LeakyReLU(0.2)
    return nn.Sequential(*hidden, nn.Linear(_WIDTH, outputs))


class Generator(nn.Module):
    """G(x_s, z, y). Faults count from 0 here."""

    def __init__(self, bins: int, faults: int) -> None:
        super().__init__()
        self.faults = faults
        self.layers = _mlp(bins + _NOISE + faults, bins)
        self.classes = nn.Linear(bins, faults, bias=False)  # W_g

    def forward(self, healthy: Tensor, noise: Tensor, fault: Tensor) -> Tensor:
        magnitude = (healthy + 1) / 2
        wanted = functional.one_hot(fault, self.faults)
        # A fault adds to the healthy spectrum. Left free, the generator would ignore that input.
        added = functional.softplus(self.layers(torch.cat([magnitude, noise, wanted], dim=1)) - _FAINT_START)
        made = magnitude + added
        made = made - made.amin(1, keepdim=True)
        return 2 * made / made.amax(1, keepdim=True).clamp(min=1e-12) - 1


class Critic(nn.Module):
    """D(x, y), with one output for each fault."""

    def __init__(self, bins: int, faults: int) -> None:
        super().__init__()
        self.layers = _mlp(bins, faults)

    def forward(self, spectra: Tensor, fault: Tensor) -> Tensor:
        scores: Tensor = self.layers(spectra + 1).gather(1, fault[:, None])[:, 0]
        return scores


def critic_loss(critic: nn.Module, real: Tensor, fake: Tensor, fault: Tensor) -> Tensor:
    """Equation 5."""
    between = torch.lerp(real, fake, torch.rand(len(real), 1, device=real.device)).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between, fault).sum(), between, create_graph=True)
    of_fake, of_real = critic(torch.cat([fake, real]), fault.repeat(2)).chunk(2)
    loss: Tensor = of_fake.mean() - of_real.mean() + _LAMBDA * (slope.norm(dim=1) - 1).square().mean()
    return loss


def generator_loss(generator: Generator, critic: nn.Module, fake: Tensor, fault: Tensor) -> Tensor:
    """Equation 6."""
    loss: Tensor = _SIGMA * functional.cross_entropy(generator.classes(fake), fault)
    return loss - torch.mean(critic(fake, fault))


def fit_generator(training: Rows, classes: int, plan: Plan) -> Generator:
    features, labels = (torch.tensor(part).to(plan.device) for part in (training.features, training.labels))
    healthy, faulty, faults = features[labels == 0], features[labels > 0], labels[labels > 0] - 1
    generator, critic = Generator(features.shape[1], classes - 1), Critic(features.shape[1], classes - 1)
    for network in (generator, critic):
        xavier(network.to(plan.device))
    makes, judges = (adamw(network, (0.5, 0.9)) for network in (generator, critic))
    decays = [
        torch.optim.lr_scheduler.ExponentialLR(optimiser, DECAY ** (_EPOCHS / plan.generator_steps))
        for optimiser in (makes, judges)
    ]

    def draw() -> tuple[Tensor, Tensor, Tensor]:
        rows, sources = torch.randint(len(faulty), (BATCH,)), torch.randint(len(healthy), (BATCH,))
        noise = torch.randn(BATCH, _NOISE, device=plan.device)
        return faulty[rows], generator(healthy[sources], noise, faults[rows]), faults[rows]

    for step in range(1, plan.generator_steps + 1):
        for _ in range(_CRITIC_STEPS):
            with torch.no_grad():
                real, fake, fault = draw()
            judges.zero_grad()
            loss = critic_loss(critic, real, fake, fault)
            torch.autograd.backward(plan.alpha * loss)
            judges.step()
        makes.zero_grad()
        _, fake, fault = draw()
        torch.autograd.backward(
            plan.beta * generator_loss(generator, critic, fake, fault), inputs=list(generator.parameters())
        )
        makes.step()
        for decay in decays:
            decay.step()
        plan.progress("training the generator", step, plan.generator_steps, loss.item())
    return generator.cpu().eval()


def generated(generator: Generator, healthy: Floats, per_fault: int, seed: int) -> Rows:
    """Faults made from these healthy rows alone, one class after the other."""
    random = torch.Generator().manual_seed(seed)
    faults = torch.arange(generator.faults).repeat_interleave(per_fault)
    sources = torch.from_numpy(healthy)[torch.randint(len(healthy), faults.shape, generator=random)]
    with torch.no_grad():
        made = generator(sources, torch.randn(len(faults), _NOISE, generator=random), faults)
    return Rows(made.numpy(), faults.numpy() + 1)
