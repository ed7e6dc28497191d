"""Values that others published, from their own predictions."""

import pytest

import poprisk as pr
from support.published import assert_published, load

TERMS = {"score": "score", "MCB": "miscalibration", "DSC": "discrimination", "UNC": "uncertainty"}
LOSSES = {"brier": "brier_score", "log": "cross_entropy", "misclassification": pr.Costs(fp=1, fn=1)}


@pytest.mark.parametrize("forecaster", ["Logistic", "EMOS", "ENS", "EPC"])
def test_rain(forecaster):
    name = "niamey_2016.csv"
    data = load(name)
    result = pr.decompose(data["obs"], probs=data[forecaster])
    for short, term in TERMS.items():
        assert_published(getattr(result, term), name, f"{forecaster}.brier.{short}")
        if short != "score":
            quantity = f"{forecaster}.brier.{short}.paper_figure"
            assert_published(getattr(result, term), name, quantity)


@pytest.mark.parametrize("forecaster", ["NOAA", "SIDC", "ASSA", "MCSTAT"])
@pytest.mark.parametrize("loss", LOSSES)
def test_solar_flares(forecaster, loss):
    name = "solar_flares_c1.csv"
    data = load(name)
    result = pr.decompose(data["y"], probs=data[forecaster], loss=LOSSES[loss])
    for short, term in TERMS.items():
        assert_published(getattr(result, term), name, f"{forecaster}.{loss}.{short}")


def test_top_label_error_from_logits():
    name = "cifar10_resnet20_logits.npz"
    data = load(name)
    error = pr.calibration_error(data["labels"], logits=data["logits"])
    assert_published(100 * error, name, "raw.top1_ece15_percent")


def test_errors_from_confidences():
    name = "top1_cifar10_resnet110.csv"
    data = load(name)
    y, probs = data["true_label"] == data["pred_label"], data["confidence"]
    assert_published(100 * pr.calibration_error(y, probs=probs, bins=10), name, "ece10_percent")
    assert_published(pr.calibration_error(y, probs=probs), name, "ece15")
    assert_published(pr.calibration_error(y, probs=probs, norm="max"), name, "mce15")
