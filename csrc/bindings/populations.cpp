#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"
#include "kernels/linear_fit.hpp"

namespace poprisk {
namespace {

py::tuple logistic_gradient(py::handle x, py::handle positive, py::handle weights,
                            py::handle centre, py::handle parameters, py::handle logits,
                            bool with_hessian) {
    if (PyArray_NDIM(as_array(x)) != 2 || PyArray_SIZE(as_array(x)) == 0 || positive.is_none() ||
        centre.is_none() || parameters.is_none()) {
        throw py::value_error("expected a matrix with its labels, centre and parameters");
    }
    const Shape shape(x, 1);
    LogisticGradient job;
    job.rows = shape.rows();
    job.rows.wide = true;
    job.rows.truth = shape.input(positive);
    job.rows.weights = shape.input(weights);
    job.x = shape.input_matrix(x);
    job.centre = doubles_of(centre, job.rows.classes);
    job.parameters = doubles_of(parameters, job.rows.classes + 1);
    job.logits = shape.output(logits);
    job.with_hessian = with_hessian;
    const Index width = job.rows.classes + 1;
    const NewArray gradient(with_hessian ? width * (1 + width) : width, NPY_DOUBLE, true);
    job.gradient = gradient.data<double>();
    return py::make_tuple(totals_of(job, job.rows), gradient.object);
}

}  // namespace

void register_populations(py::module_& module) {
    module.def("logistic_gradient", &logistic_gradient);
}

}  // namespace poprisk
