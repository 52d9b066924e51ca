"""The Gaussian process. It sees arrays only."""

from bayesopt.gp.kernels import KERNELS, Kernel
from bayesopt.gp.likelihood import Hyperprior, fit, fitted
from bayesopt.gp.posterior import Hyperparameters, Posterior

__all__ = ["KERNELS", "Hyperparameters", "Hyperprior", "Kernel", "Posterior", "fit", "fitted"]
