#include "kernels/losses.hpp"

#include "harness.hpp"
#include "kernels/transforms.hpp"

namespace poprisk::bench {
namespace {

constexpr Index kElements = 10'000'000;

struct Case {
    std::string name;
    Dtype dtype;
    Index rows;
    Index classes;
};

template <class Job>
void add_loss(const std::string& name, const Case& size, Kind kind = Kind::logits) {
    add(name + size.name, [=](Arrays& arrays) {
        Job job;
        job.batch = arrays.batch(size.dtype, size.rows, size.classes, kind);
        return pass_of(job);
    });
}

template <class Job>
void add_gradient(const std::string& name, const Case& size) {
    add(name + size.name, [=](Arrays& arrays) {
        Job job;
        job.batch = arrays.batch(size.dtype, size.rows, size.classes);
        job.gradient = arrays.output(size.dtype, size.rows, size.classes);
        return pass_of(job);
    });
}

Transform transform_of(Arrays& arrays, const Case& size, Index output_classes) {
    return {{.count = size.rows, .classes = size.classes, .wide = size.dtype == Dtype::f64},
            arrays.uniform(size.dtype, size.rows, size.classes, -6, 6),
            arrays.output(size.dtype, size.rows, output_classes)};
}

void add_softmax(const std::string& name, const Case& size, Normalised result) {
    add(name + size.name, [=](Arrays& arrays) {
        const Index outputs = result == Normalised::logsumexp ? 1 : size.classes;
        return pass_of(Softmax{transform_of(arrays, size, outputs), result});
    });
}

void add_regression(const std::string& name, const Case& size, RegressionLoss loss,
                    bool gradients = false) {
    add(name + size.name, [=](Arrays& arrays) {
        const auto column = [&] { return arrays.uniform(size.dtype, size.rows, 1, 0.5, 2); };
        Regression job;
        job.rows = {.count = size.rows, .wide = size.dtype == Dtype::f64, .truth = column()};
        job.loss = loss;
        job.mean = column();
        if (loss != RegressionLoss::squared_error) job.spread = column();
        if (gradients) {
            job.mean_gradient = arrays.output(size.dtype, size.rows);
            job.spread_gradient = arrays.output(size.dtype, size.rows);
        }
        return pass_of(job);
    });
}

}  // namespace

void add_losses() {
    for (const Case& size : {Case{"/f32/1000000x10", Dtype::f32, 1'000'000, 10},
                             Case{"/f32/50000x1000", Dtype::f32, 50'000, 1'000},
                             Case{"/f64/20000x1000", Dtype::f64, 20'000, 1'000},
                             Case{"/bf16/1024x50257", Dtype::bf16, 1'024, 50'257}}) {
        add_loss<CrossEntropy>("cross_entropy", size);
        add_gradient<CrossEntropy>("cross_entropy_grad", size);
        add_softmax("softmax", size, Normalised::softmax);
        add_softmax("log_softmax", size, Normalised::log_softmax);
        add_softmax("logsumexp", size, Normalised::logsumexp);
        add_loss<Brier>("brier", size);
        add_loss<Entropy>("entropy", size);
        add_loss<Accuracy>("accuracy", size);
    }
    for (const Case& size :
         {Case{"/f32/1e7", Dtype::f32, kElements, 1}, Case{"/f64/1e7", Dtype::f64, kElements, 1}}) {
        add("sigmoid" + size.name,
            [=](Arrays& arrays) { return pass_of(Sigmoid{transform_of(arrays, size, 1)}); });
        add_loss<BinaryCrossEntropy>("binary_cross_entropy/logits", size);
        add_loss<BinaryCrossEntropy>("binary_cross_entropy/probs", size, Kind::probs);
        add_gradient<BinaryCrossEntropy>("binary_cross_entropy_grad", size);
        add("kl_divergence" + size.name, [=](Arrays& arrays) {
            BinaryCrossEntropy job;
            job.batch.rows = {.count = size.rows,
                              .wide = size.dtype == Dtype::f64,
                              .truth = arrays.uniform(size.dtype, size.rows, 1, 0, 1)};
            job.batch.values = arrays.uniform(size.dtype, size.rows, 1, -6, 6);
            job.subtract_entropy = true;
            return pass_of(job);
        });
        add_loss<Brier>("brier", size, Kind::probs);
        add_regression("squared_error", size, RegressionLoss::squared_error);
        add_regression("gaussian_nll", size, RegressionLoss::gaussian_nll);
        add_regression("gaussian_nll_grad", size, RegressionLoss::gaussian_nll, true);
        add_regression("crps", size, RegressionLoss::crps);
    }
}

}  // namespace poprisk::bench
