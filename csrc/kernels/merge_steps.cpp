#include <atomic>
#include <bit>
#include <cmath>
#include <vector>

#include "core/memory.hpp"
#include "core/pool.hpp"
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

constexpr Index kMinPart = Index{1} << 13;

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

// A stretch of the merged order, which one thread takes.
struct Part {
    Index begin = 0;
    Index end = 0;
    std::array<Index, kLevels> joined{};  // how many of its steps join at each level
    Index first_bin = 0;
};

// How many of the first `count` merged steps come from the first run, which wins ties.
Index taken_from_first(const PlaceSteps& job, Index count) {
    Index low = std::max<Index>(0, count - (job.steps - job.split));
    Index high = std::min(count, job.split);
    while (low < high) {
        const Index middle = (low + high) / 2;
        if (job.scores[middle] >= job.scores[job.split + count - middle - 1]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Merges a part, and finds the level at which each step joins the one before it. The merge has no
// branch, which nothing could predict, and the keys fill the time that it waits for its loads.
template <class KeyOf>
void merge_part(const PlaceSteps& job, KeyOf key_of, Part& part, Index* order, Level* joins) {
    const double* scores = job.scores;
    const Index split = job.split;
    const Index steps = job.steps;
    const Index start = std::max<Index>(part.begin - 1, 0);
    Index first = taken_from_first(job, start);
    Index second = split + start - first;
    const auto take = [&]() POPRISK_LAMBDA {
        if (first == split) return second++;
        if (second == steps) return first++;
        const auto takes_first = static_cast<Index>(scores[first] >= scores[second]);
        const Index taken = second + ((first - second) & -takes_first);
        first += takes_first;
        second += 1 - takes_first;
        return taken;
    };
    const Index leader = take();
    if (part.begin == 0) {
        order[0] = leader;
        joins[0] = 0;
    }
    double previous = scores[leader];
    Key previous_key = key_of(previous);
    for (Index i = start + 1, end = part.end; i < end; ++i) {
        order[i] = take();
        const double score = scores[order[i]];
        const Key key = key_of(score);
        joins[i] = static_cast<Level>(joining_level(previous_key, key) * (score != previous));
        ++part.joined[joins[i]];
        previous = score;
        previous_key = key;
    }
}

int lowest_fitting_level(const PlaceSteps& job, const std::vector<Part>& parts) {
    Index bins = job.steps;
    int level = 0;
    for (; level < kLevels; ++level) {
        for (const Part& part : parts) bins -= part.joined[level];
        if (bins <= job.capacity) break;
    }
    return std::max(level, job.level);
}

template <class Value, class Combine>
bool combine(const CombineSteps& job, const CombineSteps::Column& column, Value neutral,
             Combine operation) {
    auto* combined = static_cast<Value*>(column.combined);
    const Index bin_count = job.bin_count;
    std::fill_n(combined, bin_count, neutral);
    const auto absorb = [=](const void* source, const Index* bins, Index steps) {
        const auto* values = static_cast<const Value*>(source);
        for (Index i = 0; i < steps; ++i) {
            if (bins[i] < 0 || bins[i] >= bin_count) return false;
            combined[bins[i]] = operation(combined[bins[i]], values[i]);
        }
        return true;
    };
    return absorb(column.first, job.bins, column.split) &&
           absorb(column.second, job.bins + column.split, job.steps - column.split);
}

bool combine(const CombineSteps& job, const CombineSteps::Column& column) {
    switch (column.how) {
        case Combination::least:
            return combine(job, column, kInf<double>,
                           [](double a, double b) { return std::min(a, b); });
        case Combination::greatest:
            return combine(job, column, -kInf<double>,
                           [](double a, double b) { return std::max(a, b); });
        case Combination::count: return combine(job, column, std::int64_t{0}, std::plus<>{});
        default: return combine(job, column, 0.0, std::plus<>{});
    }
}

}  // namespace

template <>
Placement run<kIsa>(const PlaceSteps& job) {
    if (job.steps == 0) return {0, job.level};
    Scratch scratch;
    auto* order = scratch.take<Index>(job.steps);
    auto* joins = scratch.take<Level>(job.steps);

    std::vector<Part> parts(std::clamp<Index>(job.steps / kMinPart, 1, 2 * Index{thread_count()}));
    const Index count = std::ssize(parts);
    parallel_for(count, [&](Index index) {
        Part& part = parts[index];
        part.begin = job.steps * index / count;
        part.end = job.steps * (index + 1) / count;
        const auto merge = [&](auto key_of) { merge_part(job, key_of, part, order, joins); };
        if (job.level == 0 && job.steps <= job.capacity) {
            merge([](double) { return Key{0}; });
        } else if (job.logits) {
            merge([](double z) { return key_of_logit(z); });
        } else {
            merge([](double x) { return key_of_score(x); });
        }
    });
    const int level = lowest_fitting_level(job, parts);
    Index last_bin = 0;
    for (Part& part : parts) {
        part.first_bin = last_bin;
        for (int above = kLevels - 1; above > level; --above) last_bin += part.joined[above];
    }
    parallel_for(count, [&](Index index) {
        Index bin = parts[index].first_bin;
        for (Index i = parts[index].begin, end = parts[index].end; i < end; ++i) {
            bin += static_cast<Index>(joins[i] > level);
            job.bins[order[i]] = bin;
        }
    });
    return {last_bin + 1, level};
}

template <>
bool run<kIsa>(const CombineSteps& job) {
    std::atomic<bool> in_range{true};
    const auto combine_column = [&](Index column) {
        if (!combine(job, job.columns[column])) in_range = false;
    };
    parallel_for(std::ssize(job.columns), combine_column, job.steps >= 2 * kMinPart);
    return in_range;
}

}  // namespace poprisk
