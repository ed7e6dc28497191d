#include "kernels/transforms.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

template <Normalised kResult>
void normalise(py::handle input, int axis, double temperature, py::handle output) {
    if (axis < 0) throw py::value_error("no such axis");
    Shape shape(input, axis);
    const View target =
        kResult == Normalised::logsumexp ? shape.output(output) : shape.output_matrix(output);
    Softmax job{{shape.rows(), shape.input_classes(input), target, temperature}, kResult};
    job.rows.note_layout(job.input);
    launch(job, job.rows.count * job.rows.classes);
}

void sigmoid(py::handle input, double temperature, py::handle output) {
    const Shape shape(input);
    const Sigmoid job{{shape.rows(), shape.input(input), shape.output(output), temperature}};
    launch(job, job.rows.count);
}

py::tuple top_label(py::handle batch, py::handle labels, py::handle confidence) {
    const BoundBatch bound(batch, BoundBatch::kTables);
    return totals_of(
        TopLabel{bound.batch, bound.shape.output(labels), bound.shape.output(confidence)},
        bound.batch.rows);
}

template <class Job, class... Options>
py::tuple map_column(py::handle batch, py::handle output, Options... options) {
    const BoundBatch bound(batch);
    const PositiveColumn column{bound.batch, bound.shape.output(output)};
    return totals_of(Job{column, options...}, bound.batch.rows);
}

}  // namespace

void register_transforms(py::module_& module) {
    module.def("softmax", &normalise<Normalised::softmax>);
    module.def("log_softmax", &normalise<Normalised::log_softmax>);
    module.def("logsumexp", &normalise<Normalised::logsumexp>);
    module.def("sigmoid", &sigmoid);
    module.def("top_label", &top_label);
    module.def("positive_column", &map_column<PositiveColumn>);
    module.def("select", &map_column<Select, double>);
    module.def("shift_odds", &map_column<ShiftOdds, double>);
}

}  // namespace poprisk
