#include "core/memory.hpp"
#include "core/pool.hpp"
#include "kernels/resampling.hpp"
#include "simd/poisson.hpp"

namespace poprisk {
namespace {

using Wide = Vec<double>;
constexpr Index kBlock = Resamples::kBlock;
constexpr Index kVectors = kBlock / kLanes<double>;
constexpr Index kRows = 128;
static_assert(kBlock == PoissonBlock::kCounts);

// Calls body(counts, begin, size) over tiles of rows, with kBlock counts for each row.
template <class UnitOf, class Body>
POPRISK_INLINE void each_tile(const Resamples& resamples, Index block, Index rows, UnitOf unit_of,
                              Body body) {
    const PoissonBlock poisson(resamples.seed, resamples.first_block + block);
    alignas(kCacheLine) std::array<float, kRows * kBlock> counts;
    for (Index begin = 0; begin < rows; begin += kRows) {
        const Index size = std::min(kRows, rows - begin);
        for (Index i = 0; i < size; ++i) {
            poisson.draw(static_cast<std::uint32_t>(unit_of(begin + i)), &counts[i * kBlock]);
        }
        body(counts.data(), begin, size);
    }
}

// Adds each resample's count times value, over one tile.
POPRISK_INLINE void add_counted(const float* counts, const double* values, Index size,
                                double* sums) {
    std::array<Wide, kVectors> totals;
    totals.fill(Wide(0));
    for (Index i = 0; i < size; ++i) {
        for (Index v = 0; v < kVectors; ++v) {
            const Wide count = load_wide(counts + i * kBlock + v * kLanes<double>);
            totals[v] = mul_add(count, Wide(values[i]), totals[v]);
        }
    }
    for (Index v = 0; v < kVectors; ++v) {
        double* target = sums + v * kLanes<double>;
        store(target, load(target) + totals[v]);
    }
}

// One vector of resamples on its way along the curve.
template <Area kArea>
struct Walker {
    Wide tp{0}, fp{0};            // so far
    Wide last_tp{0}, last_fp{0};  // at the end of the last step
    Wide area{0};

    POPRISK_INLINE void end_step(Wide fp_limit) {
        if constexpr (kArea == Area::roc) {
            area = mul_add(fp - last_fp, tp + last_tp, area);
        } else if constexpr (kArea == Area::partial_roc) {
            const Wide width = at_most(fp, fp_limit) - last_fp;
            const Wide rise = (tp - last_tp) * width / (fp - last_fp);
            area += keep(width > 0.0, width * (last_tp + last_tp + rise));
        } else {
            area += keep(tp > 0.0, (tp - last_tp) * tp / (tp + fp));
        }
        last_tp = tp;
        last_fp = fp;
    }

    [[nodiscard]] Wide result() const {
        return kArea == Area::precision ? area / tp : area / (2.0 * tp * fp);
    }
};

template <Area kArea>
void walk_block(const ResampledArea& job, Index block) {
    const auto unit_of = [&](Index row) { return job.units[row]; };
    std::array<double, kBlock> negatives{};
    if constexpr (kArea == Area::partial_roc) {
        each_tile(job.resamples, block, job.rows, unit_of,
                  [&](const float* counts, Index begin, Index size) {
                      add_counted(counts, job.negatives + begin, size, negatives.data());
                  });
    }
    std::array<Walker<kArea>, kVectors> walkers;
    const auto walk_tile = [&](const float* counts, Index begin, Index size) {
        // Two vectors at a time fill the registers, and hide each other's latency.
        for (Index v = 0; v < kVectors; v += 2) {
            Walker<kArea> first = walkers[v];
            Walker<kArea> second = walkers[v + 1];
            const double* totals = &negatives[v * kLanes<double>];
            const Wide first_limit = load(totals) * job.max_fpr;
            const Wide second_limit = load(totals + kLanes<double>) * job.max_fpr;
            for (Index i = 0; i < size; ++i) {
                const Wide positive(job.positives[begin + i]);
                const Wide negative(job.negatives[begin + i]);
                const auto add_row = [&](Walker<kArea>& walker, Index vector) POPRISK_LAMBDA {
                    const Wide count = load_wide(counts + i * kBlock + vector * kLanes<double>);
                    walker.tp = mul_add(count, positive, walker.tp);
                    walker.fp = mul_add(count, negative, walker.fp);
                };
                add_row(first, v);
                add_row(second, v + 1);
                if (job.ends_step[begin + i]) {
                    first.end_step(first_limit);
                    second.end_step(second_limit);
                }
            }
            walkers[v] = first;
            walkers[v + 1] = second;
        }
    };
    each_tile(job.resamples, block, job.rows, unit_of, walk_tile);
    for (Index v = 0; v < kVectors; ++v) {
        store(job.resamples.results + block * kBlock + v * kLanes<double>, walkers[v].result());
    }
}

}  // namespace

template <>
void run<kIsa>(const ResampledCounts& job) {
    parallel_for(job.resamples.blocks, [&](Index block) {
        const auto write_tile = [&](const float* counts, Index begin, Index size) {
            for (Index lane = 0; lane < kBlock; ++lane) {
                std::uint8_t* target = job.counts + (block * kBlock + lane) * job.units + begin;
                for (Index i = 0; i < size; ++i) {
                    target[i] = static_cast<std::uint8_t>(counts[i * kBlock + lane]);
                }
            }
        };
        each_tile(job.resamples, block, job.units, std::identity{}, write_tile);
    });
}

template <>
void run<kIsa>(const ResampledSums& job) {
    const Resamples& resamples = job.resamples;
    parallel_for(resamples.blocks, [&](Index block) {
        const auto add_tile = [&](const float* counts, Index begin, Index size) {
            for (Index column = 0; column < job.columns; ++column) {
                add_counted(counts, job.values + column * job.units + begin, size,
                            resamples.results + (column * resamples.blocks + block) * kBlock);
            }
        };
        each_tile(resamples, block, job.units, std::identity{}, add_tile);
    });
}

template <>
void run<kIsa>(const ResampledArea& job) {
    parallel_for(job.resamples.blocks, [&](Index block) {
        switch (job.area) {
            case Area::roc: return walk_block<Area::roc>(job, block);
            case Area::partial_roc: return walk_block<Area::partial_roc>(job, block);
            case Area::precision: return walk_block<Area::precision>(job, block);
        }
    });
}

}  // namespace poprisk
