"""poprisk.torch against torch.nn.functional."""

import copy
import inspect
import math
from functools import partial

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.nn import functional as host  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402

import poprisk.torch as ours  # noqa: E402

NAMES = ours.__all__
REDUCTIONS = ["mean", "sum", "none"]
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _small_calls_use_the_kernels(monkeypatch):
    monkeypatch.setattr("poprisk.torch._functional.MIN_VALUES", 0)


def draw(name, rng, dtype):
    """Random arguments of one loss, with those that take a gradient marked."""

    def uniform(*shape):
        return (torch.rand(shape) + 0.25).to(dtype)

    shape = [(7,), (33, 2), (5, 1), (19, 10), (3, 70), (2, 2500), (3, 4, 5), (2, 3, 4, 5)]
    shape = shape[rng.integers(len(shape))]
    input = (3 * torch.randn(shape)).to(dtype)
    if rng.random() < 0.3:
        input = input.transpose(0, -1).contiguous().transpose(0, -1)
    given = {"input": input.requires_grad_(), "reduction": str(rng.choice(REDUCTIONS))}
    if name == "cross_entropy":
        axis = min(len(shape) - 1, 1)
        if rng.random() < 0.3:
            given["target"] = torch.randn(shape).softmax(axis).to(dtype)
        else:
            target = torch.randint(shape[axis], shape[:axis] + shape[axis + 1 :])
            if target.ndim and shape[axis] > 1:
                given["ignore_index"] = int(rng.choice([-100, 1, 255]))
                target[torch.rand(target.shape) < 0.2] = given["ignore_index"]
                target.view(-1)[0] = 0
            given["target"] = target
        given["weight"] = uniform(shape[axis]) if rng.random() < 0.5 else None
        given["label_smoothing"] = float(rng.choice([0, 0, 0.1, 1]))
    elif name == "binary_cross_entropy_with_logits":
        target = torch.rand(shape)
        given["target"] = (target if rng.random() < 0.5 else target.round()).to(dtype)
        for option in ("weight", "pos_weight"):
            if rng.random() < 0.6:
                given[option] = uniform(*[shape, shape[-1:], (), (1,)][rng.integers(4)])
    else:
        var = uniform(*[shape, shape[:-1], (*shape[:-1], 1), (1, *shape[1:])][rng.integers(4)])
        given["var"] = var.requires_grad_() if rng.random() < 0.8 else 0.75
        given["target"] = torch.randn(shape).to(dtype)
        given["full"] = bool(rng.integers(2))
        given["eps"] = float(rng.choice([1e-6, 0.5]))
    return given


def leaves(given):
    return [value for value in given.values() if torch.is_tensor(value) and value.requires_grad]


def in_float64(given):
    return {
        key: value.detach().double().requires_grad_(value.requires_grad)
        if torch.is_tensor(value) and value.is_floating_point()
        else value
        for key, value in given.items()
    }


def assert_near(actual, expected, tolerance):
    size = max(expected.abs().max().item(), 1e-2)
    torch.testing.assert_close(actual.double(), expected, rtol=tolerance, atol=tolerance * size)


def is_fused(loss):
    return type(loss.grad_fn).__name__ == "FusedLossBackward"


def simple(name, dtype=torch.float64):
    """Both functions of a 6 x 4 input alone, and such an input."""
    target = torch.randint(4, (6,)) if name == "cross_entropy" else torch.rand(6, 4, dtype=dtype)
    extra = {"var": 0.5} if name == "gaussian_nll_loss" else {}
    calls = [partial(getattr(side, name), target=target, **extra) for side in (ours, host)]
    return *calls, torch.randn(6, 4, dtype=dtype, requires_grad=True)


def gradient_of(loss, input, **options):
    return torch.autograd.grad(loss, input, **options)[0]


