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

// Each run is a list of columns. With a `capacity`, the last holds the highest scores.
py::tuple merge_runs(const py::list& runs, bool counts, bool logits, int level, Index capacity) {
    const auto width = static_cast<Index>(py::len(runs[0]));
    MergeRuns job{.masses = width - (capacity > 0 ? 2 : 1), .counts = counts};
    Index total = 0;
    for (const py::handle run : runs) {
        const auto columns = run.cast<py::list>();
        if (std::ssize(columns) != width || job.masses < 1 || level < 0)
            throw py::value_error("expected runs of like columns");
        const Shape shape(columns[0]);
        MergeRuns::Run& added = job.runs.emplace_back();
        added.steps = shape.rows().count;
        for (const py::handle column : columns) added.columns.push_back(shape.input(column));
        total += added.steps;
    }
    py::list merged;
    for (Index column = 0; column < width; ++column) {
        const bool is_count = counts && column > 0 && column <= job.masses;
        const NewArray array(total, is_count ? NPY_INT64 : NPY_DOUBLE);
        job.merged.push_back(array.data<char>());
        merged.append(array.object);
    }
    Binned binned{launch(job, total), level};
    if (capacity > 0)
        binned = launch(BinSteps{binned.bins, job.merged, counts, logits, level, capacity}, total);
    if (binned.bins < total) {
        for (const py::handle column : merged)
            column.attr("resize")(binned.bins, py::arg("refcheck") = false);
    }
    return py::make_tuple(merged, binned.level);
}

}  // namespace

void register_streaming(py::module_& module) {
    module.def("checked_outcomes", &checked_outcomes);
    module.def("merge_runs", &merge_runs);
}

}  // namespace poprisk
