// Vector exp and log. Each routine is within 4e-7 (float) or 1e-15 (double) of the true value,
// relatively, over its stated range, and passes NaN through. The polynomials are Chebyshev fits.
#pragma once

#include <numbers>

#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace detail {

template <class T>
struct Fits;

// Highest power first. kExp: expm1(r) / r for |r| <= ln(2) / 2. kLog and kLogUnit:
// (2 atanh(s) / s - 2) / s^2 in s^2, for |s| <= 0.1716 and 1/3. kMills: (a + 4) times Mills' ratio
// at a, in (a - 4) / (a + 4).
template <>
struct Fits<float> {
    static constexpr int kMantissa = 23;
    static constexpr int kBias = 127;
    static constexpr float kLn2High = 0.693359375F;
    static constexpr float kLn2Low = -0.00021219444005469057F;
    static constexpr std::array kExp{0.008363232883682618, 0.04187606351591703, 0.16666576666119928,
                                     0.4999936962002844, 1.0};
    static constexpr std::array kLog{0.29580985929974424, 0.39988757716604845, 0.6666668509542907};
    static constexpr std::array kLogUnit{0.2685149802283715, 0.2823661980531048,
                                         0.40007560644911205, 0.6666664033669923};
    static constexpr std::array kMills{-0.00040761865472059805, 0.00032420760954004834,
                                       0.003949824720463463,    -0.008713532335431361,
                                       -0.01885299177252924,    0.151388600299326,
                                       -0.46754679430928053,    0.9704099528004337,
                                       -1.5237707945771954,     1.8932190553391328};
};

template <>
struct Fits<double> {
    static constexpr int kMantissa = 52;
    static constexpr int kBias = 1023;
    static constexpr double kLn2High = 0x1.62e42fefp-1;
    static constexpr double kLn2Low = 7.440617110012397e-11;
    static constexpr std::array kExp{2.5105312729622103e-08,
                                     2.7626495546432196e-07,
                                     2.755725517000089e-06,
                                     2.4801504014426906e-05,
                                     0.0001984126987500228,
                                     0.0013888888932751,
                                     0.008333333333326084,
                                     0.04166666666657239,
                                     0.1666666666666667,
                                     0.5000000000000006,
                                     1.0};
    static constexpr std::array kLog{0.14617807153417325, 0.15331611722055008, 0.1818289243253687,
                                     0.22222211089379496, 0.28571428626253836, 0.3999999999989889,
                                     0.666666666666667};
    static constexpr std::array kLogUnit{
        0.1616404561194353,  0.08800738486144674, 0.12001072809590713, 0.13314144209654935,
        0.15385570064958623, 0.18181789436132859, 0.22222222717427864, 0.2857142856710876,
        0.40000000000014585, 0.6666666666666666};
    static constexpr std::array kMills{
        -4.446108100174536e-09,  -3.2199692790143122e-09, 4.144971738484859e-08,
        4.915081730923273e-08,   -2.0027585806454338e-07, -4.068738380935788e-07,
        6.673466387680481e-07,   2.5745450687200353e-06,  -1.5696678628944616e-06,
        -1.4846708706118606e-05, 1.7929254081847195e-06,  8.8097066448958e-05,
        -4.7824148557878045e-06, -0.0005792696390945318,  0.0003342444896278021,
        0.004087855732516909,    -0.008722295263838522,   -0.018900450866100364,
        0.15139176231205376,     -0.4675409629981585,     0.9704095548675924,
        -1.5237709108199855,     1.8932190633084853};
};

template <const auto& kFit, std::size_t kTerms = kFit.size(), class T>
POPRISK_INLINE Vec<T> polynomial(Vec<T> x) {
    constexpr auto kLowest = static_cast<T>(kFit[kTerms - 1]);
    if constexpr (kTerms == 1) {
        return Vec<T>(kLowest);
    } else {
        return mul_add(polynomial<kFit, kTerms - 1>(x), x, Vec<T>(kLowest));
    }
}

// Adding this rounds to a whole number and leaves it in the low bits.
template <class T>
constexpr T kRounder = T{1.5} * static_cast<T>(Bits<T>{1} << Fits<T>::kMantissa);

// 2^n, from n + bias + kRounder.
template <class T>
POPRISK_INLINE Vec<T> power_of_two(Vec<T> shifted) {
    return from_bits<T>(bits_of(shifted) << Fits<T>::kMantissa);
}

// exp(x - n ln 2), where n is the nearest multiple.
template <class T>
POPRISK_INLINE Vec<T> exp_remainder(Vec<T> x, Vec<T> n) {
    Vec<T> r;
    if constexpr (sizeof(T) == 4 && kIsa != Isa::baseline) {
        // With a fused multiply-add, float's own ln 2 costs only 2e-9 per unit of n.
        r = mul_add(n, Vec<T>(-std::numbers::ln2_v<T>), x);
    } else {
        r = mul_add(n, Vec<T>(-Fits<T>::kLn2Low), mul_add(n, Vec<T>(-Fits<T>::kLn2High), x));
    }
    return mul_add(polynomial<Fits<T>::kExp>(r), r, Vec<T>(1));
}

// log((1 + s) / (1 - s))
template <const auto& kFit, class T>
POPRISK_INLINE Vec<T> twice_atanh(Vec<T> s) {
    const Vec<T> square = s * s;
    return s * mul_add(polynomial<kFit>(square), square, Vec<T>(2));
}

