// The loss of a row is the sum over classes of share times cost. A class's share is its smoothed
// target times its class weight, and its cost is -log p.
#include <vector>

#include "kernels/bernoulli.hpp"
#include "kernels/categorical.hpp"
#include "kernels/losses.hpp"

namespace poprisk {
namespace {

template <class T>
class CrossEntropyRows {
public:
    CrossEntropyRows(ClassTile<T>& tile, const CrossEntropy& job, const T* class_weights,
                     double class_weight_sum)
        : tile_(tile),
          job_(job),
          class_weights_{class_weights},
          kept_(static_cast<T>(1 - job.smoothing)),
          spread_(static_cast<T>(job.smoothing / static_cast<double>(tile.classes()))),
          spread_total_(static_cast<T>(job.smoothing / static_cast<double>(tile.classes()) *
                                       class_weight_sum)) {}

    void process() {
        targets_ = read_targets(tile_, job_.batch);
        weigh_targets();
        if (job_.weigh_only) return;
        if (!job_.gradient && tile_.is_absent()) return tile_.add_loss(mass_, job_.losses);
        const Panel<T> values = tile_.panel(job_.batch.values);
        // Where only the other classes will be read, masking the label once is quickest.
        taken_ = targets_.labels != nullptr && values.staged && job_.batch.kind == Kind::logits &&
                 spread_ == 0 && !job_.gradient;
        picked_ = targets_.labels == nullptr ? nullptr
                  : taken_                   ? tile_.take(values, targets_.labels)
                                             : tile_.pick(values, targets_.labels);
        const T* losses =
            job_.batch.kind == Kind::logits ? from_logits(values) : from_probabilities(values);
        if (job_.subtract_entropy && targets_.labels == nullptr) {
            const T* entropy = entropies_of(tile_, targets_.shares);
            losses = tile_.derive(
                [](Vec<T> loss, Vec<T> floor) { return at_least(loss - floor, Vec<T>(0)); }, losses,
                entropy);
        }
        tile_.add_loss(losses, job_.losses);
    }

private:
    // The mass of a row is the class weight of its unsmoothed target.
    void weigh_targets() {
        const T* weights = class_weights_.values;
        if (targets_.labels == nullptr) {
            mass_ = weights == nullptr
                        ? targets_.sums
                        : tile_.sum([](Vec<T> t, Vec<T> weight) { return t * weight; },
                                    targets_.shares, class_weights_);
        } else if (weights == nullptr) {
            mass_ = tile_.constant(1);
        } else {
            T* mass = tile_.column();
            for (Index i = 0; i < round_up(tile_.size(), kLanes<T>); ++i) {
                mass[i] = weights[static_cast<Index>(targets_.labels[i])];
            }
            mass_ = mass;
        }
        tile_.add_weight(weights == nullptr ? nullptr : mass_);
    }

    [[nodiscard]] auto share() const {
        return [kept = kept_, spread = spread_](Vec<T> t, Vec<T> weight)
                   POPRISK_LAMBDA { return weight * mul_add(t, Vec<T>(kept), Vec<T>(spread)); };
    }

    [[nodiscard]] auto total_share() const {
        return [kept = kept_, total = spread_total_](Vec<T> mass)
                   POPRISK_LAMBDA { return mul_add(mass, Vec<T>(kept), Vec<T>(total)); };
    }

