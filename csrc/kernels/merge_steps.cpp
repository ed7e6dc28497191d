#include <bit>
#include <cmath>

#include "core/memory.hpp"
#include "kernels/streaming.hpp"
#include "simd/vec.hpp"

namespace poprisk {
namespace {

// Stored accumulators hold a level, so the keys and levels below are part of their format.
using Key = std::uint64_t;
using Level = std::uint16_t;

constexpr Key kKeyOfZero = Key{1} << 62;
// A key loses each bit in this many levels, so a ranking that was full stays nearly full.
constexpr int kLevelsPerBit = 8;
constexpr int kLevels = 2 + 64 * kLevelsPerBit;

// Rises with the logarithm of |x|.
Key size_of(double x) { return std::bit_cast<Key>(std::abs(x)) >> 2; }

// Evenly spaced near 0, where logits have no reason to crowd.
Key key_of_logit(double z) {
    const Key size = size_of(std::abs(z) + 1) - size_of(1);
    return z < 0 ? kKeyOfZero - size : kKeyOfZero + size;
}

// Ever finer towards 0 and towards 1, where probabilities crowd.
Key key_of_score(double x) {
    const double anchor = x > 0.5 ? 1 : 0;
    const Key key_of_anchor = kKeyOfZero + (x > 0.5 ? 2 * size_of(0.5) : 0);
    const Key size = size_of(x - anchor);
    return x < anchor ? key_of_anchor - size : key_of_anchor + size;
}

// The lowest level at which two distinct scores with these keys share a bin.
Level joining_level(Key a, Key b) {
    const int bits = static_cast<int>(std::bit_width(a ^ b));
    const auto turn = static_cast<int>((a >> bits) % kLevelsPerBit);
    return static_cast<Level>(bits == 0 ? 1 : 2 + (bits - 1) * kLevelsPerBit + turn);
}

// Without a branch on the comparison, which nothing could predict.
void merge_order(const PlaceSteps& job, Index* order) {
    const double* scores = job.scores;
    const Index split = job.split;
    const Index steps = job.steps;
    Index first = 0;
    Index second = split;
    while (first < split && second < steps) {
        const auto takes_first = static_cast<Index>(scores[first] >= scores[second]);
        *order++ = second + ((first - second) & -takes_first);
        first += takes_first;
        second += 1 - takes_first;
    }
    while (first < split) *order++ = first++;
    while (second < steps) *order++ = second++;
}

// The level at which each step joins the one before it.
template <class KeyOf>
void find_joins(const PlaceSteps& job, const Index* order, KeyOf key_of, Level* joins) {
    double previous = job.scores[order[0]];
    Key previous_key = key_of(previous);
    for (Index i = 0; i < job.steps; ++i) {
        const double score = job.scores[order[i]];
        const Key key = key_of(score);
        joins[i] = static_cast<Level>(joining_level(previous_key, key) * (score != previous));
        previous = score;
        previous_key = key;
    }
}

int lowest_fitting_level(const PlaceSteps& job, const Level* joins) {
    std::array<Index, kLevels> joined{};
    for (Index i = 1; i < job.steps; ++i) ++joined[joins[i]];
    Index bins = job.steps;
    int level = 0;
    for (; level < kLevels; ++level) {
        bins -= joined[level];
        if (bins <= job.capacity) break;
    }
    return std::max(level, job.level);
}

template <class Value, class Combine>
bool combine(const CombineSteps& job, Value neutral, Combine operation) {
    const auto* values = static_cast<const Value*>(job.values);
    auto* combined = static_cast<Value*>(job.combined);
    const Index bin_count = job.bin_count;
    std::fill_n(combined, bin_count, neutral);
    for (Index i = 0, steps = job.steps; i < steps; ++i) {
        const Index bin = job.bins[i];
        if (bin < 0 || bin >= bin_count) return false;
        combined[bin] = operation(combined[bin], values[i]);
    }
    return true;
}

}  // namespace

template <>
Placement run<kIsa>(const PlaceSteps& job) {
    if (job.steps == 0) return {0, job.level};
    const Buffer<Index> order = allocate<Index>(job.steps);
    const Buffer<Level> joins = allocate<Level>(job.steps);
    merge_order(job, order.get());
    int level = job.level;
    if (level == 0 && job.steps <= job.capacity) {
        find_joins(job, order.get(), [](double) { return Key{0}; }, joins.get());
    } else {
        if (job.logits) {
            find_joins(job, order.get(), [](double z) { return key_of_logit(z); }, joins.get());
        } else {
            find_joins(job, order.get(), [](double x) { return key_of_score(x); }, joins.get());
        }
        level = lowest_fitting_level(job, joins.get());
    }
    Index bin = 0;
    for (Index i = 0, steps = job.steps; i < steps; ++i) {
        bin += static_cast<Index>(joins[i] > level);
        job.bins[order[i]] = bin;
    }
    return {bin + 1, level};
}

template <>
bool run<kIsa>(const CombineSteps& job) {
    switch (job.how) {
        case Combination::least:
            return combine(job, kInf<double>, [](double a, double b) { return std::min(a, b); });
        case Combination::greatest:
            return combine(job, -kInf<double>, [](double a, double b) { return std::max(a, b); });
        case Combination::count: return combine(job, std::int64_t{0}, std::plus<>{});
        default: return combine(job, 0.0, std::plus<>{});
    }
}

}  // namespace poprisk