@pytest.mark.parametrize("name", NAMES)
def test_signature(name):
    def parameters(side):
        found = inspect.signature(getattr(side, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in found]

    assert parameters(ours) == parameters(host)


@pytest.mark.parametrize("precision", TOLERANCES, ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_values_and_gradients(name, precision, rng, isa):
    for _ in range(25):
        given = draw(name, rng, precision)
        exact = in_float64(given)
        loss, expected = getattr(ours, name)(**given), getattr(host, name)(**exact)
        assert is_fused(loss)
        assert (loss.dtype, loss.shape) == (precision, expected.shape)
        assert_near(loss, expected, TOLERANCES[precision])
        with torch.no_grad():
            assert_near(getattr(ours, name)(**given), expected, TOLERANCES[precision])
        incoming = torch.ones_like(loss) if rng.random() < 0.5 else torch.randn_like(loss)
        wanted = torch.autograd.grad(expected, leaves(exact), incoming.double())
        for _ in range(2):  # the fused gradient, then a recomputed one
            found = torch.autograd.grad(loss, leaves(given), incoming, retain_graph=True)
            for actual, reference in zip(found, wanted, strict=True):
                assert_near(actual, reference, TOLERANCES[precision])


@pytest.mark.parametrize("name", NAMES)
def test_gradcheck(name, rng):
    checked = 0
    while checked < 8:
        given = draw(name, rng, torch.float64)
        if given["input"].numel() > 70:
            continue
        given.pop("eps", None)  # the gradient through the floor is not the numerical one
        tracked = [key for key in ("input", "var") if torch.is_tensor(given.get(key))]

        def loss(*tensors, given=given, tracked=tracked):
            return getattr(ours, name)(**given | dict(zip(tracked, tensors, strict=True)))

        tensors = [given[key] for key in tracked]
        assert is_fused(loss(*tensors))
        assert torch.autograd.gradcheck(loss, tensors, check_batched_grad=True)
        assert torch.autograd.gradgradcheck(loss, tensors, fast_mode=True)
        checked += 1


@pytest.mark.parametrize("name", NAMES)
def test_a_network_trains_to_the_same_loss(name):
    x = torch.randn(256, 8)
    signal = x @ torch.randn(8, 4)
    start = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.Tanh(), torch.nn.Linear(16, 4))

    def train(side):
        network, history = copy.deepcopy(start), []
        optimizer = torch.optim.SGD(network.parameters(), lr=0.05, momentum=0.5)
        for _ in range(100):
            out = network(x)
            arguments = {
                "cross_entropy": (out, signal.argmax(1)),
                "binary_cross_entropy_with_logits": (out, (signal > 0).float()),
                "gaussian_nll_loss": (out[:, :2], signal[:, :2], out[:, 2:].exp() + 1),
            }
            loss = getattr(side, name)(*arguments[name])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            history.append(loss.item())
        return history

    history = train(ours)
    assert history[-1] < 0.8 * history[0]
    np.testing.assert_allclose(history, train(host), rtol=1e-5)


@pytest.mark.parametrize("name", NAMES)
class TestAutograd:
    def test_repeated_backward_accumulates(self, name):
        loss, reference, x = simple(name)
        value = loss(x)
        for _ in range(2):
            value.backward(retain_graph=True)
        value.backward()
        assert_near(x.grad, 3 * gradient_of(reference(x), x), 1e-12)
        with pytest.raises(RuntimeError, match="second time"):
            value.backward()

    def test_changing_the_input_never_gives_a_wrong_gradient(self, name):
        loss, reference, x = simple(name)
        logits = x * 1
        value = loss(logits)
        logits.mul_(5)
        found = gradient_of(value, x, retain_graph=True)
        assert_near(found, gradient_of(reference(x), x), 1e-12)
        with pytest.raises(RuntimeError, match="inplace"):
            value.backward()

    @pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16], ids=str)
    @pytest.mark.parametrize("reduction", ["mean", "none"])
    def test_the_loss_may_be_changed_in_place(self, name, reduction, precision):
        loss, _, x = simple(name, precision)
        value = loss(x, reduction=reduction)
        value /= 4
        expected = gradient_of(loss(x, reduction=reduction).sum(), x) / 4
        assert torch.equal(gradient_of(value.sum(), x), expected)

    def test_no_graph_without_grad(self, name):
        loss, reference, x = simple(name)
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                value = loss(x)
            assert not value.requires_grad
            assert_near(value, reference(x), 1e-12)

    def test_checkpointing_holds_no_gradient(self, name):
        loss, reference, x = simple(name)
        value = checkpoint(lambda x: loss(2 * x), x, use_reentrant=False)
        assert value.grad_fn.gradients is None
        assert_near(gradient_of(value, x), gradient_of(reference(2 * x), x), 1e-12)

    @pytest.mark.parametrize("create_graph", [False, True])
    def test_autocast(self, name, create_graph):
        loss, reference, x = simple(name, torch.float32)
        with torch.autocast("cpu"):
            value, expected = (f(x @ torch.eye(4)) for f in (loss, reference))
        assert is_fused(value) == (name != "gaussian_nll_loss")
        torch.testing.assert_close(value, expected)
        found = gradient_of(value, x, create_graph=create_graph)
        assert_near(found, gradient_of(expected, x).double(), 1e-2)

    @pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
    @pytest.mark.filterwarnings("ignore:There is a performance drop", "ignore:`torch.jit.")
    def test_transforms(self, name):
        loss, reference, x = simple(name)
        other = torch.randn_like(x)

        def dual(f):
            with torch.autograd.forward_ad.dual_level():
                value = f(torch.autograd.forward_ad.make_dual(x, other))
                return torch.autograd.forward_ad.unpack_dual(value).tangent

        for transform in (
            lambda f: torch.func.grad(f)(x),
            lambda f: torch.vmap(f)(torch.stack([x, other])),
            lambda f: torch.autograd.functional.hessian(f, x),
            lambda f: torch.compile(lambda x: f(x), backend="eager", fullgraph=True)(x),
            lambda f: torch.jit._trace.trace(lambda x: f(x), x)(other),
            dual,
        ):
            assert_near(transform(loss), transform(reference), 1e-12)

    def test_subclasses_are_kept(self, name):
        class Tagged(torch.Tensor):
            pass

        loss, _, x = simple(name)
        assert type(loss(x.as_subclass(Tagged))) is Tagged
        assert is_fused(loss(torch.nn.Parameter(x)))


