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

    // A formula returns a vector or a Product, or an array of vectors for one column each.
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

    // One or two classes over all rows of the tile. Their fold replaces what the columns hold,
    // unless it is `two_more`.
    enum class Takes : std::uint8_t { one, two, two_more };
    struct Sweep {
        Takes takes;
        Index first;
        Index second = 0;
    };
    using SweepPass = FunctionRef<void(Sweep, T* const* columns)>;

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

    static POPRISK_INLINE std::array<Vec<T>, 1> as_array(Product<T> product) {
        return {product.value()};
    }

    template <class>
    using VecFor = Vec<T>;

    template <PassKind kKind, std::size_t N, class Terms>
    static POPRISK_INLINE std::array<Vec<T>, N> combine(std::array<Vec<T>, N> folds, Terms terms) {
        if constexpr (std::is_same_v<Terms, Product<T>>) {
            return {mul_add(terms.left, terms.right, folds[0])};
        }
        const auto values = as_array(terms);
        for (std::size_t j = kKind.stores ? 1 : 0; j < N; ++j) {
            folds[j] =
                kKind.fold == Fold::sum ? folds[j] + values[j] : at_least(folds[j], values[j]);
        }
        return folds;
    }

    template <PassKind kKind, class Formula, class... Operands>
    auto pass(const Panel<T>& target, Formula formula, Operands... operands) {
        using Terms = decltype(as_array(formula(std::declval<VecFor<Operands>>()...)));
        constexpr std::size_t kFolds = std::tuple_size_v<Terms> - (kKind.stores ? 1 : 0);
        static_assert(kFolds <= kMaxFolds);
        std::array<T*, kFolds> results;
        for (T*& result : results) result = this->column();
        if (across_) {
            fold_sweeps(kKind.fold, results.data(), kFolds, [&](Sweep sweep, T* const* folds) {
                const auto run = [&]<Takes kTakes>() POPRISK_LAMBDA {
                    pass_across<kKind, kFolds, kTakes>(target, sweep, folds, formula, operands...);
                };
                if (sweep.takes == Takes::two_more)
                    return run.template operator()<Takes::two_more>();
                if (sweep.takes == Takes::two) return run.template operator()<Takes::two>();
                run.template operator()<Takes::one>();
            });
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

    // Long loops over the rows, with the folds kept in their columns.
    template <PassKind kKind, std::size_t kFolds, Takes kTakes, class Formula, class... Operands>
    POPRISK_INLINE void pass_across(Panel<T> target, Sweep sweep, T* const* results,
                                    Formula formula, Operands... operands) const {
        constexpr Index kClasses = kTakes == Takes::one ? 1 : 2;
        std::array<T*, kFolds> columns;
        std::copy_n(results, kFolds, columns.begin());
        std::array<const char*, 2 * kClasses> ahead;
        for (Index j = 0; j < 2 * kClasses; ++j) {
            const Upcoming& next = upcoming_[j % 2];
            ahead[j] = next.data + (j < 2 ? sweep.first : sweep.second) * next.class_stride;
        }
        const std::array step{upcoming_[0].row_stride, upcoming_[1].row_stride};
        const auto fold_rows = [&](Index row) POPRISK_LAMBDA {
            const auto terms = [&](Index k) POPRISK_LAMBDA {
                const auto values = formula(across<T>(operands, row)(k)...);
                if constexpr (kKind.stores)
                    store(target.data + k * target.stride + row, as_array(values)[0]);
                return values;
            };
            for (Index j = 0; kKind.prefetches && j < 2 * kClasses; ++j)
                __builtin_prefetch(ahead[j] + row * step[j % 2]);
            decltype(as_array(terms(0))) folds;
            constexpr std::size_t kSkipped = folds.size() - kFolds;
            if constexpr (kTakes == Takes::two_more) {
                for (std::size_t j = 0; j != kFolds; ++j)
                    folds[kSkipped + j] = load(columns[j] + row);
                folds = combine<kKind>(folds, terms(sweep.first));
            } else {
                folds = as_array(terms(sweep.first));
            }
            if constexpr (kClasses == 2) folds = combine<kKind>(folds, terms(sweep.second));
            for (std::size_t j = 0; j != kFolds; ++j) store(columns[j] + row, folds[kSkipped + j]);
        };
        this->template each<kKind.prefetches && kTakes != Takes::two_more>(fold_rows);
    }

    template <PassKind kKind, std::size_t kFolds, class Formula, class... Cursors>
    POPRISK_INLINE void pass_along(const Panel<T>& target, Segment segment, T* const* results,
                                   Index position, Formula formula, Cursors... cursors) const {
        constexpr Index kStep = kLanes<T>;
        T* out = kKind.stores ? target.data + segment.row * target.stride + segment.begin : nullptr;
        const auto terms = [&](Index k) POPRISK_LAMBDA {
            const auto values = formula(cursors(k)...);
            if constexpr (kKind.stores) store(out + k, as_array(values)[0]);
            return values;
        };
        const auto upcoming = [&](const Upcoming& next) POPRISK_LAMBDA {
            return next.data + segment.row * next.row_stride + segment.begin * next.class_stride;
        };
        const std::array ahead{upcoming(upcoming_[0]), upcoming(upcoming_[1])};
        const std::array step{upcoming_[0].class_stride, upcoming_[1].class_stride};
        const bool two_streams = upcoming_used_ == 2;
        const auto prefetch = [&](Index first) POPRISK_LAMBDA {
            for (Index k = 0; kKind.prefetches && k < 4 * kStep; k += kCacheLine / sizeof(T)) {
                __builtin_prefetch(ahead[0] + (first + k) * step[0]);
                if (two_streams) __builtin_prefetch(ahead[1] + (first + k) * step[1]);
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
            prefetch(k);
            auto four = as_array(terms(k));
#pragma GCC unroll 3
            for (Index j = 1; j < 4; ++j) four = combine<kKind>(four, terms(k + j * kStep));
            folds = combine<kKind>(folds, four);
        }
        prefetch(k);
        for (; k < whole; k += kStep) folds = combine<kKind>(folds, terms(k));
        if constexpr (kKind.stores) store(out + last, last_values);
        for (std::size_t j = 0; j != kFolds; ++j) {
            const Vec<T> fold = folds[folds.size() - kFolds + j];
            results[j][position] =
                kKind.fold == Fold::sum ? sum_of_lanes(fold) : max_of_lanes(fold);
        }
    }

    void fold_sweeps(Fold fold, T* const* results, std::size_t count, SweepPass pass) const;
    void sum_as_along(T* const* results, std::size_t count, SweepPass pass) const;
    void fold_segments(Fold fold, T* const* results, std::size_t count, SegmentPass pass) const;
    template <class Visit>
    void for_each_label(const Panel<T>& panel, const T* labels, Visit visit);
    Panel<T> locate(const View& matrix);
    void stage(Panel<T>& panel);

    bool across_;
    std::array<Upcoming, 2> upcoming_;
    std::size_t upcoming_used_ = 0;
};

}  // namespace poprisk::inline POPRISK_ISA
