// Choosing the instruction set, and sending a job to the kernel that was compiled for it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace poprisk {

// On Arm the baseline is NEON.
enum class Isa : std::uint8_t { baseline, avx2, avx512 };

std::string_view name_of(Isa isa);
std::vector<Isa> available_isas();  // narrowest first
Isa active_isa();
void use_isa(Isa isa);

// Each kernel file specialises this for its job, once per instruction set.
template <Isa, class Job>
typename Job::Result run(const Job& job);

template <class Job>
typename Job::Result dispatch(const Job& job) {
#ifdef POPRISK_HAS_AVX512
    if (active_isa() == Isa::avx512) return run<Isa::avx512>(job);
#endif
#ifdef POPRISK_HAS_AVX2
    if (active_isa() == Isa::avx2) return run<Isa::avx2>(job);
#endif
    return run<Isa::baseline>(job);
}

}  // namespace poprisk
