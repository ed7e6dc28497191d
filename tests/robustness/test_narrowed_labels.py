"""Float64 labels mean the same beside float32 predictions as beside float64 ones."""

import numpy as np
import pytest

import poprisk as pr

COUNTS = [pr.roc_auc, pr.confusion, pr.accuracy, pr.sweep]


@pytest.mark.parametrize("function", COUNTS)
@pytest.mark.parametrize("label", [1 + 1e-9, 1 - 1e-12, 1e-60, -1e-320, -100 - 1e-9])
def test_a_near_label_is_not_a_binary_label(isa, function, label):
    with pytest.raises(ValueError, match=r"y is .* at row 2"):
        function([0, 1, label], probs=np.float32([0.2, 0.7, 0.4]), ignore_index=-100)


@pytest.mark.parametrize("function", [pr.cross_entropy, pr.calibration_error, *COUNTS[:3]])
@pytest.mark.parametrize("label", [2 + 1e-9, 1 - 1e-12, 1e-60])
def test_a_near_label_is_not_a_class_index(isa, function, label):
    with pytest.raises(ValueError, match=r"y is .* at row 1"):
        function([0, label], logits=np.zeros((2, 3), np.float32))


def test_an_outcome_near_1_keeps_its_loss(isa):
    loss = pr.cross_entropy([1 - 2.0**-30], logits=np.float32([64]))
    assert loss == pytest.approx(2.0**-24, rel=1e-5, abs=0)
    assert pr.cross_entropy([1e-60], probs=np.float32([0])) == np.inf