    // The sum over classes of share times cost(value, origin).
    template <bool kCostliest, class Cost>
    const T* charge(const Panel<T>& values, const T* origin, Cost cost) {
        if (targets_.labels == nullptr && spread_ == 0 && class_weights_.values == nullptr) {
            return tile_.template sum<kCostliest>(
                [=](Vec<T> value, Vec<T> from, Vec<T> t)
                    POPRISK_LAMBDA { return weigh(t, cost(value, from)); },
                values, origin, targets_.shares);
        }
        if (targets_.labels == nullptr) {
            return tile_.template sum<kCostliest>(
                [=, share = share()](Vec<T> value, Vec<T> from, Vec<T> t, Vec<T> weight)
                    POPRISK_LAMBDA { return weigh(share(t, weight), cost(value, from)); },
                values, origin, targets_.shares, class_weights_);
        }

        const T* own =
            tile_.derive([=, kept = kept_](Vec<T> value, Vec<T> from, Vec<T> mass)
                             POPRISK_LAMBDA { return weigh(mass * kept, cost(value, from)); },
                         picked_, origin, mass_);
        if (spread_ == 0) return own;
        const T* smoothed = tile_.template sum<kCostliest>(
            [=, spread = spread_](Vec<T> value, Vec<T> from, Vec<T> weight)
                POPRISK_LAMBDA { return weigh(weight * spread, cost(value, from)); },
            values, origin, class_weights_);
        return tile_.derive(std::plus<>{}, own, smoothed);
    }

    const T* from_probabilities(const Panel<T>& probabilities) {
        require_distribution(tile_, Operand::predictions, probabilities,
                             targets_.labels != nullptr && spread_ == 0);
        const CostLimits<T> limit(job_.clip);
        return charge<true>(probabilities, mass_, [=](Vec<T> p, Vec<T> /*origin*/) POPRISK_LAMBDA {
            return limit(T{0} - log(p));
        });
    }

    // From any origin that is one of the logits, -log p is the gap below the origin plus
    // log1p(rest), where the rest is the sum of the other classes' exponentials.
    const T* from_logits(const Panel<T>& logits) {
        const Panel<T> gradient = job_.gradient ? tile_.output_panel(job_.gradient) : Panel<T>{};
        const Panel<T>* exponentials = job_.gradient ? &gradient : nullptr;
        const bool in_place =
            job_.gradient && gradient.data == logits.data && gradient.address == logits.address;
        const T* rest =
            picked_ != nullptr && !in_place ? rests_from_label(logits, exponentials) : nullptr;
        if (rest == nullptr && taken_) tile_.poke(logits, targets_.labels, picked_);
        const T* origin = rest != nullptr ? picked_ : peaks(tile_, logits);
        const T* gaps = charge<false>(
            logits, origin, [](Vec<T> z, Vec<T> from) POPRISK_LAMBDA { return from - z; });
        if (rest == nullptr) rest = rests_of(tile_, logits, origin, exponentials);
        if (job_.gradient) write_gradient(gradient, origin, rest);
        return tile_.derive([total = total_share()](Vec<T> gap, Vec<T> others, Vec<T> mass)
                                POPRISK_LAMBDA { return mul_add(total(mass), log1p(others), gap); },
                            gaps, rest, mass_);
    }

    // With the label's logit as the origin, one pass is enough. Null if that would overflow, as
    // it also does on bad input; the peak is the origin then.
    const T* rests_from_label(const Panel<T>& logits, const Panel<T>* exponentials) {
        const auto term = [](Vec<T> z, Vec<T> own, Vec<T> limit) POPRISK_LAMBDA {
            return exp_scaled<kLiftBits>(at_most(z - own, limit));
        };
        const auto kept_term = [=](Vec<T> z, Vec<T> own, Vec<T> limit) POPRISK_LAMBDA {
            const Vec<T> value = term(z, own, limit).value();
            return std::array{value, value};
        };
        const GapLimit<T> limit{targets_.labels};
        const auto other_term = [=](Vec<T> z, Vec<T> own) POPRISK_LAMBDA {
            return term(z, own, Vec<T>(GapLimit<T>::kMaxGap));
        };
        const T* lifted =
            taken_ ? tile_.template sum<true>(other_term, logits, picked_)
            : exponentials == nullptr
                ? tile_.template sum<true>(term, logits, picked_, limit)
                : tile_.template map<true>(*exponentials, kept_term, logits, picked_, limit);
        constexpr T kMaxRest = 1e13;  // just under exp(kMaxGap)
        const auto is_moderate = [](Vec<T> sum, Vec<T> own) {
            return is_finite(own) & (sum < kMaxRest * kLift<T>);
        };
        if (!tile_.holds_throughout(is_moderate, lifted, picked_)) return nullptr;
        return tile_.derive([](Vec<T> sum) { return sum * (1 / kLift<T>); }, lifted);
    }

