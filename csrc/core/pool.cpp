#include "core/pool.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "core/placement.hpp"

namespace poprisk {
namespace {

// Long enough to bridge back-to-back calls, short enough not to compete with the caller's work.
constexpr std::chrono::microseconds kSpinTime{100};

std::atomic<int> wanted_threads{1};
thread_local bool working_alone = false;

void relax() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    std::this_thread::yield();
#endif
}

template <class Condition>
bool spin_until(Condition condition) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        relax();
    }
    return true;
}

class Batch {
public:
    Batch(Index count, FunctionRef<void(Index)> task) : count_(count), task_(task) {}

    void drain() noexcept {
        try {
            for (Index index = next_++; index < count_; index = next_++) task_(index);
        } catch (...) {
            if (!failed_.exchange(true)) error_ = std::current_exception();
        }
    }

    void rethrow() const {
        if (error_) std::rethrow_exception(error_);
    }

private:
    Index count_;
    FunctionRef<void(Index)> task_;
    std::atomic<Index> next_{0};
    std::atomic<bool> failed_{false};
    std::exception_ptr error_;
};

class Pool {
public:
    bool try_run(Batch& batch) {
        if (busy_.exchange(true)) return false;
        hire();
        if (const int cpu = current_cpu(); std::exchange(caller_cpu_, cpu) != cpu)
            keep_off_cpu(workers_, cpu);
        current_ = &batch;
        ++generation_;
        wake(sleeping_workers_, work_posted_);
        batch.drain();
        // A worker that wakes late finds no batch, so the caller never waits for a wake-up.
        current_ = nullptr;
        await([this] { return working_ == 0; }, sleeping_callers_, work_done_);
        busy_ = false;
        return true;
    }

private:
    void hire() {
        try {
            for (auto rank = static_cast<int>(workers_.size()); rank < wanted_threads - 1; ++rank) {
                std::thread worker(&Pool::serve, this, rank, generation_.load());
                const pthread_t handle = worker.native_handle();
                worker.detach();
                workers_.push_back(handle);
                caller_cpu_ = -1;
            }
        } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
            // The process may start no more threads; those it has give the same result.
        }
    }

    void serve(int rank, std::uint64_t seen) {
        for (;;) {
            await([&] { return generation_ != seen && rank < wanted_threads - 1; },
                  sleeping_workers_, work_posted_);
            seen = generation_;
            ++working_;
            if (Batch* batch = current_) batch->drain();
            if (--working_ == 0) wake(sleeping_callers_, work_done_);
        }
    }

    template <class Condition>
    void await(Condition condition, std::atomic<int>& sleepers, std::condition_variable& signal) {
        if (spin_until(condition)) return;
        std::unique_lock lock(mutex_);
        ++sleepers;
        signal.wait(lock, condition);
        --sleepers;
    }

    void wake(const std::atomic<int>& sleepers, std::condition_variable& signal) {
        if (sleepers == 0) return;
        // Passing through the lock orders this after a sleeper's last look at its condition.
        std::unique_lock(mutex_).unlock();
        signal.notify_all();
    }

    std::atomic<bool> busy_{false};
    std::atomic<Batch*> current_{nullptr};
    std::atomic<std::uint64_t> generation_{0};
    std::atomic<int> working_{0};
    std::atomic<int> sleeping_workers_{0};
    std::atomic<int> sleeping_callers_{0};
    std::vector<pthread_t> workers_;
    int caller_cpu_ = -1;
    std::mutex mutex_;
    std::condition_variable work_posted_;
    std::condition_variable work_done_;
};

// Never destroyed: workers may outlive static destructors. A forked child has none of the
// parent's threads, and its locks may be held, so it starts over.
Pool* pool = [] {  // NOLINT(bugprone-throwing-static-initialization)
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
}();

}  // namespace

void set_thread_count(int count) { wanted_threads = count; }
int thread_count() { return working_alone ? 1 : wanted_threads.load(); }
bool work_alone(bool alone) { return std::exchange(working_alone, alone); }

void parallel_for(Index count, FunctionRef<void(Index)> task, bool worth_threads) {
    if (worth_threads && count > 1 && thread_count() > 1) {
        Batch batch(count, task);
        if (pool->try_run(batch)) {
            batch.rethrow();
            return;
        }
    }
    for (Index index = 0; index < count; ++index) task(index);
}

}  // namespace poprisk
