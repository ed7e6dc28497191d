// A word holds the leading bits of a row's key, then its number, then its label. Sorting words is
// several times quicker than an indirect sort. Rows that share their leading bits are sorted again.
#include <atomic>
#include <cmath>
#include <numeric>

#include "core/pool.hpp"
#include "kernels/rank.hpp"
#include "kernels/sort.hpp"
#include "kernels/steps.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

using Word = std::int64_t;

constexpr Word kAbsent = std::numeric_limits<Word>::max();
constexpr Word kSign = std::numeric_limits<Word>::min();
constexpr int kSpareBitsOfFloat = 29;

// Keys rise as scores fall, and -0 equals 0.
POPRISK_INLINE Word key_of(double score) {
    const Word size = std::bit_cast<Word>(score) & ~kSign;
    return score < 0 ? size : -size;
}

POPRISK_INLINE double score_of(Word key) {
    return std::bit_cast<double>(key > 0 ? key | kSign : -key);
}

class RowRanking {
public:
    explicit RowRanking(const Rank& job)
        : job_(job),
          rows_(job.batch.rows),
          shift_(std::bit_width(static_cast<std::uint64_t>(rows_.count - 1)) + 1),
          low_bits_((Word{1} << shift_) - 1),
          truncated_(rows_.wide || shift_ > kSpareBitsOfFloat),
          words_(allocate<Word>(rows_.count)) {}

    void collect(Tile<double>& tile, const Coding& coding) {
        const Word leading = ~low_bits_;
        Index absent = 0;
        while (tile.next()) {
            const double* truth = outcomes(tile, tile.truth(), coding);
            const double* scores = binary_predictions(tile, job_.batch).values;
            const double* weights = tile.weights() == nullptr ? tile.constant(1) : tile.weights();
            const Index begin = tile.begin();
            const Index size = tile.size();
            Word* words = words_.get() + begin;
            for (Index i = 0; i < size; ++i) {
                const Word word =
                    (key_of(scores[i]) & leading) | ((begin + i) << 1) | (truth[i] != 0 ? 1 : 0);
                words[i] = weights[i] == 0 ? kAbsent : word;
                absent += weights[i] == 0 ? 1 : 0;
            }
        }
        absent_ += absent;
    }

    std::vector<Stretch> sort(bool fractional) {
        reverse_if_falling(std::span(words_.get(), rows_.count), low_bits_);
        sort_keys(std::span(words_.get(), rows_.count), 0, job_.sorts);
        size_ = rows_.count - absent_;
        if (truncated_) restore_keys();
        if (rows_.weights) weights_ = allocate<double>(size_);
        if (fractional) outcomes_ = allocate<double>(size_);
        for_each_tile([&](Index begin, Index size, const Index* rows) {
            if (weights_) read_at(rows_.weights, rows, size, weights_.get() + begin);
            if (outcomes_) read_at(rows_.truth, rows, size, outcomes_.get() + begin);
            if (job_.order != nullptr) std::copy_n(rows, size, job_.order + begin);
        });
        std::vector<Stretch> stretches = stretches_by(sorted_keys(), ~key_bits());
        parallel_for(std::ssize(stretches), [&](Index i) { measure(stretches[i]); });
        return stretches;
    }

    void walk(const Stretch& stretch, bool with_scores, StepSink sink) const {
        const Word* keys = sorted_keys();
        const Word key_bits = this->key_bits();
        StepTile tile;
        StepTile::Column<double> positives;
        StepTile::Column<double> negatives;
        double open_positives = 0;
        double open_negatives = 0;
        for (Index begin = stretch.begin; begin < stretch.end; begin += kTileRows) {
            const Index size = std::min(kTileRows, stretch.end - begin);
            const bool distinct = count_ties(begin, std::min(begin + size + 1, stretch.end)) == 0;
            read_masses(begin, size, (distinct ? tile.positives : positives).data(),
                        (distinct ? tile.negatives : negatives).data());
            if (distinct) std::iota(tile.ends.begin(), tile.ends.begin() + size, begin + 1);
            // Without branches: ties come at random. Each row overwrites its step's sums so far.
            Index steps = distinct ? size : 0;
            double positive = 0;
            double negative = 0;
            for (Index i = steps; i < size; ++i) {
                const Index row = begin + i;
                tile.positives[steps] = positive += positives[i];
                tile.negatives[steps] = negative += negatives[i];
                tile.ends[steps] = row + 1;
                const bool tied =
                    row + 1 < stretch.end && ((keys[row] ^ keys[row + 1]) & key_bits) == 0;
                steps += tied ? 0 : 1;
                positive *= static_cast<double>(tied);
                negative *= static_cast<double>(tied);
            }
            tile.size = steps;
            if (steps > 0) {
                tile.positives[0] += std::exchange(open_positives, 0);
                tile.negatives[0] += std::exchange(open_negatives, 0);
            }
            open_positives += positive;
            open_negatives += negative;
            for (Index j = 0; with_scores && j < steps; ++j)
                tile.scores[j] = score_of(keys[tile.ends[j] - 1] & key_bits);
            sink(tile);
        }
    }

private:
    [[nodiscard]] const Word* sorted_keys() const {
        return truncated_ ? keys_.get() : words_.get();
    }
    [[nodiscard]] Word key_bits() const { return truncated_ ? ~Word{0} : ~low_bits_; }

