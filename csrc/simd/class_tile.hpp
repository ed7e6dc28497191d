// A tile whose rows hold one value per class. A kernel gives a formula on vectors and its operands
// (panels, columns, PerClass, ClassNumber), and the tile runs it in the layout that suits the
// shape.
#pragma once

#include <tuple>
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
    // `pick` from a staged panel, which is left with -inf in those places.
    const T* take(const Panel<T>& panel, const T* labels);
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
    static constexpr Index kMaxPanels = 3;  // of one pass, its target included

    // Folds rows [first, last) of the tile over one segment into results[j][row - first].
    using SegmentPass =
        FunctionRef<void(Index first, Index last, Index begin, Index length, T* const* results)>;

    // What to fetch meanwhile: where it starts, and the bytes that it takes per row and per class.
    struct Upcoming {
        const char* data;
        Index row_stride;
        Index class_stride;
    };
    struct Fetches {
        std::array<Upcoming, 2> streams{};
        std::size_t used = 0;

        void add(const Upcoming& next) {
            if (used < streams.size()) streams[used++] = next;
        }
    };

    // The classes [begin, end) over all rows of the tile. They are dealt to `ways` sets of columns,
    // `pitch` apart, which take them in pairs, and then singly.
    struct Sweep {
        Index begin;
        Index end;
        Index ways;
        Index pitch;
        T* room = nullptr;  // for these classes of each panel that is not held
        Fetches nearby{};   // the classes that come next, of those panels
    };
    using SweepPass = FunctionRef<void(const Sweep&, T* const* columns)>;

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

    template <PassKind kKind, class Terms, class... Others>
    static POPRISK_INLINE auto combine_all(Terms terms, Index first, Others... others) {
        auto folds = as_array(terms(first));
        ((folds = combine<kKind>(folds, terms(others))), ...);
        return folds;
    }

    template <PassKind kKind, class Formula, class... Operands>
    auto pass(const Panel<T>& target, Formula formula, Operands... operands) {
        using Terms = decltype(as_array(formula(std::declval<VecFor<Operands>>()...)));
        constexpr std::size_t kFolds = std::tuple_size_v<Terms> - (kKind.stores ? 1 : 0);
        static_assert(kFolds <= kMaxFolds);
        static_assert((kKind.stores + ... + std::is_same_v<Operands, Panel<T>>) <= kMaxPanels);
        std::array<T*, kFolds> results;
        for (T*& result : results) result = this->column();
        if (across_) {
            fold_sweeps(kKind.fold, results.data(), kFolds, [&](Sweep sweep, T* const* folds) {
                const Panel<T> written = kKind.stores ? room_for(target, sweep) : target;
                const std::tuple<Operands...> parts{part_of(operands, sweep)...};
                pass_across<kKind, kFolds>(written, sweep, folds, formula, parts);
                if (written.data != target.data) write_part(written, sweep);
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

    // A long loop over the rows for one or two classes, with the folds kept in their columns.
    // Inlined, it would lose its registers to the loops around it.
    template <PassKind kKind, std::size_t kFolds, class Formula, class... Operands,
              class... Classes>
    [[gnu::noinline]] static void fold_rows(Index size, const Panel<T>& target,
                                            const Fetches& fetches, std::array<T*, kFolds> columns,
                                            const Formula& shared_formula,
                                            const std::tuple<Operands...>& shared_operands,
                                            Classes... classes) {
        // Copies, which no store can alias.
        const Formula formula = shared_formula;
        const std::tuple<Operands...> operands = shared_operands;
        const auto out = [data = target.data, stride = target.stride, first = target.first_class](
                             Index k) POPRISK_LAMBDA { return data + (k - first) * stride; };
        const auto lines_of = [&](const Upcoming& next) POPRISK_LAMBDA {
            return [lines = std::array{next.data + classes * next.class_stride...},
                    step = next.row_stride](Index row) POPRISK_LAMBDA {
                for (const char* line : lines) __builtin_prefetch(line + row * step);
            };
        };
        const auto prefetch_first = lines_of(fetches.streams[0]);
        const auto prefetch_second = lines_of(fetches.streams[1]);
        const std::size_t streams = fetches.used;
        for (Index row = 0; row < size; row += kLanes<T>) {
            const auto terms = [&](Index k) POPRISK_LAMBDA {
                const auto values =
                    [&]<std::size_t... kAt>(std::index_sequence<kAt...>) POPRISK_LAMBDA {
                        return formula(across<T>(std::get<kAt>(operands), row)(k)...);
                    }(std::index_sequence_for<Operands...>{});
                if constexpr (kKind.stores) store(out(k) + row, as_array(values)[0]);
                return values;
            };
            if (kKind.prefetches || streams != 0) {
                prefetch_first(row);
                if (streams == 2) [[unlikely]]
                    prefetch_second(row);
            }
            const auto folds = combine_all<kKind>(terms, classes...);
            for (std::size_t j = 0; j != kFolds; ++j) {
                const Vec<T> fold = folds[folds.size() - kFolds + j];
                const Vec<T> before = load(columns[j] + row);
                store(columns[j] + row,
                      kKind.fold == Fold::sum ? before + fold : at_least(before, fold));
            }
        }
    }

    template <PassKind kKind, std::size_t kFolds, class Formula, class... Operands>
    POPRISK_INLINE void pass_across(const Panel<T>& target, const Sweep& sweep, T* const* results,
                                    const Formula& formula,
                                    const std::tuple<Operands...>& operands) const {
        const Fetches& fetches =
            kKind.prefetches && sweep.room == nullptr ? upcoming_ : sweep.nearby;
        const auto fold = [&](Index way, auto... classes) POPRISK_LAMBDA {
            std::array<T*, kFolds> columns;
            for (std::size_t j = 0; j != kFolds; ++j) columns[j] = results[j] + way * sweep.pitch;
            fold_rows<kKind, kFolds>(this->size(), target, fetches, columns, formula, operands,
                                     classes...);
        };
        Index k = sweep.begin;
        for (; k + 2 * sweep.ways <= sweep.end; k += 2 * sweep.ways) {
            for (Index way = 0; way < sweep.ways; ++way) fold(way, k + way, k + way + sweep.ways);
        }
        for (Index way = 0; k + way < sweep.end; ++way) fold(way, k + way);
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
        const auto& streams = upcoming_.streams;
        const std::array ahead{upcoming(streams[0]), upcoming(streams[1])};
        const std::array step{streams[0].class_stride, streams[1].class_stride};
        const bool two_streams = upcoming_.used == 2;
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
            const auto pair = combine_all<kKind>(terms, k, k + kStep);
            const auto next = combine_all<kKind>(terms, k + 2 * kStep, k + 3 * kStep);
            folds = combine<kKind>(combine<kKind>(folds, pair), next);
        }
        prefetch(k);
        if (k + 2 * kStep <= whole) {
            folds = combine<kKind>(folds, combine_all<kKind>(terms, k, k + kStep));
            k += 2 * kStep;
        }
        if (k < whole) folds = combine<kKind>(folds, terms(k));
        if constexpr (kKind.stores) store(out + last, last_values);
        for (std::size_t j = 0; j != kFolds; ++j) {
            const Vec<T> fold = folds[folds.size() - kFolds + j];
            results[j][position] =
                kKind.fold == Fold::sum ? sum_of_lanes(fold) : max_of_lanes(fold);
        }
    }

    // An operand as a sweep needs it. A panel that is not held takes some of the sweep's room.
    template <class Operand>
    static POPRISK_INLINE Operand part_of(Operand operand, Sweep& /*sweep*/) {
        return operand;
    }
    Panel<T> part_of(const Panel<T>& panel, Sweep& sweep) const;
    Panel<T> room_for(const Panel<T>& panel, Sweep& sweep) const;
    void write_part(const Panel<T>& part, const Sweep& sweep) const;

    void fold_sweeps(Fold fold, T* const* results, std::size_t count, SweepPass pass) const;
    void fold_classes(Fold fold, T* const* results, std::size_t count, Index begin, Index end,
                      SweepPass pass) const;
    [[nodiscard]] Index segment_start(Index segment) const;
    [[nodiscard]] Index staged_stride() const;
    void fold_segments(Fold fold, T* const* results, std::size_t count, SegmentPass pass) const;
    template <class Visit>
    void for_each_label(const Panel<T>& panel, const T* labels, Visit visit);
    Panel<T> locate(const View& matrix, Index fetch_end);
    [[nodiscard]] std::array<Index, kTileRows> label_offsets(const View& matrix,
                                                             const T* labels) const;
    void stage(Panel<T>& panel);

    bool across_;
    Fetches upcoming_;  // the next tile
};

}  // namespace poprisk::inline POPRISK_ISA
