#include "kernels/ranking.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

// What a ranking keeps, as poprisk._ranking names the bits.
enum Keep : std::uint8_t {
    kMasses = 1,
    kCurve = 2,
    kOrder = 4,
    kPrecision = 8,
    kSoft = 16,
    kFloats = 32
};

Sorts::Function sort_of(int type) {
    const auto descr =
        py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type)));
    return PyDataType_GetArrFuncs(reinterpret_cast<PyArray_Descr*>(descr.ptr()))
        ->sort[NPY_QUICKSORT];
}

Sorts numpy_sorts() {
    static const Sorts sorts{sort_of(NPY_INT32), sort_of(NPY_INT64)};
    return sorts;
}

void require_ordered_rows(Index rows) {
    if (rows <= kMaxOrderedRows) return;
    throw py::value_error(
        "a weighted or ordered ranking takes at most 2^31 rows; use an Accumulator");
}

// The arrays of the steps, by name. Those of the curve start with its point before the first step.
class StepStore {
public:
    StepArrays allocate(Index steps, bool counts, unsigned keep, bool with_scores) {
        StepArrays arrays;
        arrays.counts_as_double = (keep & kFloats) != 0;
        const int type = counts && !arrays.counts_as_double ? NPY_INT64 : NPY_DOUBLE;
        if (with_scores) arrays.scores = add<double>("thresholds", steps, NPY_DOUBLE, 1);
        if ((keep & kMasses) != 0) {
            arrays.positives = add<std::int64_t>("positives", steps, type, 0);
            arrays.negatives = add<std::int64_t>("negatives", steps, type, 0);
        }
        if ((keep & kCurve) != 0) {
            arrays.true_positives = add<std::int64_t>("tp", steps, type, 1);
            arrays.false_positives = add<std::int64_t>("fp", steps, type, 1);
        }
        if ((keep & kOrder) != 0) arrays.ends = add<Index>("starts", steps, NPY_INTP, 1);
        return arrays;
    }

    template <class T>
    T* add(const char* name, Index size, int type, Index leading_zeros) {
        const NewArray array(size + leading_zeros, type);
        named_[name] = array.object;
        return std::fill_n(array.data<T>(), leading_zeros, T{0});
    }

    [[nodiscard]] py::tuple result(const Areas& areas) const {
        return py::make_tuple(to_python(areas.totals), areas.auc, areas.average_precision, named_);
    }

private:
    py::dict named_;
};

py::tuple rank(py::handle batch, unsigned keep) {
    const BoundBatch bound(batch);
    const Index rows = bound.batch.rows.count;
    if (bound.batch.multiclass || bound.batch.complement || rows == 0)
        throw py::value_error("expected one score per row");
    if (bound.batch.rows.weights || (keep & (kOrder | kSoft)) != 0) require_ordered_rows(rows);
    StepStore store;
    const auto allocate = [&](Index steps, bool counts) {
        if ((keep & (kMasses | kCurve | kOrder)) == 0) return StepArrays{};
        const py::gil_scoped_acquire acquire;
        return store.allocate(steps, counts, keep, true);
    };
    const Rank job{
        .batch = bound.batch,
        .sorts = numpy_sorts(),
        .soft = (keep & kSoft) != 0,
        .with_precision = (keep & kPrecision) != 0,
        .order = (keep & kOrder) != 0 ? store.add<Index>("order", rows, NPY_INTP, 0) : nullptr,
        .allocate = allocate};
    return store.result(launch(job, rows));
}

// The truth is a label per score, or else a contiguous int32 class per row.
py::object rank_columns(py::handle scores, int axis, py::handle truth, py::handle weights,
                        py::handle ignore, py::handle positive, bool with_precision) {
    const Shape shape(scores, axis);
    RankColumns job{.sorts = numpy_sorts(), .with_precision = with_precision};
    Rows& rows = job.batch.rows = shape.rows();
    if (rows.count == 0) throw py::value_error("expected rows");
    if (PyArrayObject* labels = as_array(truth); PyArray_NDIM(labels) > shape.dims()) {
        rows.truth = shape.input_matrix(truth);
    } else if (PyArray_TYPE(labels) == NPY_INT32 && PyArray_ISCARRAY_RO(labels) &&
               PyArray_SIZE(labels) == rows.count) {
        job.labels = static_cast<const std::int32_t*>(PyArray_DATA(labels));
    } else {
        throw py::value_error("expected a contiguous int32 class per row");
    }
    rows.weights = shape.input_matrix(weights);
    if (rows.weights) require_ordered_rows(rows.count);
    if (!ignore.is_none()) rows.ignore = ignore.cast<double>();
    if (!positive.is_none()) job.batch.positive = positive.cast<double>();
    job.batch.kind = Kind::scores;
    job.batch.values = shape.input_matrix(scores);
    const NewArray areas(rows.classes * RankColumns::kAreas, NPY_DOUBLE);
    job.areas = areas.data<double>();
    launch(job, rows.count * rows.classes);
    return areas.object;
}

py::tuple curve(py::handle positives, py::handle negatives, unsigned keep) {
    const Shape shape(positives);
    const Index steps = shape.rows().count;
    StepStore store;
    const Curve job{steps, shape.input(positives), shape.input(negatives),
                    store.allocate(steps, false, keep & kCurve, false)};
    return store.result(launch(job, steps));
}

Index thin_curve(py::handle tp, py::handle fp, py::handle thresholds, bool recall_only) {
    const Index points = PyArray_SIZE(as_array(tp));
    const auto writable = [&](py::handle array) {
        if (!PyArray_ISWRITEABLE(as_array(array)))
            throw py::value_error("cannot write to this array");
        return const_cast<double*>(doubles_of(array, points));
    };
    return launch(ThinCurve{points, writable(tp), writable(fp), writable(thresholds), recall_only},
                  points);
}

}  // namespace

void register_ranking(py::module_& module) {
    module.def("rank", &rank);
    module.def("rank_columns", &rank_columns);
    module.def("curve", &curve);
    module.def("thin_curve", &thin_curve);
}

}  // namespace poprisk
