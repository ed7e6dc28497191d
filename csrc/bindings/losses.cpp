#include "kernels/losses.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

template <class Job>
Job loss_job(const BoundBatch& bound, py::handle losses) {
    Job job;
    job.batch = bound.batch;
    job.losses = bound.shape.output(losses);
    return job;
}

template <class Job>
py::tuple plain_loss(py::handle batch, py::handle losses) {
    const BoundBatch bound(batch, BoundBatch::kTables);
    return totals_of(loss_job<Job>(bound, losses), bound.batch.rows);
}

// Calls set(options) on the job of the kernel that suits the batch, and runs that.
template <class Set>
py::tuple run_cross_entropy(py::handle batch, py::handle losses, py::handle class_weights,
                            double smoothing, Set set) {
    const BoundBatch bound(batch, BoundBatch::kTables);
    const auto run_as = [&]<class Job>(Job job) {
        job.class_weights =
            doubles_of(class_weights, job.batch.multiclass ? job.batch.rows.classes : 2);
        job.smoothing = smoothing;
        set(job, bound.shape);
        return totals_of(job, job.batch.rows);
    };
    return bound.batch.multiclass ? run_as(loss_job<CrossEntropy>(bound, losses))
                                  : run_as(loss_job<BinaryCrossEntropy>(bound, losses));
}

py::tuple cross_entropy(py::handle batch, py::handle losses, py::handle class_weights,
                        double smoothing, double clip) {
    return run_cross_entropy(batch, losses, class_weights, smoothing,
                             [&](auto& job, const Shape&) { job.clip = clip; });
}

py::tuple cross_entropy_grad(py::handle batch, py::handle losses, py::handle class_weights,
                             double smoothing, py::handle gradient, py::handle complement_gradient,
                             double scale) {
    return run_cross_entropy(batch, losses, class_weights, smoothing,
                             [&](auto& job, const Shape& shape) {
                                 job.gradient = shape.output_matrix(gradient);
                                 job.complement_gradient = shape.output(complement_gradient);
                                 job.gradient_scale = scale;
                             });
}

py::tuple outcome_cross_entropy(py::handle batch, py::handle losses, py::handle positive_weights,
                                py::handle gradient, double scale) {
    const BoundBatch bound(batch);
    auto job = loss_job<BinaryCrossEntropy>(bound, losses);
    job.outcomes_only = true;
    job.positive_weights = bound.shape.input(positive_weights);
    job.gradient = bound.shape.output(gradient);
    job.gradient_scale = scale;
    return totals_of(job, job.batch.rows);
}

py::tuple total_weight(py::handle batch, py::handle class_weights) {
    return run_cross_entropy(batch, py::none(), class_weights, 0,
                             [](auto& job, const Shape&) { job.weigh_only = true; });
}

py::tuple kl_divergence(py::handle batch, py::handle losses) {
    return run_cross_entropy(batch, losses, py::none(), 0,
                             [](auto& job, const Shape&) { job.subtract_entropy = true; });
}

py::tuple accuracy(py::handle batch, py::handle losses, Index top_k) {
    const BoundBatch bound(batch, BoundBatch::kTables);
    if (bound.batch.distribution) throw py::value_error("accuracy takes class indices");
    auto job = loss_job<Accuracy>(bound, losses);
    job.top_k = top_k;
    return totals_of(job, job.batch.rows);
}

Regression regression_job(const BoundBatch& bound, py::handle losses, py::handle spread,
                          int spread_kind, double min_var) {
    Regression job;
    job.rows = bound.batch.rows;
    job.mean = bound.batch.values;
    job.spread = bound.shape.input(spread);
    job.spread_kind = static_cast<Spread>(spread_kind);
    job.min_var = min_var;
    job.losses = bound.shape.output(losses);
    job.rows.wide |= !fits_float(job.rows.truth.dtype) || !fits_float(job.spread.dtype);
    return job;
}

template <RegressionLoss kLoss>
py::tuple regression_loss(py::handle batch, py::handle losses, py::handle spread, int spread_kind,
                          double min_var) {
    Regression job = regression_job(BoundBatch(batch), losses, spread, spread_kind, min_var);
    job.loss = kLoss;
    return totals_of(job, job.rows);
}

py::tuple gaussian_nll_grad(py::handle batch, py::handle losses, py::handle spread, int spread_kind,
                            double min_var, py::handle mean_gradient, py::handle spread_gradient,
                            double scale, bool through_floor, bool with_constant) {
    const BoundBatch bound(batch);
    Regression job = regression_job(bound, losses, spread, spread_kind, min_var);
    job.mean_gradient = bound.shape.output(mean_gradient);
    job.spread_gradient = bound.shape.output(spread_gradient);
    job.through_floor = through_floor;
    job.with_constant = with_constant;
    job.gradient_scale = scale;
    return totals_of(job, job.rows);
}

}  // namespace

void register_losses(py::module_& module) {
    module.def("cross_entropy", &cross_entropy);
    module.def("cross_entropy_grad", &cross_entropy_grad);
    module.def("outcome_cross_entropy", &outcome_cross_entropy);
    module.def("total_weight", &total_weight);
    module.def("kl_divergence", &kl_divergence);
    module.def("brier", &plain_loss<Brier>);
    module.def("entropy", &plain_loss<Entropy>);
    module.def("accuracy", &accuracy);
    module.def("squared_error", &regression_loss<RegressionLoss::squared_error>);
    module.def("gaussian_nll", &regression_loss<RegressionLoss::gaussian_nll>);
    module.def("crps", &regression_loss<RegressionLoss::crps>);
    module.def("gaussian_nll_grad", &gaussian_nll_grad);
}

}  // namespace poprisk