// log(x) + shift * ln 2, for a positive normal x.
template <class T>
POPRISK_INLINE Vec<T> log_normal(Vec<T> x, Vec<T> shift) {
    using Int = Vec<Bits<T>>;
    using Unsigned = std::make_unsigned_t<Bits<T>>;
    constexpr auto kOne = std::bit_cast<Bits<T>>(T{1});
    constexpr auto kRootHalf = std::bit_cast<Bits<T>>(std::numbers::sqrt2_v<T> / 2);
    constexpr Bits<T> kFraction = (Bits<T>{1} << Fits<T>::kMantissa) - 1;
    // The offset carries into the exponent at sqrt(2), which centres the mantissa on 1.
    const Int centred = bits_of(x) + Int(kOne - kRootHalf);
    const Vec<T> mantissa = from_bits<T>((centred & Int(kFraction)) + Int(kRootHalf));
    const Vec<T> biased =
        xsimd::bitwise_cast<T>(xsimd::bitwise_cast<Unsigned>(centred) >> Fits<T>::kMantissa);
    const Vec<T> exponent =
        (biased | Vec<T>(kRounder<T>)) - (Vec<T>(kRounder<T> + Fits<T>::kBias) - shift);
    return mul_add(exponent, Vec<T>(std::numbers::ln2_v<T>),
                   twice_atanh<Fits<T>::kLog>((mantissa - T{1}) / (mantissa + T{1})));
}

}  // namespace detail

// Exponentials are summed lifted by this factor, so that terms below the smallest normal number
// still count and subnormal arithmetic stays out of the loop.
constexpr int kLiftBits = 24;
template <class T>
constexpr T kLift = T{1 << kLiftBits};

// exp(x) * 2^kBits for x <= 64: exactly 2^kBits at 0, and 0 where the result is not normal.
template <int kBits, class T>
POPRISK_INLINE Product<T> exp_scaled(Vec<T> x) {
    constexpr T kOffset = detail::Fits<T>::kBias + kBits;
    constexpr T kShifter = detail::kRounder<T> + kOffset;
    x = at_least(x, Vec<T>(-kOffset * std::numbers::ln2_v<T>));
    const Vec<T> shifted = mul_add(x, Vec<T>(std::numbers::log2e_v<T>), Vec<T>(kShifter));
    return {detail::exp_remainder(x, shifted - kShifter), detail::power_of_two(shifted)};
}

template <class T>
POPRISK_INLINE Vec<T> exp_lifted(Vec<T> x) {
    return exp_scaled<kLiftBits>(x).value();
}

template <class T>
POPRISK_INLINE Vec<T> exp_nonpositive(Vec<T> x) {
    return exp_scaled<0>(x).value();
}

// exp(x) for any x.
template <class T>
POPRISK_INLINE Vec<T> exp(Vec<T> x) {
    constexpr T kShifter = detail::kRounder<T> + detail::Fits<T>::kBias;
    constexpr T kLimit = detail::Fits<T>::kBias;
    x = at_most(at_least(x, Vec<T>(-kLimit)), Vec<T>(kLimit));
    const Vec<T> n = mul_add(x, Vec<T>(std::numbers::log2e_v<T>), Vec<T>(kShifter)) - kShifter;
    // Scaling in two halves overflows and underflows where the true value does.
    const Vec<T> half = mul_add(n, Vec<T>(0.5), Vec<T>(kShifter));
    const Vec<T> other_half = (n - (half - kShifter)) + kShifter;
    return detail::exp_remainder(x, n) * detail::power_of_two(half) *
           detail::power_of_two(other_half);
}

// log(x) for any x, subnormals included.
template <class T>
POPRISK_INLINE Vec<T> log(Vec<T> x) {
    const Mask<T> normal = x >= std::numeric_limits<T>::min();
    if (all_lanes(normal & (x < kInf<T>))) [[likely]] {
        return detail::log_normal(x, Vec<T>(0));
    }
    constexpr int kShift = detail::Fits<T>::kMantissa + 1;
    const Vec<T> value = detail::log_normal(choose(normal, x, x * T{Bits<T>{1} << kShift}),
                                            keep(~normal, Vec<T>(-kShift)));
    const Vec<T> edge = choose(x < T{0}, Vec<T>(kNan<T>), choose(x == T{0}, Vec<T>(-kInf<T>), x));
    return choose((x > T{0}) & (x < kInf<T>), value, edge);
}

// log(1 + x) for x in [0, 1].
template <class T>
POPRISK_INLINE Vec<T> log1p_unit(Vec<T> x) {
    return detail::twice_atanh<detail::Fits<T>::kLogUnit>(x / (x + T{2}));
}

// log(1 + x) for finite x >= 0.
template <class T>
POPRISK_INLINE Vec<T> log1p(Vec<T> x) {
    const Vec<T> sum = x + T{1};
    return detail::log_normal(sum, Vec<T>(0)) + (x - (sum - T{1})) / sum;
}

// What rounding took from 1 - p, for p in [0, 1]: log(1 - p) is log(Vec(1) - p) plus this.
template <class T>
POPRISK_INLINE Vec<T> complement_error(Vec<T> p) {
    return (T{1} - (T{1} - p)) - p;
}

// The standard normal density.
template <class T>
POPRISK_INLINE Vec<T> normal_density(Vec<T> z) {
    return exp_nonpositive(z * z * T{-0.5}) *
           (std::numbers::inv_sqrtpi_v<T> / std::numbers::sqrt2_v<T>);
}

// The normal tail beyond a >= 0 over the density at a.
template <class T>
POPRISK_INLINE Vec<T> mills_ratio(Vec<T> a) {
    const Vec<T> inverse = T{1} / (a + T{4});
    return inverse *
           detail::polynomial<detail::Fits<T>::kMills>(mul_add(inverse, Vec<T>(-8), Vec<T>(1)));
}

}  // namespace poprisk::inline POPRISK_ISA
