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

template <Combination kHow>
py::object combine_steps(py::handle values, py::handle bins, Index bin_count) {
    const Index steps = PyArray_SIZE(as_array(values));
    const bool counts = kHow == Combination::sum && PyArray_TYPE(as_array(values)) == NPY_INT64;
    const NewArray combined(bin_count, counts ? NPY_INT64 : NPY_DOUBLE);
    const CombineSteps job{counts ? Combination::count : kHow,
                           static_cast<const Index*>(integers_of(bins, steps)),
                           counts ? integers_of(values, steps) : doubles_of(values, steps),
                           steps,
                           combined.data<char>(),
                           bin_count};
    if (!launch(job, steps)) throw py::value_error("a bin is out of range");
    return combined.object;
}

}  // namespace

void register_streaming(py::module_& module) {
    module.def("checked_outcomes", &checked_outcomes);
    module.def("place_steps", &place_steps);
    module.def("sum_by_bin", &combine_steps<Combination::sum>);
    module.def("least_by_bin", &combine_steps<Combination::least>);
    module.def("greatest_by_bin", &combine_steps<Combination::greatest>);
}

}  // namespace poprisk
