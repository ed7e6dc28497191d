#include <cmath>
#include <numeric>

#include "kernels/log_sums.hpp"
#include "kernels/losses.hpp"
#include "simd/math.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

constexpr double kHalfLogTau = 0.91893853320467274178;

// A spread, in the terms that the losses need. The compiler drops those that a loss leaves unused.
template <Spread kKind, class T>
struct Scale {
    POPRISK_INLINE explicit Scale(Vec<T> given) : spread(given) {
        if constexpr (kKind == Spread::var) {
            inverse_std = T{1} / square_root(spread);
            log_std = log(spread) * T{0.5};
            slope = T{0.5} / spread;
        } else if constexpr (kKind == Spread::std) {
            slope = inverse_std = T{1} / spread;
            log_std = log(spread);
        } else {
            inverse_std = exp(spread * T{-0.5});
            log_std = spread * T{0.5};
            slope = Vec<T>(0.5);
        }
    }

    // error / var, and error^2 / var
    [[nodiscard]] POPRISK_INLINE std::array<Vec<T>, 2> standardise(Vec<T> error) const {
        if constexpr (kKind == Spread::var) {
            return {error / spread, error / spread * error};
        } else {
            const Vec<T> z = weigh(error, inverse_std);
            return {weigh(z, inverse_std), z * z};
        }
    }

    [[nodiscard]] POPRISK_INLINE Vec<T> nll(Vec<T> squared, T constant) const {
        return mul_add(squared, Vec<T>(0.5), log_std + constant);
    }

    Vec<T> spread;
    Vec<T> inverse_std;
    Vec<T> log_std;
    Vec<T> slope;  // of log_std in the spread
};

template <class T>
class RegressionRows {
public:
    RegressionRows(Tile<T>& tile, const Regression& job) : tile_(tile), job_(job) {}

    void process() {
        truth_ = tile_.truth();
        mean_ = tile_.read(job_.mean);
        tile_.add_weight();
        if (job_.spread) {
            given_spread_ = tile_.read(job_.spread);
            spread_ = job_.min_var == 0 ? given_spread_ : floored_spread();
        }
        if (is_plain_sum() && add_by_products()) return;
        const T* losses =
            job_.loss == RegressionLoss::squared_error ? squared_errors() : gaussian_losses();
        // Any bad operand spoils the loss, so one look at that clears a whole tile.
        Mask<T> finite(true);
        tile_.each([&](Index i) POPRISK_LAMBDA { finite = finite & is_finite(load(losses + i)); });
        if (!all_lanes(finite)) blame_operands();
        tile_.add_loss(losses, job_.losses);
    }

private:
    // Without the constant, a loss may be too small to absorb the rounding of a product.
    [[nodiscard]] bool is_plain_sum() const {
        return job_.loss == RegressionLoss::gaussian_nll && job_.spread_kind != Spread::log_var &&
               job_.with_constant && !job_.losses && !job_.mean_gradient &&
               tile_.weights() == nullptr;
    }

    // Gives false, and adds nothing, if a variance is extreme or an operand is bad.
    bool add_by_products() {
        const bool squared = job_.spread_kind == Spread::std;
        const T least = squared ? T{1e-4} : T{1e-9};
        Vec<T> total(0);
        Vec<T> lowest(1);
        const auto variance = [&, y = truth_, mean = mean_, spread = spread_](Index i)
                                  POPRISK_LAMBDA {
                                      const Vec<T> given = load(spread + i);
                                      const Vec<T> var = squared ? given * given : given;
                                      const Vec<T> error = load(mean + i) - load(y + i);
                                      lowest = at_most(lowest, given);
                                      total = mul_add(error / var, error, total);
                                      return var;
                                  };
        const Vec<T> logs = sum_of_logs<4>(tile_, variance);
        total += logs;
        if (!all_lanes((lowest >= least) & is_finite(total))) return false;
        std::array<T, kLanes<T>> sums;
        store(sums.data(), total);
        tile_.direct_totals().sums[0] += std::accumulate(sums.begin(), sums.end(), 0.0) / 2 +
                                         kHalfLogTau * static_cast<double>(tile_.size());
        return true;
    }

    const T* squared_errors() {
        return tile_.template derive<true>(
            [](Vec<T> y, Vec<T> mean) { return (y - mean) * (y - mean); }, truth_, mean_);
    }

    const T* gaussian_losses() {
        if (job_.spread_kind == Spread::var) return gaussian_losses<Spread::var>();
        if (job_.spread_kind == Spread::std) return gaussian_losses<Spread::std>();
        return gaussian_losses<Spread::log_var>();
    }

    // A negative spread stays as it is, to be blamed.
    const T* floored_spread() {
        const bool logarithmic = job_.spread_kind == Spread::log_var;
        const double floor = logarithmic                       ? std::log(job_.min_var)
                             : job_.spread_kind == Spread::std ? std::sqrt(job_.min_var)
                                                               : job_.min_var;
        const Vec<T> bound(static_cast<T>(floor));
        const Vec<T> lowest(logarithmic ? -kInf<T> : 0);
        return tile_.derive(
            [=](Vec<T> spread) {
                return choose((spread >= lowest) & (spread < bound), bound, spread);
            },
            given_spread_);
    }

