// Where the pool's threads run.
#pragma once

#include <pthread.h>

#include <span>

namespace poprisk {

// -1 where the system does not say.
int current_cpu();

// Lets the threads run wherever the caller may, except on `cpu`. Linux often wakes a thread on the
// CPU of its waker, and takes milliseconds to move it to an idle one.
void keep_off_cpu(std::span<const pthread_t> threads, int cpu);

}  // namespace poprisk
