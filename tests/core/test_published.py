"""Values that other authors published for real predictions."""

import numpy as np
import pytest

import poprisk as pr
from support.published import assert_published, load
from support.tolerance import assert_close

pytestmark = pytest.mark.usefixtures("isa")


@pytest.mark.parametrize("score", ["wfns", "s100b"])
def test_haemorrhage_auc(score):
    data = load(file := "asah.csv")
    auc = pr.roc_auc(data["outcome"], data[score], pos_label="Poor")
    assert_published(auc, file, f"{score}.auc")


def test_haemorrhage_rates_at_the_published_threshold():
    data = load(file := "asah.csv")
    c = pr.confusion(data["outcome"], scores=data["s100b"], threshold=0.205, pos_label="Poor")
    assert_published(c.tpr, file, "s100b.best_sensitivity")
    assert_published(1 - c.fpr, file, "s100b.best_specificity")


@pytest.mark.parametrize("name", ["Logistic", "EMOS", "ENS", "EPC"])
def test_rain_forecasts(name):
    data = load(file := "niamey_2016.csv")
    assert_published(pr.brier_score(data["obs"], probs=data[name]), file, f"{name}.brier.score")


@pytest.mark.parametrize("name", ["NOAA", "SIDC", "ASSA", "MCSTAT"])
def test_solar_flare_forecasts(name):
    data = load(file := "solar_flares_c1.csv")
    y, p = data["y"], data[name]
    assert_published(pr.brier_score(y, probs=p), file, f"{name}.brier.score")
    assert_published(pr.cross_entropy(y, probs=p), file, f"{name}.log.score")
    # The authors charge half an error for a forecast of exactly one half.
    errors = np.where(p == 0.5, 0.5, 1 - pr.accuracy(y, probs=p, reduction="none"))
    assert_published(errors.mean(), file, f"{name}.misclassification.score")


def test_recidivism_counts():
    data = load(file := "compas.csv")
    groups = ["African-American", "Caucasian"]
    for group, decile in [("all", 5), *((g, d) for g in groups for d in (5, 8))]:
        rows = (data["race"] == group) | (group == "all")
        y, scores = data["two_year_recid"][rows], data["decile_score"][rows]
        c = pr.confusion(y, scores=scores, threshold=decile)
        sweep = pr.sweep(y, scores, thresholds=[decile])
        prefix = f"{group}.decile_ge_{decile}"
        for cell in ("tn", "fp", "fn", "tp"):
            assert_published(getattr(c, cell), file, f"{prefix}.{cell}")
            assert_published(getattr(sweep, cell)[0], file, f"{prefix}.{cell}")
        assert_published(100 * c.fpr, file, f"{prefix}.fpr_percent")
        assert_published(100 * (1 - c.tpr), file, f"{prefix}.fnr_percent")


def test_cifar_logits():
    data = load(file := "cifar10_resnet20_logits.npz")
    y, logits = data["labels"], data["logits"]
    shares = np.bincount(y) / len(y)
    error = 1 - pr.accuracy(y, logits=logits)
    assert_published(error / (1 - shares.max()), file, "raw.normalised_error")
    loss = pr.cross_entropy(y, logits=logits)
    assert_published(loss / pr.entropy(probs=[shares]), file, "raw.normalised_log_loss")


def test_cifar_accuracy():
    data = load(file := "top1_cifar10_resnet110.csv")
    accuracy = pr.accuracy(data["true_label"], data["pred_label"])
    assert_published(100 * accuracy, file, "accuracy_percent")


def test_adsorption_energies():
    data = load(file := "adsorption_residual_sd.csv")
    mean, std = data["ensemble_residual"], data["ensemble_sd"]
    assert_published(pr.squared_error(0, mean=mean) ** 0.5, file, "ensemble.rmse")
    nll = pr.gaussian_nll(0, mean=mean, std=std, reduction="sum")
    assert_published(nll, file, "ensemble.nll_sum.notebook")


def test_tied_games_are_half_an_outcome():
    data = load("538_nfl_games.csv")
    y, p = data["prob1_outcome"], data["prob1"]
    assert (y == 0.5).any()
    assert_close(pr.brier_score(y, probs=p), np.mean((p - y) ** 2))
