#include "kernels/counting.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

py::tuple binary_confusion(py::handle batch, py::handle correct, double threshold) {
    BoundBatch bound(batch);
    // Labels as int64 need no more than float, but that could round a double onto a valid one.
    if (bound.batch.kind == Kind::predicted)
        bound.batch.rows.wide = bound.batch.values.dtype == Dtype::f64;
    return totals_of(BinaryConfusion{bound.batch, threshold, bound.shape.output(correct)},
                     bound.batch.rows);
}

py::tuple class_confusion(py::handle batch, Index classes, Index limit) {
    BoundBatch bound(batch);
    Rows& rows = bound.batch.rows;
    if (classes < 1 || classes > ClassConfusion::kMaxClasses || limit > (Index{1} << 24))
        throw py::value_error("too many classes");
    if (bound.batch.multiclass || !rows.truth) throw py::value_error("expected two labels per row");
    // Float holds every valid label, but could round a double onto one.
    rows.wide = rows.truth.dtype == Dtype::f64 || bound.batch.values.dtype == Dtype::f64;
    const NewArray matrix(classes * classes, NPY_DOUBLE, true);
    const auto [totals, largest_label] =
        launch(ClassConfusion{bound.batch, classes, limit, matrix.data<double>()}, rows.count);
    return py::make_tuple(to_python(totals), largest_label, matrix.object);
}

py::tuple group_sums(py::handle codes, Index groups, const py::tuple& columns, py::handle weights) {
    if (groups < 1 || groups > std::numeric_limits<std::int32_t>::max() ||
        columns.size() > GroupSums::kMaxColumns) {
        throw py::value_error("too many groups or columns");
    }
    const Shape shape(codes);
    GroupSums job;
    job.rows = shape.rows();
    job.rows.wide = true;
    job.rows.truth = shape.input(codes);
    job.rows.weights = shape.input(weights);
    for (const py::handle column : columns) job.columns[job.column_count++] = shape.input(column);
    const NewArray table(groups * (1 + job.column_count), NPY_DOUBLE, true);
    job.groups = groups;
    job.table = table.data<double>();
    return py::make_tuple(totals_of(job, job.rows), table.object);
}

}  // namespace

void register_counting(py::module_& module) {
    module.def("binary_confusion", &binary_confusion);
    module.def("class_confusion", &class_confusion);
    module.def("group_sums", &group_sums);
}

}  // namespace poprisk
