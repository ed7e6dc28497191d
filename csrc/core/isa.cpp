#include "core/isa.hpp"

#include <atomic>

namespace poprisk {
namespace {

std::atomic<Isa> active{Isa::baseline};

}  // namespace

std::string_view name_of(Isa isa) {
    if (isa == Isa::avx512) return "avx512";
    if (isa == Isa::avx2) return "avx2";
#ifdef __aarch64__
    return "neon";
#else
    return "baseline";
#endif
}

std::vector<Isa> available_isas() {
    std::vector<Isa> isas{Isa::baseline};
#ifdef POPRISK_HAS_AVX2
    // F16C and BMI, which that build also uses, are on every CPU with these.
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
        isas.push_back(Isa::avx2);
    }
#endif
#ifdef POPRISK_HAS_AVX512
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl")) {
        isas.push_back(Isa::avx512);
    }
#endif
    return isas;
}

Isa active_isa() { return active.load(std::memory_order_relaxed); }
void use_isa(Isa isa) { active = isa; }

}  // namespace poprisk
