import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import softplus

from lcil_ros.policies.bayesian import PRIOR_DEVIATION, BayesianLinear, Perceptron


def layer():
    torch.manual_seed(0)
    made = BayesianLinear(3, 2)
    made.rho.data.uniform_(-2, 0)
    return made


def test_the_kl_term_equals_its_closed_form():
    made = layer()
    expected = kl_divergence(Normal(made.mean, softplus(made.rho)), Normal(0, PRIOR_DEVIATION))
    torch.testing.assert_close(made.kl(), expected.sum())


def test_the_kl_term_is_zero_at_the_prior():
    made = layer()
    made.mean.data.zero_()
    made.rho.data.fill_(torch.tensor(PRIOR_DEVIATION).expm1().log())
    assert abs(made.kl()) < 1e-5


def test_drawing_outputs_and_drawing_weights_both_give_the_exact_moments():
    made, x = layer(), torch.tensor([[1.0, -2.0, 0.5, 1.0]])
    mean = (x @ made.mean)[0]
    deviation = (x.square() @ softplus(made.rho).square()).sqrt()[0]
    by_weights = (x @ made.draw(50_000, torch.Generator().manual_seed(1)))[:, 0]
    for outputs in (made(x[:, :3].expand(50_000, -1)), by_weights):
        torch.testing.assert_close(outputs.mean(0), mean, atol=0.02, rtol=0)
        torch.testing.assert_close(outputs.std(0), deviation, atol=0.02, rtol=0)


def test_the_data_term_reaches_the_deviations():
    network = Perceptron([3, 4, 1], bayesian=True)
    network(torch.ones(8, 3)).square().sum().backward()
    assert all(one.rho.grad.abs().sum() > 0 for one in network.layers)
