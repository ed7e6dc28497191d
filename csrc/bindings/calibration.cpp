#include "kernels/calibration.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

// Cell numbers travel as float.
NewArray new_table(Index groups, Index cells, Index width) {
    constexpr Index kMaxCells = Index{1} << 24;
    if (groups < 1 || cells < 1 || groups > kMaxCells / cells)
        throw py::value_error("too many groups or cells");
    return {groups * cells * width, NPY_DOUBLE, true};
}

py::tuple binned_outcomes(py::handle batch, Index bins, double span, py::handle edges,
                          py::handle groups, Index group_count, bool detail, bool with_ranges) {
    const BoundBatch bound(batch);
    BinnedOutcomes job{.batch = bound.batch,
                       .bins = bins,
                       .span = span,
                       .edges = doubles_of(edges, bins + 1),
                       .groups = bound.shape.input(groups),
                       .group_count = group_count,
                       .detail = detail};
    const NewArray table = new_table(group_count, bins, job.width());
    job.table = table.data<double>();
    if (!with_ranges) return py::make_tuple(totals_of(job, job.batch.rows), table.object);
    if (job.batch.multiclass) throw py::value_error("expected binary predictions");
    const NewArray ranges = new_table(group_count, bins, 2);
    job.ranges = ranges.data<double>();
    return py::make_tuple(totals_of(job, job.batch.rows), table.object, ranges.object);
}

py::tuple top_outcomes(py::handle batch, bool as_logits, py::handle confidence,
                       py::handle outcomes) {
    const BoundBatch bound(batch);
    if (!bound.batch.multiclass) throw py::value_error("expected a class axis");
    return totals_of(TopOutcomes{bound.batch, as_logits, bound.shape.output(confidence),
                                 bound.shape.output(outcomes)},
                     bound.batch.rows);
}

py::tuple isotonic_fit(py::handle positives, py::handle negatives) {
    const Shape shape(positives);
    const IsotonicFit job{shape.rows(), shape.input(positives), shape.input(negatives)};
    const std::vector<Pooled> blocks = launch(job, job.rows.count);
    const NewArray starts(std::ssize(blocks) + 1, NPY_INTP);
    const NewArray on(std::ssize(blocks), NPY_DOUBLE);
    const NewArray off(std::ssize(blocks), NPY_DOUBLE);
    *std::ranges::transform(blocks, starts.data<Index>(), &Pooled::start).out = job.rows.count;
    std::ranges::transform(blocks, on.data<double>(), &Pooled::positives);
    std::ranges::transform(blocks, off.data<double>(), &Pooled::negatives);
    return py::make_tuple(starts.object, on.object, off.object);
}

py::tuple gaussian_cells(py::handle batch, py::handle spread, int spread_kind, Index cells,
                         py::handle outputs, Index output_count) {
    if (cells % 2 != 0) throw py::value_error("expected an even number of cells");
    const BoundBatch bound(batch);
    const NewArray table = new_table(output_count, cells, GaussianCells::kWidth);
    GaussianCells job{.rows = bound.batch.rows,
                      .mean = bound.batch.values,
                      .spread = bound.shape.input(spread),
                      .spread_kind = static_cast<Spread>(spread_kind),
                      .cells = cells,
                      .outputs = bound.shape.input(outputs),
                      .output_count = output_count,
                      .table = table.data<double>()};
    job.rows.wide = true;  // squares may not fit float, and a row's cell must not depend on dtype
    return py::make_tuple(totals_of(job, job.rows), table.object);
}

}  // namespace

void register_calibration(py::module_& module) {
    module.def("binned_outcomes", &binned_outcomes);
    module.def("top_outcomes", &top_outcomes);
    module.def("isotonic_fit", &isotonic_fit);
    module.def("gaussian_cells", &gaussian_cells);
}

}  // namespace poprisk
