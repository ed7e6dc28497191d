// Counter-based Poisson(1) counts, one resample per lane. Every instruction set draws the same.
#pragma once

#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {

class PoissonBlock {
public:
    static constexpr Index kCounts = 32;

    PoissonBlock(std::uint64_t seed, Index block) {
        const std::uint64_t start = mix64(seed + kGolden);
        unit_key_ = static_cast<std::uint32_t>(start);
        for (Index word = 0; word < kWords; ++word) {
            const auto number = static_cast<std::uint64_t>(block * kWords + word + 1);
            word_keys_[word] = static_cast<std::uint32_t>(mix64(start + number * kGolden));
        }
    }

    // Writes the unit's count in each resample of the block. A random word gives two counts, so
    // each chance is exact to 2^-16.
    POPRISK_INLINE void draw(std::uint32_t unit, float* counts) const {
        const Vec<std::uint32_t> key(mix32(unit + unit_key_));
        for (Index word = 0; word < kWords; word += kLanes<std::uint32_t>) {
            const auto uniform =
                xsimd::bitwise_cast<std::int16_t>(mix32(key ^ load(word_keys_.data() + word)));
            Vec<std::int16_t> count(0);
            for (const int below : kBelow) {
                const Vec<std::int16_t> last(static_cast<std::int16_t>(below - 32769));
                count = xsimd::incr_if(count, uniform > last);
            }
            const auto pairs = xsimd::bitwise_cast<std::int32_t>(count);
            store(counts + word, xsimd::to_float(pairs & 0xffff));
            store(counts + kWords + word, xsimd::to_float(pairs >> 16));
        }
    }

private:
    static constexpr Index kWords = kCounts / 2;
    static constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
    // 2^16 times the chance of a count below 1, 2, ...
    static constexpr std::array kBelow{24109, 48219, 60273, 64292, 65296, 65497, 65531, 65535};

    // Bijections in which each input bit flips about half of the output bits.
    static std::uint64_t mix64(std::uint64_t x) {
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
        x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
        return x ^ (x >> 31);
    }
    template <class Word>
    static POPRISK_INLINE Word mix32(Word x) {
        x = (x ^ (x >> 16)) * Word(0x7feb352dU);
        x = (x ^ (x >> 15)) * Word(0x846ca68bU);
        return x ^ (x >> 16);
    }

    std::uint32_t unit_key_;
    std::array<std::uint32_t, kWords> word_keys_{};
};

}  // namespace poprisk::inline POPRISK_ISA
