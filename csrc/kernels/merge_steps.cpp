#include <algorithm>
#include <cstring>
#include <vector>

#include "core/memory.hpp"
#include "core/pool.hpp"
#include "kernels/streaming.hpp"
#include "simd/transfer.hpp"

// The scores are cut into ranges that fit the cache, and one thread merges each range.
namespace poprisk {
namespace {

constexpr Index kStepsPerSample = 2048;

double score_at(const MergeRuns::Run& run, Index step) {
    double score = 0;
    read_rows(run.columns[0], step, 1, &score);
    return score;
}

Index steps_above(const MergeRuns::Run& run, double cut) {
    Index low = 0;
    Index high = run.steps;
    while (low < high) {
        const Index middle = (low + high) / 2;
        if (score_at(run, middle) > cut) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Descending scores with about kStepsPerSample steps per run between neighbours.
std::vector<double> cuts_of(const MergeRuns& job) {
    std::vector<double> samples;
    for (const auto& run : job.runs) {
        for (Index i = kStepsPerSample; i < run.steps; i += kStepsPerSample) {
            samples.push_back(score_at(run, i));
        }
    }
    std::ranges::sort(samples, std::greater<>{});
    std::vector<double> cuts;
    for (auto i = job.runs.size() - 1; i < samples.size(); i += job.runs.size()) {
        cuts.push_back(samples[i]);
    }
    return cuts;
}

// Scores, and where each one's step lay before the merge.
struct Tagged {
    double* scores;
    Index* sources;
};

// Stable, and without a branch on the scores, which nothing could predict.
void merge_pair(Tagged from, Tagged to, Index begin, Index middle, Index end) {
    Index first = begin;
    Index second = middle;
    Index out = begin;
    const auto move = [&](Index step, Index place) POPRISK_LAMBDA {
        to.scores[place] = from.scores[step];
        to.sources[place] = from.sources[step];
    };
    const auto take = [&](Index step) POPRISK_LAMBDA { move(step, out++); };
    const auto take_higher = [&]() POPRISK_LAMBDA {
        const auto takes_first = static_cast<Index>(from.scores[first] >= from.scores[second]);
        take(second + ((first - second) & -takes_first));
        first += takes_first;
        second += 1 - takes_first;
    };
    // Each step waits for its loads, so both ends advance together.
    for (Index back = end; middle - first >= 2 && end - second >= 2;) {
        take_higher();
        const auto takes_first = static_cast<Index>(from.scores[middle - 1] < from.scores[end - 1]);
        move(end - 1 + ((middle - end) & -takes_first), --back);
        middle -= takes_first;
        end -= 1 - takes_first;
    }
    while (first < middle && second < end) take_higher();
    while (first < middle) take(first++);
    while (second < end) take(second++);
}

struct Range {
    Index offset = 0;  // in the merged columns, if no earlier scores were tied
    Index steps = 0;
};

Range merge_range(const MergeRuns& job, const std::vector<double>& cuts, Index index) {
    const Index runs = std::ssize(job.runs);
    Range range;
    std::vector<Index> begins(runs);
    std::vector<Index> edges(runs + 1);
    for (Index r = 0; r < runs; ++r) {
        const auto& run = job.runs[r];
        const Index end = index == std::ssize(cuts) ? run.steps : steps_above(run, cuts[index]);
        begins[r] = index == 0 ? 0 : steps_above(run, cuts[index - 1]);
        edges[r + 1] = edges[r] + std::max<Index>(end - begins[r], 0);
        range.offset += begins[r];
    }
    const Index size = edges[runs];
    if (size == 0) return range;
    const auto read = [&](Index column, double* values) {
        for (Index r = 0; r < runs; ++r) {
            const Index steps = edges[r + 1] - edges[r];
            if (steps > 0)
                read_rows(job.runs[r].columns[column], begins[r], steps, values + edges[r]);
        }
    };

    Scratch scratch;
    Tagged sorted{scratch.take<double>(size), scratch.take<Index>(size)};
    Tagged spare{scratch.take<double>(size), scratch.take<Index>(size)};
    read(0, sorted.scores);
    for (Index i = 0; i < size; ++i) sorted.sources[i] = i;
    for (Index width = 1; width < runs; width *= 2, std::swap(sorted, spare)) {
        for (Index r = 0; r < runs; r += 2 * width) {
            merge_pair(sorted, spare, edges[r], edges[std::min(r + width, runs)],
                       edges[std::min(r + 2 * width, runs)]);
        }
    }

    Index* places = spare.sources;
    places[0] = 0;
    for (Index i = 1; i < size; ++i) {
        places[i] = places[i - 1] + static_cast<Index>(sorted.scores[i] != sorted.scores[i - 1]);
    }
    range.steps = places[size - 1] + 1;
    double* scores = static_cast<double*>(job.merged[0]) + range.offset;
    for (Index i = 0; i < size; ++i) scores[places[i]] = sorted.scores[i];
    for (Index column = 1; column < std::ssize(job.merged); ++column) {
        read(column, spare.scores);
        const auto combine = [&]<class Value>(Value neutral, auto operation) {
            Value* merged = static_cast<Value*>(job.merged[column]) + range.offset;
            std::fill_n(merged, range.steps, neutral);
            for (Index i = 0; i < size; ++i) {
                const auto value = static_cast<Value>(spare.scores[sorted.sources[i]]);
                merged[places[i]] = operation(merged[places[i]], value);
            }
        };
        if (column > job.masses) {
            combine(-kInf<double>, [](double a, double b) { return std::max(a, b); });
        } else if (job.counts) {
            combine(std::int64_t{0}, std::plus<>{});
        } else {
            combine(0.0, std::plus<>{});
        }
    }
    return range;
}

}  // namespace

template <>
Index run<kIsa>(const MergeRuns& job) {
    const std::vector<double> cuts = cuts_of(job);
    std::vector<Range> ranges(cuts.size() + 1);
    parallel_for(
        std::ssize(ranges), [&](Index index) { ranges[index] = merge_range(job, cuts, index); },
        ranges.size() > 2);
    // Ties have left gaps between the ranges.
    const auto close_gaps = [&](Index column) {
        auto* values = static_cast<std::int64_t*>(job.merged[column]);
        Index end = 0;
        for (const auto& [offset, steps] : ranges) {
            if (offset != end) std::memmove(values + end, values + offset, steps * sizeof(*values));
            end += steps;
        }
    };
    parallel_for(std::ssize(job.merged), close_gaps, ranges.size() > 16);
    Index steps = 0;
    for (const Range& range : ranges) steps += range.steps;
    return steps;
}

}  // namespace poprisk
