// The one thread pool.
#pragma once

#include "core/function_ref.hpp"
#include "core/view.hpp"

namespace poprisk {

void set_thread_count(int count);
int thread_count();

// Keeps this thread's calls out of the pool, or lets them back in. Returns the state before.
bool work_alone(bool alone);

// Runs task(0) ... task(count - 1) in any order. The caller works too, and works alone while the
// pool serves someone else, so nested and concurrent calls never wait for each other.
void parallel_for(Index count, FunctionRef<void(Index)> task, bool worth_threads = true);

}  // namespace poprisk
