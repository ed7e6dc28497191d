// A tile whose rows hold one value per class. A kernel gives a formula on vectors and its operands
// (panels, columns, PerClass, ClassNumber), and the tile runs it in the layout that suits the
// shape.
#pragma once

#include <utility>

#include "simd/panel.hpp"
#include "simd/tile.hpp"

namespace poprisk::inline POPRISK_ISA {

enum class Fold : std::uint8_t { sum, max };

// What a pass does besides folding: `stores` sends the formula's first result to a panel, and
// `prefetches` marks a kernel's costliest pass, which hides the fetching of the next tile.
struct PassKind {
    Fold fold = Fold::sum;
    bool stores = false;
    bool prefetches = false;
};

template <class T>
class ClassTile : public Tile<T> {
public:
    static constexpr std::size_t kMaxFolds = 4;

    ClassTile(const Rows& rows, Index begin, Index end);

    // Sizes the tiles for the layout of the main operand. Call it before the first `next`.
    void plan_for(const View& matrix);
    bool next();

    [[nodiscard]] Index classes() const { return this->rows_.classes; }
    Panel<T> panel(const View& matrix);
    Panel<T> output_panel(const View& matrix);
    void write_panel(const Panel<T>& panel);

    // The value in each row at the class that `labels` names, which must be in range.
    const T* pick(const Panel<T>& panel, const T* labels);
    void poke(const Panel<T>& panel, const T* labels, const T* values);

    // A formula returns a vector, or an array of them for one column each.
    template <bool kPrefetch = false, class Formula, class... Operands>
    auto sum(Formula formula, Operands... operands) {
        return pass<PassKind{.prefetches = kPrefetch}>({}, formula, operands...);
    }

    // May miss a NaN.
    template <class Formula, class... Operands>
    auto max(Formula formula, Operands... operands) {
        return pass<PassKind{.fold = Fold::max}>({}, formula, operands...);
    }

    // Stores the formula's first result, and sums any others. `target` may be an operand too.
    template <bool kPrefetch = false, class Formula, class... Operands>
    auto map(const Panel<T>& target, Formula formula, Operands... operands) {
        return pass<PassKind{.stores = true, .prefetches = kPrefetch}>(target, formula,
                                                                       operands...);
    }

private:
    // Folds rows [first, last) of the tile over one segment into results[j][row - first].
    using SegmentPass =
        FunctionRef<void(Index first, Index last, Index begin, Index length, T* const* results)>;

    // Where the next tile of a matrix starts, and the bytes that it takes per row and per class.
    struct Upcoming {
        const char* data;
        Index row_stride;
        Index class_stride;
    };

    static POPRISK_INLINE std::array<Vec<T>, 1> as_array(Vec<T> values) { return {values}; }
    template <std::size_t N>
    static POPRISK_INLINE std::array<Vec<T>, N> as_array(std::array<Vec<T>, N> values) {
        return values;
    }

    template <class>
    using VecFor = Vec<T>;

    template <PassKind kKind, std::size_t N>
    static POPRISK_INLINE std::array<Vec<T>, N> combine(std::array<Vec<T>, N> a,
                                                        std::array<Vec<T>, N> b) {
        for (std::size_t j = kKind.stores ? 1 : 0; j < N; ++j) {
            a[j] = kKind.fold == Fold::sum ? a[j] + b[j] : at_least(a[j], b[j]);
        }
        return a;
    }

    template <PassKind kKind, class Formula, class... Operands>
    auto pass(const Panel<T>& target, Formula formula, Operands... operands) {
        using Terms = decltype(as_array(formula(std::declval<VecFor<Operands>>()...)));
        constexpr std::size_t kFolds = std::tuple_size_v<Terms> - (kKind.stores ? 1 : 0);
        static_assert(kFolds <= kMaxFolds);
        std::array<T*, kFolds> results;
        for (T*& result : results) result = this->column();
        if (across_) {
            pass_across<kKind, kFolds>(target, results.data(), formula, operands...);
        } else {
            const auto segments = [&](Index first, Index last, Index begin, Index length,
                                      T* const* folds) {
                std::array<SegmentBuffer<T>, sizeof...(Operands)> buffers;
                for (Index row = first; row < last; ++row) {
                    const Segment segment{row, begin, length};
                    [&]<std::size_t... kAt>(std::index_sequence<kAt...>) POPRISK_LAMBDA {
                        pass_along<kKind, kFolds>(target, segment, folds, row - first, formula,
                                                  along<T>(operands, segment, buffers[kAt])...);
                    }(std::index_sequence_for<Operands...>{});
                }
            };
            fold_segments(kKind.fold, results.data(), kFolds, segments);
        }
        if constexpr (kFolds == 1) {
            return results[0];
        } else {
            return results;
        }
    }