    // Turns lifted exponentials into scale * (total share * p - share).
    void write_gradient(const Panel<T>& gradient, const T* origin, const T* rest) {
        const T* scale = tile_.scaled_weights(job_.gradient_scale);
        const T* factor = tile_.derive(
            [total = total_share()](Vec<T> by, Vec<T> others, Vec<T> mass) {
                return weigh(by, total(mass) / (others + T{1})) * (1 / kLift<T>);
            },
            scale, rest, mass_);
        const auto general =
            [share = share()](Vec<T> term, Vec<T> times, Vec<T> by, Vec<T> t, Vec<T> weight)
                POPRISK_LAMBDA { return weigh(times, term) - weigh(by, share(t, weight)); };
        if (targets_.labels == nullptr) {
            tile_.map(gradient, general, gradient, factor, scale, targets_.shares, class_weights_);
            return tile_.write_panel(gradient);
        }
        if (spread_ == 0) {
            tile_.map(
                gradient, [](Vec<T> term, Vec<T> times) { return weigh(times, term); }, gradient,
                factor);
        } else {
            tile_.map(gradient, general, gradient, factor, scale, tile_.constant(0),
                      class_weights_);
        }
        // At the label, 1 - p comes from the other classes, so it stays exact when tiny.
        const auto at_label = [kept = kept_, spread = spread_, total = spread_total_](
                                  Vec<T> z, Vec<T> from, Vec<T> others, Vec<T> by, Vec<T> mass) {
            const Vec<T> own = exp_nonpositive(z - from);
            const Vec<T> missed = others + (T{1} - own);
            return weigh(by,
                         (own * total - mass * kept * missed) / (others + T{1}) - mass * spread);
        };
        tile_.poke(gradient, targets_.labels,
                   tile_.derive(at_label, picked_, origin, rest, scale, mass_));
        tile_.write_panel(gradient);
    }

    ClassTile<T>& tile_;
    const CrossEntropy& job_;
    PerClass<T> class_weights_;
    T kept_;          // of the target, after smoothing
    T spread_;        // what smoothing gives each class
    T spread_total_;  // and all of them, weighted
    Targets<T> targets_;
    const T* mass_ = nullptr;
    const T* picked_ = nullptr;
    bool taken_ = false;  // the panel holds -inf in place of the picked values
};

}  // namespace

template <>
Totals run<kIsa>(const CrossEntropy& job) {
    const Index classes = job.batch.rows.classes;
    const double* weights = job.class_weights;
    std::vector<float> narrow_weights;
    auto weight_sum = static_cast<double>(classes);
    if (weights != nullptr) {
        narrow_weights.assign(weights, weights + classes);
        Reducer reducer;
        reducer.add(0, weights, nullptr, classes);
        weight_sum = reducer.total();
    }
    const std::tuple<const float*, const double*> by_precision{
        weights == nullptr ? nullptr : narrow_weights.data(), weights};
    Rows all_rows = job.batch.rows;
    // A streamed gradient holds the exponentials between passes, so it must not round them.
    if (job.gradient && item_size(job.gradient.dtype) < (all_rows.wide ? 8 : 4))
        all_rows.class_major = false;
    return for_each_chunk<ClassTile>(all_rows, [&]<class T>(ClassTile<T>& tile) {
        CrossEntropyRows<T> rows(tile, job, std::get<const T*>(by_precision), weight_sum);
        for (tile.plan_for(job.batch.values); tile.next();) rows.process();
    });
}

}  // namespace poprisk
