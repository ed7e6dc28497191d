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

// A stretch of the steps, which one thread takes.
struct Part {
    Index begin = 0;
    Index end = 0;
    std::array<Index, kLevels> joined{};  // how many of its steps join at each level
};

// Finds the level at which each step joins the one before it.
template <class KeyOf>
void find_joins(const double* scores, KeyOf key_of, Part& part, Level* joins) {
    Key previous = key_of(scores[std::max<Index>(part.begin - 1, 0)]);
    for (Index i = part.begin, end = part.end; i < end; ++i) {
        const Key key = key_of(scores[i]);
        joins[i] = i == 0 ? Level{0} : joining_level(previous, key);
        part.joined[joins[i]] += static_cast<Index>(i > 0);
        previous = key;
    }
}

int lowest_fitting_level(const BinSteps& job, const std::vector<Part>& parts) {
    Index bins = job.steps;
    int level = 0;
    for (; level < kLevels; ++level) {
        for (const Part& part : parts) bins -= part.joined[level];
        if (bins <= job.capacity) break;
    }
    return std::max(level, job.level);
}

// operation(total, value, starts_bin) starts over by arithmetic: nothing could predict a branch.
template <class Value, class Combine>
void combine(const BinSteps& job, const Level* joins, int level, void* column, Combine operation) {
    auto* values = static_cast<Value*>(column);
    Index bin = 0;
    Value total = values[0];
    for (Index i = 1, steps = job.steps; i < steps; ++i) {
        const auto starts_bin = static_cast<Index>(joins[i] > level);
        bin += starts_bin;
        values[bin] = total = operation(total, values[i], starts_bin);
    }
}

constexpr auto kLast = [](double /*total*/, double value, Index /*starts_bin*/) { return value; };
constexpr auto kSum = []<class Value>(Value total, Value value, Index starts_bin) {
    return total * static_cast<Value>(1 - starts_bin) + value;
};
constexpr auto kHighest = [](double total, double value, Index starts_bin) {
    static constexpr std::array kCeilings{kInf<double>, -kInf<double>};
    return std::max(std::min(total, kCeilings[starts_bin]), value);
};

}  // namespace

template <>
Binned run<kIsa>(const BinSteps& job) {
    if (job.steps == 0) return {0, job.level};
    Scratch scratch;
    auto* joins = scratch.take<Level>(job.steps);
    const auto* scores = static_cast<const double*>(job.columns[0]);

    std::vector<Part> parts(std::clamp<Index>(job.steps / kMinPart, 1, 2 * Index{thread_count()}));
    const Index count = std::ssize(parts);
    parallel_for(count, [&](Index index) {
        Part& part = parts[index];
        part.begin = job.steps * index / count;
        part.end = job.steps * (index + 1) / count;
        if (job.logits) {
            find_joins(scores, [](double z) { return key_of_logit(z); }, part, joins);
        } else {
            find_joins(scores, [](double x) { return key_of_score(x); }, part, joins);
        }
    });
    const int level = lowest_fitting_level(job, parts);
    const auto combine_column = [&](Index index) {
        void* column = job.columns[index];
        if (index == 0) {
            combine<double>(job, joins, level, column, kLast);
        } else if (index == std::ssize(job.columns) - 1) {
            combine<double>(job, joins, level, column, kHighest);
        } else if (job.counts) {
            combine<std::int64_t>(job, joins, level, column, kSum);
        } else {
            combine<double>(job, joins, level, column, kSum);
        }
    };
    parallel_for(std::ssize(job.columns), combine_column, count > 1);
    return {1 + std::count_if(joins, joins + job.steps, [=](Level at) { return at > level; }),
            level};
}

}  // namespace poprisk