    template <Spread kKind>
    const T* gaussian_losses() {
        if (!job_.spread.is_constant()) {
            return losses_given([spread = spread_](Index i)
                                    POPRISK_LAMBDA { return Scale<kKind, T>(load(spread + i)); });
        }
        return losses_given([scale = Scale<kKind, T>(load(spread_))](Index)
                                POPRISK_LAMBDA { return scale; });
    }

    template <class ScaleAt>
    const T* losses_given(ScaleAt scale_at) {
        const auto constant = static_cast<T>(job_.with_constant ? kHalfLogTau : 0);
        T* losses = tile_.column();
        const auto error_at = [y = truth_, mean = mean_](Index i)
                                  POPRISK_LAMBDA { return load(mean + i) - load(y + i); };
        if (job_.loss == RegressionLoss::crps) {
            tile_.template each<true>(
                [=](Index i) POPRISK_LAMBDA { store(losses + i, scale_at(i).inverse_std); });
            return ranked_probability_scores(losses);
        }
        if (!job_.mean_gradient) {
            tile_.template each<true>([=](Index i) POPRISK_LAMBDA {
                const auto scale = scale_at(i);
                store(losses + i, scale.nll(scale.standardise(error_at(i))[1], constant));
            });
        } else {
            const T* by = tile_.scaled_weights(job_.gradient_scale);
            T* mean_gradient = tile_.output(job_.mean_gradient);
            T* slopes = tile_.column();
            tile_.template each<true>([=](Index i) POPRISK_LAMBDA {
                const auto scale = scale_at(i);
                const auto [pull, squared] = scale.standardise(error_at(i));
                store(losses + i, scale.nll(squared, constant));
                store(mean_gradient + i, weigh(load(by + i), pull));
                store(slopes + i, (T{1} - squared) * scale.slope);
            });
            tile_.write(job_.mean_gradient, mean_gradient);
            write_spread_gradient(by, slopes);
        }
        return losses;
    }

    // In several loops, since the CPU overlaps short chains better.
    const T* ranked_probability_scores(const T* inverse_stds) {
        // Alone among the losses, this one stays finite at a spread of 0.
        blame_spread();
        const T* scores = tile_.derive(
            [](Vec<T> y, Vec<T> mean, Vec<T> by) { return weigh(magnitude(mean - y), by); }, truth_,
            mean_, inverse_stds);
        const T* densities = tile_.template derive<true>(
            [](Vec<T> z) POPRISK_LAMBDA { return normal_density(z); }, scores);
        const T* ratios =
            tile_.derive([](Vec<T> z) POPRISK_LAMBDA { return z * mills_ratio(z); }, scores);
        return tile_.derive(
            [](Vec<T> y, Vec<T> mean, Vec<T> inverse_std, Vec<T> density, Vec<T> ratio)
                POPRISK_LAMBDA {
                    const Vec<T> per_std = mul_add(weigh(density, T{1} - ratio), Vec<T>(2),
                                                   Vec<T>(-std::numbers::inv_sqrtpi_v<T>));
                    return magnitude(mean - y) + per_std / inverse_std;
                },
            truth_, mean_, inverse_stds, densities, ratios);
    }

    void write_spread_gradient(const T* by, const T* slopes) {
        if (job_.min_var != 0 && !job_.through_floor) {
            slopes = tile_.derive(
                [](Vec<T> slope, Vec<T> given, Vec<T> used) { return keep(given == used, slope); },
                slopes, given_spread_, spread_);
        }
        if (!job_.spread_gradient) return tile_.add(1, slopes);
        tile_.write(job_.spread_gradient,
                    tile_.derive([](Vec<T> a, Vec<T> b) { return weigh(a, b); }, by, slopes));
    }

    void blame_spread() {
        const Vec<T> lowest(job_.spread_kind == Spread::log_var ? -kInf<T> : 0);
        tile_.require_all(
            Operand::spread, [=](Vec<T> spread) { return (spread > lowest) & (spread < kInf<T>); },
            spread_);
    }

    void blame_operands() {
        const auto finite = [](Vec<T> value) { return is_finite(value); };
        tile_.require_all(Operand::truth, finite, truth_);
        tile_.require_all(Operand::predictions, finite, mean_);
        if (job_.spread) blame_spread();
    }

    Tile<T>& tile_;
    const Regression& job_;
    const T* truth_ = nullptr;
    const T* mean_ = nullptr;
    const T* given_spread_ = nullptr;
    const T* spread_ = nullptr;
};

}  // namespace

template <>
Totals run<kIsa>(const Regression& job) {
    return for_each_chunk(job.rows, [&]<class T>(Tile<T>& tile) {
        RegressionRows<T> rows(tile, job);
        while (tile.next()) rows.process();
    });
}

}  // namespace poprisk
