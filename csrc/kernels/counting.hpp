// The jobs that count rows.
#pragma once

#include "kernels/batch.hpp"

namespace poprisk {

// The sums are tn, fp, fn and tp.
struct BinaryConfusion {
    using Result = Totals;
    Batch batch;
    double threshold = 0;
    View correct;  // optional: weight times whether the decision is right, row by row
};

// Adds each row's weight to matrix[truth][predicted]. Labels are whole numbers below `limit`; the
// matrix is complete only if the largest of them is below `classes` too.
struct ClassConfusion {
    struct Result {
        Totals totals;
        Index largest_label = 0;
    };
    static constexpr Index kMaxClasses = Index{1} << 14;
    Batch batch;
    Index classes = 0;
    Index limit = 0;
    double* matrix = nullptr;
};

// Adds to table[code] the weight, then weight times each column. The codes are the rows' truth.
struct GroupSums {
    using Result = Totals;
    static constexpr int kMaxColumns = 3;
    Rows rows;
    std::array<View, kMaxColumns> columns;
    int column_count = 0;
    Index groups = 0;
    double* table = nullptr;
};

}  // namespace poprisk
