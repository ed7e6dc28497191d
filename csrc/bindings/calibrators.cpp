#include "kernels/calibrators.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

py::handle required(py::handle array) {
    if (array.is_none()) throw py::type_error("expected a NumPy array");
    return array;
}

py::tuple logit_masses(py::handle batch, py::handle logits, py::handle positives,
                       py::handle negatives) {
    BoundBatch bound(batch);
    if (bound.batch.multiclass) throw py::value_error("expected binary predictions");
    bound.batch.rows.wide = true;
    const Shape& shape = bound.shape;
    return totals_of(LogitMasses{bound.batch, shape.output(logits), shape.output(positives),
                                 shape.output(negatives)},
                     bound.batch.rows);
}

using Terms = std::array<double, LogisticLoss::kMaxTerms>;

py::object to_array(const Terms& values, Index terms) {
    const NewArray array(terms, NPY_DOUBLE);
    std::copy_n(values.begin(), terms, array.data<double>());
    return array.object;
}

py::object flat_hessian(const LogisticLoss::Result& sums, Index terms) {
    const NewArray hessian(terms * terms, NPY_DOUBLE);
    for (Index j = 0; j < terms; ++j)
        std::copy_n(sums.hessian[j].begin(), terms, hessian.data<double>() + j * terms);
    return hessian.object;
}

LogisticLoss logistic_job(const py::tuple& features, py::handle positives, py::handle negatives,
                          py::handle coefficients) {
    if (features.size() >= LogisticLoss::kMaxTerms) throw py::value_error("too many features");
    const Shape shape(positives);
    const auto column = [&](py::handle array) { return shape.input(required(array)); };
    LogisticLoss job{
        .rows = shape.rows(), .positives = column(positives), .negatives = column(negatives)};
    for (const py::handle feature : features) job.features[job.terms++ - 1] = column(feature);
    std::copy_n(doubles_of(required(coefficients), job.terms), job.terms, job.coefficients.begin());
    return job;
}

py::tuple logistic_loss(const py::tuple& features, py::handle positives, py::handle negatives,
                        py::handle coefficients) {
    const LogisticLoss job = logistic_job(features, positives, negatives, coefficients);
    const LogisticLoss::Result sums = launch(job, job.rows.count);
    return py::make_tuple(sums.loss, to_array(sums.gradient, job.terms),
                          flat_hessian(sums, job.terms));
}

py::object logistic_newton(const py::tuple& features, py::handle positives, py::handle negatives,
                           py::handle coefficients) {
    const LogisticLoss start = logistic_job(features, positives, negatives, coefficients);
    const auto found = launch(LogisticNewton{start}, start.rows.count);
    if (!found) return py::none();
    return py::make_tuple(to_array(found->coefficients, start.terms), found->sums.loss,
                          flat_hessian(found->sums, start.terms));
}

void interpolate(py::handle values, py::handle knots, py::handle heights, py::handle output) {
    const Index count = PyArray_SIZE(as_array(knots));
    if (count == 0) throw py::value_error("expected a knot");
    const Shape shape(values);
    Interpolate job{.rows = shape.rows(),
                    .input = shape.input(values),
                    .output = shape.output(required(output)),
                    .count = count,
                    .knots = doubles_of(knots, count),
                    .heights = doubles_of(required(heights), count)};
    job.rows.wide = true;
    launch(job, job.rows.count);
}

py::tuple shortfalls(py::handle batch, double inverse_temperature) {
    const BoundBatch bound(batch);
    if (!bound.batch.rows.truth) throw py::value_error("expected labels");
    return totals_of(Shortfalls{bound.batch, inverse_temperature}, bound.batch.rows);
}

template <class Integer>
const Integer* integers_of(py::handle object, Index size) {
    if (object.is_none()) return nullptr;
    PyArrayObject* array = as_array(object);
    if (!PyArray_ISSIGNED(array) || PyArray_ITEMSIZE(array) != sizeof(Integer) ||
        !PyArray_ISCARRAY_RO(array) || PyArray_SIZE(array) != size) {
        throw py::value_error("expected contiguous integers of matching type and size");
    }
    return static_cast<const Integer*>(PyArray_DATA(array));
}

py::object cumulative_walks(py::handle probs, py::handle outcomes, py::handle counts,
                            py::handle starts, py::handle weights, py::handle groups,
                            Index group_count, py::handle clusters, Index cluster_count) {
    constexpr Index kMaxCodes = std::numeric_limits<std::int32_t>::max();
    if (counts.is_none() == starts.is_none() || group_count < 1 || group_count > kMaxCodes ||
        cluster_count < 0 || cluster_count > kMaxCodes) {
        throw py::value_error("expected counts or starts, and a valid number of codes");
    }
    const Index steps = PyArray_SIZE(as_array(probs));
    const Index rows = starts.is_none() ? steps : PyArray_SIZE(as_array(outcomes));
    const NewArray table(group_count * Index{sizeof(Walk) / sizeof(double)}, NPY_DOUBLE, true);
    const CumulativeWalks job{.steps = steps,
                              .rows = rows,
                              .probs = doubles_of(probs, steps),
                              .starts = integers_of<Index>(starts, steps + 1),
                              .counts = doubles_of(counts, steps),
                              .outcomes = doubles_of(required(outcomes), rows),
                              .weights = doubles_of(weights, rows),
                              .groups = integers_of<std::int32_t>(groups, rows),
                              .clusters = integers_of<std::int32_t>(clusters, rows),
                              .group_count = group_count,
                              .cluster_count = cluster_count,
                              .walks = table.data<Walk>()};
    if (!launch(job, rows)) throw py::value_error("a position or code is out of range");
    return table.object;
}

}  // namespace

void register_calibrators(py::module_& module) {
    module.def("logit_masses", &logit_masses);
    module.def("logistic_loss", &logistic_loss);
    module.def("logistic_newton", &logistic_newton);
    module.def("interpolate", &interpolate);
    module.def("shortfalls", &shortfalls);
    module.def("cumulative_walks", &cumulative_walks);
}

}  // namespace poprisk
