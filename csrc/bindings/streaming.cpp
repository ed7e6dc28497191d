#include "kernels/streaming.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

py::tuple checked_outcomes(py::handle batch, double ignored, py::handle outcomes) {
    const BoundBatch bound(batch);
    if (bound.batch.multiclass) throw py::value_error("expected one score per row");
    return totals_of(CheckedOutcomes{bound.batch, ignored, bound.shape.output(outcomes)},
                     bound.batch.rows);
}

py::tuple place_steps(py::handle scores, Index split, bool logits, int level, Index capacity) {
    const Index steps = PyArray_SIZE(as_array(scores));
    if (split < 0 || split > steps || level < 0 || capacity < 1)
        throw py::value_error("the split, level or capacity is out of range");
    const NewArray bins(steps, NPY_INTP);
    const PlaceSteps job{doubles_of(scores, steps), split, steps, logits, level, capacity,
                         bins.data<Index>()};
    const Placement placement = launch(job, steps);
    return py::make_tuple(bins.object, placement.bins, placement.level);
}

const void* integers_of(py::handle object, Index size) {
    PyArrayObject* array = as_array(object);
    if (PyArray_TYPE(array) != NPY_INT64 || !PyArray_ISCARRAY_RO(array) ||
        PyArray_SIZE(array) != size) {
        throw py::value_error("expected a contiguous int64 array of matching size");
    }
    return PyArray_DATA(array);
}

// A column is ("sum", "least" or "greatest", the first ranking's values, the second's).
py::list combine_by_bin(py::handle bins, Index bin_count, const py::list& columns) {
    const Index steps = PyArray_SIZE(as_array(bins));
    CombineSteps job{static_cast<const Index*>(integers_of(bins, steps)), steps, bin_count};
    py::list results;
    for (const py::handle column : columns) {
        const auto [name, first, second] =
            column.cast<std::tuple<std::string, py::handle, py::handle>>();
        const Index split = PyArray_SIZE(as_array(first));
        const bool counts = name == "sum" && PyArray_TYPE(as_array(first)) == NPY_INT64;
        const auto data_of = [&](py::handle values, Index size) -> const void* {
            return counts ? integers_of(values, size) : doubles_of(values, size);
        };
        const Combination how = name == "least"      ? Combination::least
                                : name == "greatest" ? Combination::greatest
                                : counts             ? Combination::count
                                                     : Combination::sum;
        const NewArray combined(bin_count, counts ? NPY_INT64 : NPY_DOUBLE);
        job.columns.push_back({how, data_of(first, split), data_of(second, steps - split), split,
                               combined.data<char>()});
        results.append(combined.object);
    }
    if (!launch(job, steps)) throw py::value_error("a bin is out of range");
    return results;
}

}  // namespace

void register_streaming(py::module_& module) {
    module.def("checked_outcomes", &checked_outcomes);
    module.def("place_steps", &place_steps);
    module.def("combine_by_bin", &combine_by_bin);
}

}  // namespace poprisk
