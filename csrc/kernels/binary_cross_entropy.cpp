#include "kernels/binary_logits.hpp"
#include "kernels/log_sums.hpp"
#include "kernels/losses.hpp"

namespace poprisk {
namespace {

// An outcome's shares of the two classes, after smoothing and class weights.
template <class T>
class Shares {
public:
    explicit Shares(const BinaryCrossEntropy& job) {
        for (int side = 0; side < 2; ++side) {
            const double weight = job.class_weights == nullptr ? 1 : job.class_weights[side];
            weight_[side] = static_cast<T>(weight);
            kept_[side] = static_cast<T>(weight * (1 - job.smoothing));
            spread_[side] = static_cast<T>(weight * job.smoothing / 2);
        }
    }

    [[nodiscard]] POPRISK_INLINE Vec<T> on(Vec<T> y) const {
        return mul_add(y, Vec<T>(kept_[1]), Vec<T>(spread_[1]));
    }
    [[nodiscard]] POPRISK_INLINE Vec<T> off(Vec<T> y) const {
        return mul_add(T{1} - y, Vec<T>(kept_[0]), Vec<T>(spread_[0]));
    }
    [[nodiscard]] POPRISK_INLINE Vec<T> mass(Vec<T> y) const {
        return y * weight_[1] + (T{1} - y) * weight_[0];
    }

private:
    std::array<T, 2> weight_;
    std::array<T, 2> kept_;
    std::array<T, 2> spread_;
};

template <class T, class SharesAt>
void losses_and_gradient(Tile<T>& tile, const BinaryCrossEntropy& job, SharesAt shares_at,
                         const T* logits, T* losses) {
    const T* scale = tile.scaled_weights(job.gradient_scale);
    T* gradient = tile.output(job.gradient);
    tile.template each<true>([=, logit_at = logits_at(tile, logits)](Index i) POPRISK_LAMBDA {
        const Logit<T> logit = logit_at(i);
        const auto [on, off] = shares_at(i);
        store(losses + i, logit.cross_entropy(on, off));
        store(gradient + i, weigh(load(scale + i), logit.residual(on, off)));
    });
    tile.write(job.gradient, gradient);
    if (job.complement_gradient) {
        tile.write(job.complement_gradient,
                   tile.derive([](Vec<T> slope) { return T{0} - slope; }, gradient));
    }
}

// Gives false, and adds nothing, where products underflow or tiny losses would drown in their
// rounding.
template <class T>
bool add_by_products(Tile<T>& tile, const T* truth, BinaryPredictions<T> predictions, T clip) {
    constexpr T kMinMeanLoss = sizeof(T) == 4 ? 3e-2 : 1e-3;
    const auto likelihood = [=](Index i) POPRISK_LAMBDA {
        const Probability<T> p(predictions.values, predictions.complement, i);
        return at_most(at_least(p.of(load(truth + i) == T{0}), Vec<T>(clip)), Vec<T>(1 - clip));
    };
    const T sum = -sum_of_lanes(sum_of_logs<8>(tile, likelihood));
    if (!(sum >= kMinMeanLoss * static_cast<T>(tile.size()) && sum < kInf<T>)) return false;
    tile.direct_totals().sums[0] += sum;
    return true;
}

// shares_at(i) gives the positive and the negative share of the vector of rows at i.
template <class T, class SharesAt>
const T* losses_given(Tile<T>& tile, const BinaryCrossEntropy& job, SharesAt shares_at,
                      CostLimits<T> limit, BinaryPredictions<T> predictions) {
    T* losses = tile.column();
    const auto fill = [&](auto loss) POPRISK_LAMBDA {
        tile.template each<true>([=](Index i) POPRISK_LAMBDA {
            const auto [on, off] = shares_at(i);
            store(losses + i, loss(i, on, off));
        });
    };
    if (job.gradient) {
        losses_and_gradient(tile, job, shares_at, predictions.values, losses);
    } else if (job.batch.kind == Kind::logits) {
        const auto logit_at = logits_at(tile, predictions.values);
        fill([=](Index i, Vec<T> on, Vec<T> off)
                 POPRISK_LAMBDA { return logit_at(i).cross_entropy(on, off); });
    } else {
        fill([=](Index i, Vec<T> on, Vec<T> off) POPRISK_LAMBDA {
            return Probability<T>(predictions.values, predictions.complement, i)
                .cross_entropy(on, off, limit);
        });
    }
    return losses;
}

template <class T>
const T* losses_of(Tile<T>& tile, const BinaryCrossEntropy& job, Shares<T> shares,
                   CostLimits<T> limit, const T* truth, BinaryPredictions<T> predictions) {
    const auto shares_at = [=](Index i) POPRISK_LAMBDA {
        const Vec<T> y = load(truth + i);
        return std::array{shares.on(y), shares.off(y)};
    };
    if (job.positive_weights) {
        const auto weighted = [=, by = tile.read(job.positive_weights)](Index i) POPRISK_LAMBDA {
            const auto [on, off] = shares_at(i);
            return std::array{on * load(by + i), off};
        };
        return losses_given(tile, job, weighted, limit, predictions);
    }
    const T* losses = losses_given(tile, job, shares_at, limit, predictions);
    if (!job.subtract_entropy) return losses;
    return tile.derive(
        [](Vec<T> loss, Vec<T> y) {
            return at_least(loss - Probability<T>(y).entropy(), Vec<T>(0));
        },
        losses, truth);
}

}  // namespace

template <>
Totals run<kIsa>(const BinaryCrossEntropy& job) {
    const Coding coding =
        job.outcomes_only ? Coding{0, 1, true} : coding_of(job.batch, job.batch.rows.truth, true);
    const bool plain_sum = job.batch.kind == Kind::probs && !job.losses &&
                           job.class_weights == nullptr && job.smoothing == 0;
    return for_each_chunk(job.batch.rows, [&]<class T>(Tile<T>& tile) {
        const Shares<T> shares(job);
        const CostLimits<T> limit(job.clip);
        while (tile.next()) {
            const T* truth = outcomes(tile, tile.truth(), coding);
            tile.add_weight(job.class_weights == nullptr
                                ? nullptr
                                : tile.derive([&](Vec<T> y) { return shares.mass(y); }, truth));
            if (job.weigh_only) continue;
            const BinaryPredictions<T> predictions = binary_predictions(tile, job.batch);
            const bool hard = tile.weights() == nullptr && !tile.direct_totals().fractional_truth;
            if (plain_sum && hard &&
                add_by_products(tile, truth, predictions, static_cast<T>(job.clip)))
                continue;
            tile.add_loss(losses_of(tile, job, shares, limit, truth, predictions), job.losses);
        }
    });
}

}  // namespace poprisk
