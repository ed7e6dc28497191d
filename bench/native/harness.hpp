// Timing a kernel on every instruction set, against the measured memory bandwidth.
#pragma once

#include <functional>
#include <random>
#include <string>

#include "core/isa.hpp"
#include "core/memory.hpp"
#include "kernels/batch.hpp"

namespace poprisk::bench {

// Owns the arrays of one benchmark, and counts the bytes that a pass over them moves.
class Arrays {
public:
    // Uniform in (low, high).
    View uniform(Dtype dtype, Index rows, Index classes, double low, double high);
    View labels(Index rows, Index classes);
    View output(Dtype dtype, Index rows, Index classes = 1);
    // Labels against logits, or with one class against binary predictions of any kind.
    Batch batch(Dtype dtype, Index rows, Index classes, Kind kind = Kind::logits);

    [[nodiscard]] Index bytes() const { return bytes_; }

private:
    std::vector<Buffer<char>> buffers_;
    std::mt19937_64 random_{0};  // NOLINT(bugprone-random-generator-seed): runs must be alike
    Index bytes_ = 0;
};

// One pass. It returns the seconds to leave out of its time.
using Pass = std::function<double()>;

// Registers `name` once per instruction set. `prepare` runs outside the timing.
void add(const std::string& name, const std::function<Pass(Arrays&)>& prepare);

template <class Job>
Pass pass_of(Job job) {
    return [job] {
        dispatch(job);
        return 0.0;
    };
}

// Bytes per second that all threads read from an array far larger than the cache.
double read_bandwidth();

void add_losses();
void add_ranking();

}  // namespace poprisk::bench
