from poprisk._core.totals import Totals
from poprisk._inputs import Batch
from poprisk._types import Array

def cross_entropy(
    batch: Batch,
    losses: Array | None,
    class_weights: Array | None,
    smoothing: float,
    clip: float,
    /,
) -> Totals: ...
def cross_entropy_grad(
    batch: Batch,
    losses: Array | None,
    class_weights: Array | None,
    smoothing: float,
    gradient: Array | None,
    complement_gradient: Array | None,
    scale: float,
    /,
) -> Totals: ...
def outcome_cross_entropy(
    batch: Batch,
    losses: Array | None,
    positive_weights: Array | None,
    gradient: Array | None,
    scale: float,
    /,
) -> Totals: ...
def total_weight(batch: Batch, class_weights: Array | None, /) -> Totals: ...
def kl_divergence(batch: Batch, losses: Array | None, /) -> Totals: ...
def brier(batch: Batch, losses: Array | None, /) -> Totals: ...
def entropy(batch: Batch, losses: Array | None, /) -> Totals: ...
def accuracy(batch: Batch, hits: Array | None, top_k: int, /) -> Totals: ...
def squared_error(
    batch: Batch, losses: Array | None, spread: None, spread_kind: int, min_var: float, /
) -> Totals: ...
def gaussian_nll(
    batch: Batch, losses: Array | None, spread: Array, spread_kind: int, min_var: float, /
) -> Totals: ...
def crps(
    batch: Batch, losses: Array | None, spread: Array, spread_kind: int, min_var: float, /
) -> Totals: ...
def gaussian_nll_grad(
    batch: Batch,
    losses: Array | None,
    spread: Array,
    spread_kind: int,
    min_var: float,
    mean_gradient: Array | None,
    spread_gradient: Array | None,
    scale: float,
    through_floor: bool,
    with_constant: bool,
    /,
) -> Totals: ...
