#include <cstring>

#include "kernels/ranking.hpp"
#include "simd/lanes.hpp"

namespace poprisk {

// The origin and the first and last step always stay.
template <>
Index run<kIsa>(const ThinCurve& job) {
    constexpr Index kBlock = 512;
    constexpr double kRounding = 0x1p-49;  // of a running sum of weights

    const std::array columns{job.true_positives, job.false_positives, job.thresholds};
    const Index last = job.points - 1;
    if (last < 3) return job.points;
    // A block and its two neighbours, copied so that whole vectors can be read at its end.
    std::array<std::array<double, kBlock + 2 + kMaxLanes>, 3> copies{};
    std::array<std::int64_t, kBlock + kMaxLanes> chosen;
    const double* tp = copies[0].data();
    const double* fp = copies[1].data();
    Index kept = 2;
    for (Index begin = 2; begin < last; begin += kBlock) {
        const Index size = std::min(kBlock, last - begin);
        for (int c = 0; c < 3; ++c) std::copy_n(columns[c] + begin - 1, size + 2, copies[c].data());
        std::array<unsigned, kBlock / kLanes<double>> turns;
        for (Index i = 0; i < size; i += kLanes<double>) {
            const auto bends = [&](const double* sums) POPRISK_LAMBDA {
                const Vec<double> here = load(sums + i + 1);
                return magnitude((here - load(sums + i)) - (load(sums + i + 2) - here)) >
                       here * kRounding;
            };
            turns[i / kLanes<double>] = first_lanes<double>(size - i) &
                                        lanes_of(job.recall_only ? load(tp + i) != load(tp + i + 2)
                                                                 : bends(tp) | bends(fp));
        }
        Index count = 0;
        for (int c = 0; c < 3; ++c) {
            count = 0;
            for (Index i = 0; i < size; i += kLanes<double>)
                append_selected(chosen.data(), count, bits_of(load(&copies[c][i + 1])),
                                turns[i / kLanes<double>]);
            std::memcpy(columns[c] + kept, chosen.data(), count * sizeof(double));
        }
        kept += count;
    }
    for (double* column : columns) column[kept] = column[last];
    return kept + 1;
}

}  // namespace poprisk
