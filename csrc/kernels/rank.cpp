#include "kernels/rank.hpp"

namespace poprisk {

template <>
Areas run<kIsa>(const Rank& job) {
    const Rows& rows = job.batch.rows;
    const Coding coding = coding_of(job.batch, rows.truth, job.soft);
    if (rows.weights || job.order != nullptr) return rank_rows(job, coding);
    const Areas areas =
        with_precision(rows.wide, [&]<class T>(T) { return rank_keys<T>(job, coding); });
    return areas.totals.fractional_truth && areas.totals.valid() ? rank_rows(job, coding) : areas;
}

}  // namespace poprisk
