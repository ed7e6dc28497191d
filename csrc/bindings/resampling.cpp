#include "kernels/resampling.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

// The seed, the first block of resamples and the number of blocks.
using Blocks = std::tuple<std::uint64_t, Index, Index>;

Resamples resamples_of(const Blocks& given, Index units) {
    const auto [seed, first, blocks] = given;
    if (first < 0 || blocks < 1 || blocks > (1 << 20) || units < 0 ||
        units > std::numeric_limits<std::int32_t>::max()) {
        throw py::value_error("a bootstrap takes under 2^31 rows and 2^25 resamples");
    }
    return {seed, first, blocks};
}

template <class T>
const T* contiguous(py::handle object, int type, Index size) {
    PyArrayObject* array = as_array(object);
    if (PyArray_TYPE(array) != type || !PyArray_ISCARRAY_RO(array) || PyArray_SIZE(array) != size)
        throw py::value_error("expected a contiguous array of another type or size");
    return static_cast<const T*>(PyArray_DATA(array));
}

template <class Job>
py::object results_of(Job job, Index statistics, Index values) {
    const Index resamples = job.resamples.blocks * Resamples::kBlock;
    const NewArray results(statistics * resamples, NPY_DOUBLE, true);
    job.resamples.results = results.data<double>();
    launch(job, values * resamples);
    return results.object;
}

py::object moments(const py::list& columns, py::handle weights) {
    const Shape shape(columns[0]);
    std::vector<View> views;
    for (const py::handle column : columns) views.push_back(shape.input(column));
    const Index width = std::ssize(views);
    const NewArray result((1 + width) * width, NPY_DOUBLE, true);
    const Moments job{shape.rows().count, views, shape.input(weights), result.data<double>()};
    launch(job, job.rows * width);
    return result.object;
}

py::tuple placement_squares(const py::list& columns, double positives, double negatives,
                            double auc) {
    const Shape shape(columns[0]);
    PlacementSquares job{shape.rows().count, {}, positives, negatives, auc};
    for (int k = 0; k < 4; ++k) job.columns[k] = shape.input(columns[k]);
    const auto sums = launch(job, job.steps);
    return py::make_tuple(sums[0], sums[1]);
}

py::object row_slopes(py::handle order, py::handle starts, py::handle of_positive,
                      py::handle of_negative, py::handle outcomes) {
    const Index rows = PyArray_SIZE(as_array(order));
    const Index steps = PyArray_SIZE(as_array(of_positive));
    const bool hard = PyArray_TYPE(as_array(outcomes)) == NPY_BOOL;
    const NewArray slopes(rows, NPY_DOUBLE);
    const RowSlopes job{.steps = steps,
                        .order = contiguous<Index>(order, NPY_INTP, rows),
                        .starts = contiguous<Index>(starts, NPY_INTP, steps + 1),
                        .of_positive = contiguous<double>(of_positive, NPY_DOUBLE, steps),
                        .of_negative = contiguous<double>(of_negative, NPY_DOUBLE, steps),
                        .labels = hard ? contiguous<bool>(outcomes, NPY_BOOL, rows) : nullptr,
                        .outcomes = hard ? nullptr : contiguous<double>(outcomes, NPY_DOUBLE, rows),
                        .slopes = slopes.data<double>()};
    const auto is_row = [=](Index row) { return row >= 0 && row < rows; };
    if (job.starts[0] != 0 || job.starts[steps] != rows ||
        !std::is_sorted(job.starts, job.starts + steps + 1) ||
        !std::all_of(job.order, job.order + rows, is_row)) {
        throw py::value_error("expected the order and starts of a ranking of these rows");
    }
    launch(job, rows);
    return slopes.object;
}

py::object unit_sums(py::handle values, py::handle weights, py::handle units, Index count) {
    const Shape shape(values);
    const Index rows = shape.rows().count;
    const NewArray sums(count, NPY_DOUBLE, true);
    const UnitSums job{rows,
                       shape.input(values),
                       shape.input(weights),
                       contiguous<std::int32_t>(units, NPY_INT32, rows),
                       count,
                       sums.data<double>()};
    if (!launch(job, rows)) throw py::value_error("a unit is out of range");
    return sums.object;
}

py::object resampled_counts(const Blocks& blocks, Index units) {
    const Resamples resamples = resamples_of(blocks, units);
    const Index size = resamples.blocks * Resamples::kBlock * units;
    const NewArray counts(size, NPY_UINT8);
    launch(ResampledCounts{resamples, units, counts.data<std::uint8_t>()}, size);
    return counts.object;
}

py::object resampled_sums(const Blocks& blocks, py::handle table) {
    PyArrayObject* array = as_array(table);
    if (PyArray_NDIM(array) != 2) throw py::value_error("expected columns by units");
    const Index columns = PyArray_DIM(array, 0);
    const Index units = PyArray_DIM(array, 1);
    const auto* values = contiguous<double>(table, NPY_DOUBLE, columns * units);
    return results_of(ResampledSums{resamples_of(blocks, units), units, columns, values}, columns,
                      units);
}

py::object resampled_area(const Blocks& blocks, py::handle units, py::handle positives,
                          py::handle negatives, py::handle ends_step, bool precision,
                          double max_fpr) {
    const Index rows = PyArray_SIZE(as_array(units));
    const Area roc = max_fpr < 1 ? Area::partial_roc : Area::roc;
    const ResampledArea job{.resamples = resamples_of(blocks, rows),
                            .area = precision ? Area::precision : roc,
                            .max_fpr = max_fpr,
                            .rows = rows,
                            .units = contiguous<std::int32_t>(units, NPY_INT32, rows),
                            .positives = contiguous<double>(positives, NPY_DOUBLE, rows),
                            .negatives = contiguous<double>(negatives, NPY_DOUBLE, rows),
                            .ends_step = contiguous<bool>(ends_step, NPY_BOOL, rows)};
    return results_of(job, 1, rows);
}

}  // namespace

void register_resampling(py::module_& module) {
    module.attr("RESAMPLE_BLOCK") = Resamples::kBlock;
    module.def("moments", &moments);
    module.def("placement_squares", &placement_squares);
    module.def("row_slopes", &row_slopes);
    module.def("unit_sums", &unit_sums);
    module.def("resampled_counts", &resampled_counts);
    module.def("resampled_sums", &resampled_sums);
    module.def("resampled_area", &resampled_area);
}

}  // namespace poprisk