def test_second_derivative_where_the_variance_depends_on_the_mean():
    x = torch.randn(5, dtype=torch.float64)

    def hessian(side):
        return torch.autograd.functional.hessian(
            lambda m: side.gaussian_nll_loss(m, x, m.exp()), -x
        )

    assert_near(hessian(ours), hessian(host), 1e-12)


def test_checkpointing_gives_the_variance_its_gradient():
    x = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)

    def gradient(side):
        def loss(x):
            return side.gaussian_nll_loss(x.detach(), -x.detach(), x[:, 0].exp())

        return gradient_of(checkpoint(loss, x, use_reentrant=False), x)

    assert_near(gradient(ours), gradient(host), 1e-12)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16], ids=str)
def test_backward_hands_over_the_fused_gradient_without_a_copy(precision):
    loss, _, x = simple("cross_entropy", precision)
    value = loss(x)
    address = value.grad_fn.gradients[0].ctypes.data
    value.backward()
    assert x.grad.data_ptr() == address


def test_float16_gradients_take_the_loss_scale_before_rounding():
    x = torch.randn(2000, 500).half().requires_grad_()
    y = torch.randint(500, (2000,))
    exact = x.detach().double().requires_grad_()
    expected = gradient_of(host.cross_entropy(exact, y) * 2**15, exact)
    found = gradient_of(ours.cross_entropy(x, y).float() * 2**15, x)
    torch.testing.assert_close(found.double(), expected, rtol=2e-3, atol=1e-7)


def test_other_devices_go_to_pytorch():
    x = torch.empty(3, 4, device="meta")
    assert ours.cross_entropy(x, torch.empty(3, dtype=torch.int64, device="meta")).is_meta


