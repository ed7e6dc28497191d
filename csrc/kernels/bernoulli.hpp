// The mathematics of one binary prediction. `on` and `off` are the target's shares of the
// positive and of the negative class.
#pragma once

#include "simd/math.hpp"

namespace poprisk::inline POPRISK_ISA {

template <class T>
class Logit {
public:
    POPRISK_INLINE explicit Logit(Vec<T> z) : Logit(z, lesser_odds(z)) {}

    // A loop is quicker if the odds come from an earlier one: the CPU overlaps short chains better.
    POPRISK_INLINE Logit(Vec<T> z, Vec<T> odds)
        : negative_(z < T{0}), size_(magnitude(z)), odds_(odds) {}

    [[nodiscard]] static POPRISK_INLINE Vec<T> lesser_odds(Vec<T> z) {
        return exp_nonpositive(-magnitude(z));
    }

    [[nodiscard]] POPRISK_INLINE Vec<T> probability() const {
        return choose(negative_, odds_, Vec<T>(1)) / (odds_ + T{1});
    }

    [[nodiscard]] POPRISK_INLINE Vec<T> cross_entropy(Vec<T> on, Vec<T> off) const {
        return mul_add(on + off, log1p_unit(odds_), weigh(choose(negative_, on, off), size_));
    }

    // The gradient of the cross entropy: probability minus target, free of cancellation.
    [[nodiscard]] POPRISK_INLINE Vec<T> residual(Vec<T> on, Vec<T> off) const {
        return choose(negative_, off * odds_ - on, off - on * odds_) / (odds_ + T{1});
    }

    // Lifted, since the size of the logit raises odds below the smallest normal number above it.
    [[nodiscard]] static POPRISK_INLINE Vec<T> entropy(Vec<T> z) {
        const Vec<T> lifted = exp_lifted(-magnitude(z));
        const Vec<T> odds = lifted * (1 / kLift<T>);
        return mul_add(weigh(lifted / (odds + T{1}), magnitude(z)), Vec<T>(1 / kLift<T>),
                       log1p_unit(odds));
    }

private:
    Mask<T> negative_;
    Vec<T> size_;
    Vec<T> odds_;
};

// Clips -log p, which unlike clipping p works where 1 - clip rounds to 1.
template <class T>
class CostLimits {
public:
    explicit CostLimits(double clip = 0)
        : low_(clip == 0 ? 0 : static_cast<T>(-std::log1p(-clip))),
          high_(clip == 0 ? kInf<T> : static_cast<T>(-std::log(clip))) {}

    POPRISK_INLINE Vec<T> operator()(Vec<T> cost) const {
        return at_most(at_least(cost, Vec<T>(low_)), Vec<T>(high_));
    }

private:
    T low_;
    T high_;
};

template <class T>
class Probability {
public:
    POPRISK_INLINE explicit Probability(Vec<T> p) : p_(p), q_(T{1} - p) {}

    // Near 1, a given complement has the digits that p has lost.
    POPRISK_INLINE Probability(const T* values, const T* complement, Index i)
        : Probability(load(values + i)) {
        if (complement != nullptr) q_ = choose(p_ > T{0.5}, load(complement + i), q_);
    }

    // That of the negative class where the mask is set, else of the positive.
    [[nodiscard]] POPRISK_INLINE Vec<T> of(Mask<T> negative) const {
        return choose(negative, q_, p_);
    }

    [[nodiscard]] POPRISK_INLINE Vec<T> cross_entropy(Vec<T> on, Vec<T> off,
                                                      CostLimits<T> limit) const {
        const Mask<T> is_off = on == T{0};
        const Vec<T> lost = complement_error(p_);
        if (all_lanes(is_off | (off == T{0}))) {
            return weigh(on + off, limit(T{0} - keep(is_off, lost) - log(of(is_off))));
        }
        return weigh(on, limit(T{0} - log(p_))) + weigh(off, limit(T{0} - lost - log(q_)));
    }

    [[nodiscard]] POPRISK_INLINE Vec<T> entropy() const {
        return cross_entropy(p_, q_, CostLimits<T>());
    }

private:
    Vec<T> p_;
    Vec<T> q_;
};

}  // namespace poprisk::inline POPRISK_ISA