    // Among neighbours in [begin, end).
    [[nodiscard]] Index count_ties(Index begin, Index end) const {
        const Word* keys = sorted_keys();
        const Word bits = key_bits();
        Index ties = 0;
        for (Index i = begin + 1; i < end; ++i)
            ties += ((keys[i] ^ keys[i - 1]) & bits) == 0 ? 1 : 0;
        return ties;
    }

    void measure(Stretch& stretch) const {
        std::array<StepTile::Column<double>, 2> masses;
        std::array<Reducer, 2> sums;
        const Index steps = stretch.end - stretch.begin - count_ties(stretch.begin, stretch.end);
        for (Index begin = stretch.begin; begin < stretch.end; begin += kTileRows) {
            const Index size = std::min(kTileRows, stretch.end - begin);
            read_masses(begin, size, masses[0].data(), masses[1].data());
            for (int side = 0; side < 2; ++side)
                sums[side].add(0, masses[side].data(), nullptr, size);
        }
        stretch = {stretch.begin, stretch.end, steps, sums[0].total(), sums[1].total()};
    }

    // Calls visit(position, count, row numbers) over the sorted rows, on every thread.
    void for_each_tile(FunctionRef<void(Index, Index, const Index*)> visit) const {
        constexpr Index kTask = 16 * kTileRows;
        parallel_for(ceil_div(size_, kTask), [&](Index task) {
            std::array<Index, kTileRows> rows;
            for (Index begin = task * kTask; begin < std::min(size_, (task + 1) * kTask);
                 begin += kTileRows) {
                const Index size = std::min(kTileRows, size_ - begin);
                for (Index i = 0; i < size; ++i) rows[i] = (words_[begin + i] & low_bits_) >> 1;
                visit(begin, size, rows.data());
            }
        });
    }

    [[nodiscard]] std::vector<Stretch> stretches_by(const Word* sorted, Word ignored_bits) const {
        std::vector<Stretch> stretches;
        const auto step_end = [&](Index i) {
            return std::upper_bound(sorted + i, sorted + size_, sorted[i] | ignored_bits) - sorted;
        };
        cut_stretches(0, size_, step_end, stretches);
        return stretches;
    }

    void restore_keys() {
        keys_ = allocate<Word>(size_);
        for_each_tile([&](Index begin, Index size, const Index* rows) {
            std::array<double, kTileRows> scores;
            read_at(job_.batch.values, rows, size, scores.data());
            std::transform(scores.begin(), scores.begin() + size, keys_.get() + begin,
                           [](double score) { return key_of(score); });
        });
        const std::vector<Stretch> stretches = stretches_by(words_.get(), low_bits_);
        parallel_for(std::ssize(stretches), [&](Index index) {
            const Stretch& stretch = stretches[index];
            for (Index i = stretch.begin + 1; i < stretch.end; ++i) {
                if (keys_[i] < keys_[i - 1]) i = sort_run_around(i, stretch);
            }
        });
    }

    // Sorts the rows that share the leading bits of row `i`, and returns where they end.
    Index sort_run_around(Index i, const Stretch& stretch) {
        const Word leading = keys_[i] & ~low_bits_;
        Index begin = i;
        Index end = i;
        while (begin > stretch.begin && (keys_[begin - 1] & ~low_bits_) == leading) --begin;
        while (end < stretch.end && (keys_[end] & ~low_bits_) == leading) ++end;
        for (Index j = begin; j < end; ++j) {
            words_[j] = (((keys_[j] & low_bits_) << shift_) | (words_[j] & low_bits_)) ^ kSign;
        }
        sort_keys(std::span(words_.get() + begin, end - begin), 0, job_.sorts);
        for (Index j = begin; j < end; ++j)
            keys_[j] = leading | (((words_[j] ^ kSign) >> shift_) & low_bits_);
        return end;
    }

    void read_masses(Index begin, Index size, double* __restrict positives,
                     double* __restrict negatives) const {
        if (outcomes_) {
            std::copy_n(outcomes_.get() + begin, size, positives);
        } else {
            for (Index i = 0; i < size; ++i)
                positives[i] = static_cast<std::int32_t>(words_[begin + i] & 1);
        }
        for (Index i = 0; i < size; ++i) negatives[i] = 1 - positives[i];
        for (Index i = 0; weights_ && i < size; ++i) {
            positives[i] *= weights_[begin + i];
            negatives[i] *= weights_[begin + i];
        }
    }

    const Rank& job_;
    const Rows& rows_;
    int shift_;
    Word low_bits_;
    bool truncated_;  // a word has no room for the whole key
    Buffer<Word> words_;
    Buffer<Word> keys_;
    Buffer<double> weights_;
    Buffer<double> outcomes_;
    std::atomic<Index> absent_{0};
    Index size_ = 0;
};

}  // namespace

Areas rank_rows(const Rank& job, const Coding& coding) {
    const Rows& rows = job.batch.rows;
    RowRanking ranking(job);
    const Totals checks = for_each_chunk_as<Tile<double>>(
        rows, [&](Tile<double>& tile) { ranking.collect(tile, coding); });
    if (!checks.valid()) return {.totals = checks};
    const std::vector<Stretch> stretches = ranking.sort(checks.fractional_truth);
    const bool counts = !rows.weights && !checks.fractional_truth;
    const StepArrays arrays = job.allocate(count_steps(stretches), counts);
    return walk_steps(stretches, arrays, counts, job.with_precision,
                      [&](const Stretch& stretch, StepSink sink) {
                          ranking.walk(stretch, arrays.scores != nullptr, sink);
                      });
}

}  // namespace poprisk::inline POPRISK_ISA