T = torch.tensor
X = T([[0.5, -1.0, 2.0], [1.0, 0.0, 3.0]])
Y = T([0, 2])
EDGES = [
    ("cross_entropy", (X, T([0, 3])), {}),
    ("cross_entropy", (X, T([-100, -100])), {}),
    ("cross_entropy", (X, T([-100, -100])), {"reduction": "sum"}),
    ("cross_entropy", (X, Y.int()), {}),
    ("cross_entropy", (X, Y.byte()), {}),
    ("cross_entropy", (X, Y[:1]), {}),
    ("cross_entropy", (X[:0], Y[:0]), {}),
    ("cross_entropy", (X * math.nan, Y), {}),
    ("cross_entropy", (X.masked_fill(X == 0, -math.inf), Y), {}),
    ("cross_entropy", (X.masked_fill(X == 2, math.inf), Y), {}),
    ("cross_entropy", (X.masked_fill(X == 3, -math.inf), Y), {}),
    ("cross_entropy", (X, X.abs()), {}),
    ("cross_entropy", (X, X.softmax(1)), {"ignore_index": 1}),
    ("cross_entropy", (X, X.softmax(1).requires_grad_()), {}),
    ("cross_entropy", (X, Y, T([0.0, 1.0, 0.0])), {}),
    ("cross_entropy", (X, Y, T([-1.0, 1.0, 3.0])), {"label_smoothing": 0.1}),
    ("cross_entropy", (X, Y, torch.ones(2)), {}),
    ("cross_entropy", (X, Y, torch.ones(3).double()), {}),
    ("cross_entropy", (X, Y), {"reduction": "median"}),
    ("cross_entropy", (X, Y), {"label_smoothing": 2.0}),
    ("cross_entropy", (X, Y), {"size_average": False}),
    ("cross_entropy", (X[0].expand(2, 3), Y), {}),
    ("cross_entropy", (X.half() * 2e4, T([1, 1])), {"reduction": "sum"}),
    ("binary_cross_entropy_with_logits", (X, X.sign().masked_fill(X == 0, 1)), {}),
    ("binary_cross_entropy_with_logits", (X, X), {}),
    ("binary_cross_entropy_with_logits", (X, X > 0), {}),
    ("binary_cross_entropy_with_logits", (X, X.sigmoid().double()), {}),
    ("binary_cross_entropy_with_logits", (X, X.sigmoid()[0]), {}),
    ("binary_cross_entropy_with_logits", (X, X.sigmoid(), X), {}),
    ("binary_cross_entropy_with_logits", (X, X.sigmoid(), torch.ones(2)), {}),
    ("binary_cross_entropy_with_logits", (X, X.sigmoid()), {"pos_weight": X}),
    ("binary_cross_entropy_with_logits", (X[0, 0], T(1.0)), {"reduction": "none"}),
    ("gaussian_nll_loss", (X, -X, X), {}),
    ("gaussian_nll_loss", (X, -X, -1.0), {}),
    ("gaussian_nll_loss", (X, -X, 0.0), {}),
    ("gaussian_nll_loss", (X, -X, X.abs().requires_grad_()), {}),
    ("gaussian_nll_loss", (X, -X, X.abs()), {"eps": 0.0}),
    ("gaussian_nll_loss", (X, -X, torch.ones(3)), {}),
    ("gaussian_nll_loss", (X, -X, torch.ones(1, 1)), {}),
    ("gaussian_nll_loss", (X, X[0], 1.0), {}),
    ("gaussian_nll_loss", (X, X * math.nan, 1.0), {}),
    ("gaussian_nll_loss", (X, (-X).requires_grad_(), 1.0), {}),
]


@pytest.mark.parametrize(("name", "arguments", "options"), EDGES)
def test_edges_give_pytorchs_result_or_error(name, arguments, options):
    tensors = [arguments[0].detach().requires_grad_(), *arguments[1:]]

    def outcome(side):
        try:
            loss = getattr(side, name)(*tensors, **options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return loss, *torch.autograd.grad(loss.sum(), leaves(dict(enumerate(tensors))))

    found, expected = outcome(ours), outcome(host)
    if isinstance(expected, str):
        assert found == expected
    else:
        torch.testing.assert_close(found, expected, equal_nan=True)


def test_documented_differences():
    """Where PyTorch multiplies 0 by inf or NaN, the term is 0 here."""
    masked = T([[0.0, 0.0, -math.inf]]), T([[0.5, 0.5, 0.0]])
    assert host.cross_entropy(*masked).isnan()
    assert ours.cross_entropy(*masked).item() == pytest.approx(math.log(2))
    sure = T([-math.inf]), T([0.0])
    assert host.binary_cross_entropy_with_logits(*sure).isnan()
    assert ours.binary_cross_entropy_with_logits(*sure) == 0
    x = T([[0.0, 0.0], [math.nan, 0.0]], requires_grad=True)
    assert gradient_of(host.cross_entropy(x, T([0, -100])), x)[1].isnan().all()
    assert not gradient_of(ours.cross_entropy(x, T([0, -100])), x)[1].any()


def test_only_large_calls_use_the_kernels(monkeypatch):
    monkeypatch.undo()
    for rows, fused in [(10, False), (200, True)]:
        input, target = torch.randn(rows, 100, requires_grad=True), torch.randint(100, (rows,))
        loss = ours.cross_entropy(input, target)
        torch.testing.assert_close(loss, host.cross_entropy(input, target))
        assert ("Fused" in loss.grad_fn.name()) == fused


@pytest.mark.parametrize("smoothing", [None, "0.1", torch.tensor(0.1, requires_grad=True)])
def test_label_smoothing_must_be_a_number(smoothing):
    with pytest.raises(TypeError, match="label_smoothing"):
        ours.cross_entropy(torch.zeros(2, 3), torch.tensor([0, 1]), label_smoothing=smoothing)
