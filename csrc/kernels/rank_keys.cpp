// Scores below 0 are kept apart from the others, which frees the sign bit for the label. One sort
// then brings scores and labels into order together, and no merge is needed.
#include <atomic>

#include "core/pool.hpp"
#include "kernels/key_counts.hpp"
#include "kernels/rank.hpp"
#include "kernels/sort.hpp"
#include "kernels/steps.hpp"
#include "simd/lanes.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

template <class T>
class KeyRanking {
    using Key = Bits<T>;
    using Unsigned = std::make_unsigned_t<Key>;
    // Flipping these bits makes keys rise as scores fall, on each side of 0.
    static constexpr Key kUpperFlip = std::numeric_limits<Key>::max() - 1;
    static constexpr Key kLowerFlip = std::numeric_limits<Key>::min();
    static constexpr Index kStep = kLanes<T>;

public:
    explicit KeyRanking(Index rows) : keys_(allocate<Key>(rows + kKeyPadding)), capacity_(rows) {}

    // Upper keys fill the array from the front and lower ones from the back, in whatever order
    // the threads arrive: the sort removes every trace of that.
    void collect(Tile<T>& tile, const Batch& batch, const Coding& coding) {
        constexpr Index kPending = 4 * kTileRows;
        std::array<Key, kPending + kTileRows + kMaxLanes> upper;
        std::array<Key, kPending + kTileRows + kMaxLanes> lower;
        Index uppers = 0;
        Index lowers = 0;
        const auto flush = [&] {
            std::copy_n(upper.data(), uppers, keys_.get() + upper_count_.fetch_add(uppers));
            std::reverse_copy(lower.data(), lower.data() + lowers,
                              keys_.get() + capacity_ - lower_count_.fetch_add(lowers) - lowers);
            uppers = lowers = 0;
        };
        while (tile.next()) {
            const T* truth = outcomes(tile, tile.truth(), coding);
            const T* scores = binary_predictions(tile, batch).values;
            const T* present = tile.weights() == nullptr ? nullptr : tile.scaled_weights(1);
            const Index size = tile.size();
            tile.template each<true>([&](Index i) POPRISK_LAMBDA {
                unsigned rows = first_lanes<T>(size - i);
                if (present != nullptr) rows &= lanes_of(load(present + i) != T{0});
                const Vec<T> score = load(scores + i);
                const Vec<Key> label =
                    bits_of(keep(load(truth + i) != T{0}, from_bits<T>(Vec<Key>(1))));
                const Vec<Key> key = (bits_of(score) << 1) | label;
                const unsigned below_zero = lanes_of(score < T{0});
                append_selected(upper.data(), uppers, key ^ Vec<Key>(kUpperFlip),
                                rows & ~below_zero);
                append_selected(lower.data(), lowers, key ^ Vec<Key>(kLowerFlip),
                                rows & below_zero);
            });
            if (std::max(uppers, lowers) >= kPending) flush();
        }
        flush();
    }

    std::vector<Stretch> sort(const Sorts& sorts) {
        Key* keys = keys_.get();
        const Index split = upper_count_;
        const Index size = split + lower_count_;
        if (size < capacity_)
            std::copy(keys + capacity_ - lower_count_, keys + capacity_, keys + split);
        std::fill_n(keys + size, kKeyPadding, 0);
        sort_keys(std::span(keys, size), split, sorts, Key{1});
        std::vector<Stretch> stretches;
        for (const auto& side : {std::pair{Index{0}, split}, std::pair{split, size}}) {
            const auto step_end = [&](Index i) {
                return std::upper_bound(keys + i, keys + side.second, keys[i] | 1) - keys;
            };
            cut_stretches(side.first, side.second, step_end, stretches);
        }
        parallel_for(
            std::ssize(stretches), [&](Index i) { measure_keys(keys, stretches[i]); },
            size >= kThreadedValues);
        return stretches;
    }

