// The library sorts with NumPy, which is not here. So a ranking runs on one thread with the
// standard sort, whose time is left out: what remains is making the keys and walking the steps.
#include "kernels/ranking.hpp"

#include <chrono>

#include "core/pool.hpp"
#include "harness.hpp"
#include "kernels/counting.hpp"

namespace poprisk::bench {
namespace {

double seconds_sorting = 0;

template <class Key>
int timed_sort(void* keys, Index count, void* /*unused*/) {
    const auto start = std::chrono::steady_clock::now();
    std::sort(static_cast<Key*>(keys), static_cast<Key*>(keys) + count);
    seconds_sorting +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return 0;
}

Pass ranking_pass(const Batch& batch) {
    return [batch] {
        const int threads = thread_count();
        set_thread_count(1);
        seconds_sorting = 0;
        const auto keep_nothing = [](Index, bool) { return StepArrays{}; };
        dispatch(Rank{.batch = batch,
                      .sorts = {&timed_sort<std::int32_t>, &timed_sort<std::int64_t>},
                      .allocate = keep_nothing});
        set_thread_count(threads);
        return seconds_sorting;
    };
}

}  // namespace

void add_ranking() {
    for (const Dtype dtype : {Dtype::f32, Dtype::f64}) {
        const std::string type = dtype == Dtype::f32 ? "/f32" : "/f64";
        add("confusion" + type + "/1e7", [=](Arrays& arrays) {
            return pass_of(BinaryConfusion{arrays.batch(dtype, 10'000'000, 1)});
        });
        add("auc_without_sort" + type + "/1e6",
            [=](Arrays& arrays) { return ranking_pass(arrays.batch(dtype, 1'000'000, 1)); });
        add("weighted_auc_without_sort" + type + "/1e6", [=](Arrays& arrays) {
            Batch batch = arrays.batch(dtype, 1'000'000, 1);
            batch.rows.weights = arrays.uniform(Dtype::f64, batch.rows.count, 1, 0.5, 2);
            return ranking_pass(batch);
        });
    }
}

}  // namespace poprisk::bench
