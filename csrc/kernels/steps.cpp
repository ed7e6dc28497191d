#include "kernels/steps.hpp"

#include <cmath>

#include "core/pool.hpp"
#include "simd/lanes.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

constexpr Index kMinStretch = Index{1} << 13;
constexpr Index kMaxStretch = Index{1} << 18;
constexpr Index kWantedStretches = 16;

// A power of two that brings a total near 1, so that products of masses stay in range.
double unit_for(double total) {
    return total > 0 ? std::scalbn(1.0, -std::max(std::ilogb(total), -1022)) : 1;
}

// base + masses[0] + ... + masses[i], and the last of these. The base is added last, to keep the
// rounding of a long curve small.
double accumulate(const double* masses, Index size, double base, double* sums) {
    Vec<double> carry(0);
    for (Index i = 0; i < size; i += kLanes<double>) {
        const Vec<double> within = running_sum(load(masses + i));
        store(sums + i, within + carry + base);
        carry += last_lane(within);
    }
    return sums[size - 1];
}

void store_masses(const double* values, Index size, void* target, Index position,
                  bool as_integers) {
    if (target == nullptr) return;
    narrow(values, size, View(target, as_integers ? Dtype::i64 : Dtype::f64),
           static_cast<char*>(target) + position * 8, 8);
}

// Sums of weights are rounded along different paths. So that a stored curve never turns back, nor
// moves where it gains nothing, such steps are blanked and then filled from the step before.
void blank_flat_steps(const double* masses, Index size, double* sums) {
    for (Index i = 0; i < size; i += kLanes<double>)
        store(sums + i, keep(load(masses + i) != 0.0, load(sums + i)));
}

void fill_flat_steps(double* sums, Index steps) {
    double highest = 0;
    for (Index i = 0; i < steps; ++i) sums[i] = highest = std::max(highest, sums[i]);
}

// Follows the curve along one stretch, from the sums before it.
struct Walker {
    const StepArrays* arrays;
    bool counts;
    bool with_precision;
    double positive_unit;
    double negative_unit;
    Index position = 0;
    double true_positives = 0;
    double false_positives = 0;
    double twice_area = 0;
    double precision_sum = 0;

    void take(StepTile& tile) {
        const Index size = tile.size;
        if (size <= 0) return;
        store(&tile.positives[size], Vec<double>(0));
        store(&tile.negatives[size], Vec<double>(0));
        alignas(kCacheLine) StepTile::Column<double> tp;
        alignas(kCacheLine) StepTile::Column<double> fp;
        true_positives = accumulate(tile.positives.data(), size, true_positives, tp.data());
        twice_area +=
            sum_over(size, [&, up = positive_unit, across = negative_unit](Index i) POPRISK_LAMBDA {
                const Vec<double> heights =
                    mul_add(load(&tp[i]), Vec<double>(2 * up), load(&tile.positives[i]) * -up);
                return heights * (load(&tile.negatives[i]) * across);
            });
        if (with_precision || arrays->false_positives != nullptr) {
            false_positives = accumulate(tile.negatives.data(), size, false_positives, fp.data());
        }
        if (with_precision) {
            precision_sum += sum_over(size, [&](Index i) POPRISK_LAMBDA {
                return weigh(load(&tile.positives[i]),
                             load(&tp[i]) / (load(&tp[i]) + load(&fp[i])));
            });
        }
        if (!counts && arrays->true_positives != nullptr) {
            blank_flat_steps(tile.positives.data(), size, tp.data());
            blank_flat_steps(tile.negatives.data(), size, fp.data());
        }
        const bool integers = counts && !arrays->counts_as_double;
        store_masses(tile.scores.data(), size, arrays->scores, position, false);
        store_masses(tile.positives.data(), size, arrays->positives, position, integers);
        store_masses(tile.negatives.data(), size, arrays->negatives, position, integers);
        store_masses(tp.data(), size, arrays->true_positives, position, integers);
        store_masses(fp.data(), size, arrays->false_positives, position, integers);
        if (arrays->ends != nullptr) std::copy_n(tile.ends.data(), size, arrays->ends + position);
        position += size;
    }

    template <class Term>
    static POPRISK_INLINE double sum_over(Index size, Term term) {
        Vec<double> sum(0);
        for (Index i = 0; i < size; i += kLanes<double>) sum += term(i);
        return sum_of_lanes(sum);
    }
};

}  // namespace

void cut_stretches(Index begin, Index end, FunctionRef<Index(Index)> step_end,
                   std::vector<Stretch>& stretches) {
    const Index length = std::clamp((end - begin) / kWantedStretches, kMinStretch, kMaxStretch);
    while (begin < end) {
        const Index cut = end - begin > length ? step_end(begin + length - 1) : end;
        stretches.push_back({.begin = begin, .end = cut});
        begin = cut;
    }
}

Areas join_areas(std::span<const Stretch> stretches) {
    Stretch whole;
    for (const Stretch& stretch : stretches)
        whole.extend(stretch.positives, stretch.negatives, stretch.twice_area);
    Areas areas;
    areas.totals.sums = {whole.positives, whole.negatives};
    areas.auc = std::min(whole.twice_area / (2 * whole.positives * whole.negatives), 1.0);
    return areas;
}

Index count_steps(std::span<const Stretch> stretches) {
    Index steps = 0;
    for (const Stretch& stretch : stretches) steps += stretch.steps;
    return steps;
}

Areas walk_steps(std::span<const Stretch> stretches, const StepArrays& arrays, bool counts,
                 bool with_precision, StepWalk walk) {
    if (stretches.empty()) return {};
    double positives = 0;
    double negatives = 0;
    Index position = 0;
    std::vector<Walker> walkers;
    walkers.reserve(stretches.size());
    for (const Stretch& stretch : stretches) {
        walkers.push_back({&arrays, counts, with_precision, 1, 1, position, positives, negatives});
        position += stretch.steps;
        positives += stretch.positives;
        negatives += stretch.negatives;
    }
    const double positive_unit = unit_for(positives);
    const double negative_unit = unit_for(negatives);
    parallel_for(
        std::ssize(stretches),
        [&](Index i) {
            Walker walker = walkers[i];  // a copy, off the other threads' cache lines
            walker.positive_unit = positive_unit;
            walker.negative_unit = negative_unit;
            walk(stretches[i], [&](StepTile& tile) { walker.take(tile); });
            walkers[i] = walker;
        },
        stretches.back().end > kMinStretch);
    if (!counts && arrays.true_positives != nullptr) {
        const std::array curves{arrays.true_positives, arrays.false_positives};
        parallel_for(
            2, [&](Index i) { fill_flat_steps(static_cast<double*>(curves[i]), position); },
            position > kMinStretch);
    }
    double twice_area = 0;
    double precision_sum = 0;
    for (const Walker& walker : walkers) {
        twice_area += walker.twice_area;
        precision_sum += walker.precision_sum;
    }
    Areas areas;
    areas.totals.sums = {positives, negatives};
    areas.auc =
        std::min(twice_area / (2 * (positives * positive_unit) * (negatives * negative_unit)), 1.0);
    if (with_precision) areas.average_precision = std::min(precision_sum / positives, 1.0);
    return areas;
}

}  // namespace poprisk::inline POPRISK_ISA
