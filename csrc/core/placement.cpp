#include "core/placement.hpp"

#include <sched.h>

namespace poprisk {

#ifdef __linux__

int current_cpu() { return sched_getcpu(); }

void keep_off_cpu(std::span<const pthread_t> threads, int cpu) {
    cpu_set_t allowed;
    if (cpu < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    // A caller that is bound to one CPU says nothing of where the others belong.
    if (CPU_COUNT(&allowed) < 2) return;
    CPU_CLR(cpu, &allowed);
    for (const pthread_t thread : threads) pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

#else

int current_cpu() { return -1; }
void keep_off_cpu(std::span<const pthread_t> /*threads*/, int /*cpu*/) {}

#endif

}  // namespace poprisk