    void walk(const Stretch& stretch, bool with_scores, StepSink sink) const {
        // Entry 0 belongs to the last step of the tile before.
        StepTile::Column<Key> ends;
        StepTile::Column<Key> positives;
        StepTile::Column<Key> keys;
        StepTile tile;
        Index open_negatives = 0;
        Index open_positives = 0;
        ends[0] = positives[0] = 0;
        for (Index begin = stretch.begin; begin < stretch.end; begin += kTileRows) {
            const Index size = std::min(kTileRows, stretch.end - begin);
            Index steps = 0;
            Key seen = 0;
            for (Index i = 0; i < size; i += kStep) {
                const Vec<Key> key = load(keys_.get() + begin + i);
                const unsigned last = step_ends(begin + i, stretch.end);
                const Vec<Key> labels = key & Vec<Key>(1);
                store(&ends[steps + 1],
                      selected_first(lane_numbers<Key>() + static_cast<Key>(i + 1), last));
                store(&positives[steps + 1], selected_first(running_sum(labels) + seen, last));
                if (with_scores) store(&keys[steps], selected_first(key, last));
                steps += std::popcount(last);
                seen += std::popcount(positive_lanes(key));
            }
            tile.size = steps;
            for (Index j = 0; j < steps; ++j) {
                const auto gained = static_cast<std::int32_t>(positives[j + 1] - positives[j]);
                tile.positives[j] = gained;
                tile.negatives[j] = static_cast<std::int32_t>(ends[j + 1] - ends[j]) - gained;
            }
            if (steps > 0) {
                tile.positives[0] += static_cast<double>(std::exchange(open_positives, 0));
                tile.negatives[0] += static_cast<double>(std::exchange(open_negatives, 0));
            }
            open_positives += seen - positives[steps];
            open_negatives += size - ends[steps] - (seen - positives[steps]);
            if (with_scores) decode(keys.data(), begin < upper_count_, tile);
            sink(tile);
        }
    }

private:
    // The lanes at `position` that are the last of their step, in a stretch that stops at `end`.
    [[nodiscard]] POPRISK_INLINE unsigned step_ends(Index position, Index end) const {
        const unsigned tied = tied_lanes(keys_.get() + position);
        if (position + kStep < end) [[likely]]
            return tied ^ kAllLanes<T>;
        const unsigned final_lane = 1U << (end - position - 1);
        return (~tied & (final_lane - 1)) | final_lane;
    }

    static void decode(const Key* keys, bool upper, StepTile& tile) {
        const Key flip = upper ? kUpperFlip : kLowerFlip;
        const double sign = upper ? 1 : -1;
        for (Index j = 0; j < tile.size; ++j) {
            tile.scores[j] = sign * std::bit_cast<T>(static_cast<Unsigned>(keys[j] ^ flip) >> 1);
        }
    }

    Buffer<Key> keys_;
    Index capacity_;
    std::atomic<Index> upper_count_{0};
    std::atomic<Index> lower_count_{0};
};

// Whether a few scores, evenly spread over many rows, rise or fall throughout.
bool looks_ordered(const Batch& batch) {
    constexpr Index kSamples = 12;
    if (batch.rows.count < kThreadedValues) return false;
    std::array<Index, kSamples> rows;
    std::array<double, kSamples> scores;
    for (Index i = 0; i < kSamples; ++i) rows[i] = batch.rows.count / kSamples * i;
    read_at(batch.values, rows.data(), kSamples, scores.data());
    return std::ranges::is_sorted(scores) || std::ranges::is_sorted(scores, std::greater<>{});
}

}  // namespace

template <class T>
Areas rank_keys(const Rank& job, const Coding& coding) {
    const Rows& rows = job.batch.rows;
    KeyRanking<T> ranking(rows.count);
    // One thread keeps the keys of ordered rows in order, which spares the sort.
    const Index step = looks_ordered(job.batch) ? rows.count : rows_per_chunk(rows);
    const Totals checks = sum_chunks(rows, step, [&](Index begin, Index end) {
        Tile<T> tile(rows, begin, end);
        ranking.collect(tile, job.batch, coding);
        return tile.totals();
    });
    if (!checks.valid() || checks.fractional_truth) return {.totals = checks};
    const std::vector<Stretch> stretches = ranking.sort(job.sorts);
    const StepArrays arrays = job.allocate(count_steps(stretches), true);
    if (arrays.scores == nullptr && !job.with_precision) return join_areas(stretches);
    return walk_steps(stretches, arrays, true, job.with_precision,
                      [&](const Stretch& stretch, StepSink sink) {
                          ranking.walk(stretch, arrays.scores != nullptr, sink);
                      });
}

template Areas rank_keys<float>(const Rank&, const Coding&);
template Areas rank_keys<double>(const Rank&, const Coding&);

}  // namespace poprisk::inline POPRISK_ISA