    template <PassKind kKind, std::size_t kFolds, class Formula, class... Operands>
    [[gnu::noinline]] void pass_across(Panel<T> target, T* const* results, Formula formula,
                                       Operands... operands) const {
        const Index count = classes();
        const auto upcoming = upcoming_;
        const auto fold_rows = [&](Index row, auto... cursors) POPRISK_LAMBDA {
            const auto terms = [&](Index k) POPRISK_LAMBDA {
                if constexpr (kKind.prefetches) {
                    for (const Upcoming& next : upcoming) {
                        __builtin_prefetch(next.data + row * next.row_stride +
                                           k * next.class_stride);
                    }
                }
                const auto values = as_array(formula(cursors(k)...));
                if constexpr (kKind.stores) store(target.data + k * target.stride + row, values[0]);
                return values;
            };
            auto folds = terms(0);
            for (Index k = 1; k < count; ++k) folds = combine<kKind>(folds, terms(k));
            for (std::size_t j = 0; j != kFolds; ++j)
                store(results[j] + row, folds[folds.size() - kFolds + j]);
        };
        this->template each<kKind.prefetches>(
            [&](Index row) POPRISK_LAMBDA { fold_rows(row, across<T>(operands, row)...); });
    }

    template <PassKind kKind, std::size_t kFolds, class Formula, class... Cursors>
    POPRISK_INLINE void pass_along(const Panel<T>& target, Segment segment, T* const* results,
                                   Index position, Formula formula, Cursors... cursors) const {
        constexpr Index kStep = kLanes<T>;
        T* out = kKind.stores ? target.data + segment.row * target.stride + segment.begin : nullptr;
        const auto terms = [&](Index k) POPRISK_LAMBDA {
            const auto values = as_array(formula(cursors(k)...));
            if constexpr (kKind.stores) store(out + k, values[0]);
            return values;
        };
        auto upcoming = upcoming_;
        for (Upcoming& next : upcoming)
            next.data += segment.row * next.row_stride + segment.begin * next.class_stride;
        const auto prefetch = [&](Index first, Index count) POPRISK_LAMBDA {
            for (Index k = 0; kKind.prefetches && k < count; k += kCacheLine / sizeof(T)) {
                for (const Upcoming& next : upcoming)
                    __builtin_prefetch(next.data + (first + k) * next.class_stride);
            }
        };

        // The last vector overlaps the one before it. It is computed first and stored last, so a
        // pass may write over its own input.
        const Index last = segment.length - kStep;
        const Index whole = round_up(last, kStep);
        auto folds = as_array(formula(cursors(last)...));
        const Vec<T> last_values = folds[0];
        if constexpr (kKind.fold == Fold::sum) {
            const Mask<T> fresh = lane_numbers<T>() >= static_cast<T>(whole - last);
            for (Vec<T>& fold : folds) fold = keep(fresh, fold);
        }
        Index k = 0;
        for (; k + 4 * kStep <= whole; k += 4 * kStep) {
            prefetch(k, 4 * kStep);
            const auto first = terms(k);
            const auto low = combine<kKind>(first, terms(k + kStep));
            const auto third = terms(k + 2 * kStep);
            folds = combine<kKind>(
                folds, combine<kKind>(low, combine<kKind>(third, terms(k + 3 * kStep))));
        }
        prefetch(k, 4 * kStep);
        for (; k < whole; k += kStep) folds = combine<kKind>(folds, terms(k));
        if constexpr (kKind.stores) store(out + last, last_values);
        for (std::size_t j = 0; j != kFolds; ++j) {
            const Vec<T> fold = folds[folds.size() - kFolds + j];
            results[j][position] =
                kKind.fold == Fold::sum ? sum_of_lanes(fold) : max_of_lanes(fold);
        }
    }

    void fold_segments(Fold fold, T* const* results, std::size_t count, SegmentPass pass) const;
    Panel<T> locate(const View& matrix);
    void stage(Panel<T>& panel);

    bool across_;
    std::array<Upcoming, 2> upcoming_;
    std::size_t upcoming_used_ = 0;
};

}  // namespace poprisk::inline POPRISK_ISA
