#include "harness.hpp"

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstring>

#include "core/pool.hpp"

namespace poprisk::bench {
namespace {

template <class Body>
double seconds_of(Body body) {
    const auto start = std::chrono::steady_clock::now();
    body();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double measure_read_bandwidth() {
    constexpr Index kBytes = Index{512} << 20;
    constexpr Index kParts = 128;
    const Buffer<char> memory = allocate<char>(kBytes);
    std::memset(memory.get(), 1, kBytes);
    double fastest = std::numeric_limits<double>::infinity();
    for (int round = 0; round < 7; ++round) {
        // The C library searches with the widest loads that the CPU has.
        const auto search = [&](Index part) {
            benchmark::DoNotOptimize(
                std::memchr(memory.get() + part * (kBytes / kParts), 0, kBytes / kParts));
        };
        fastest = std::min(fastest, seconds_of([&] { parallel_for(kParts, search); }));
    }
    return kBytes / fastest;
}

}  // namespace

double read_bandwidth() {
    static const double bandwidth = measure_read_bandwidth();
    return bandwidth;
}

View Arrays::output(Dtype dtype, Index rows, Index classes) {
    const Index bytes = rows * classes * item_size(dtype);
    buffers_.push_back(allocate<char>(bytes));
    std::memset(buffers_.back().get(), 0, bytes);
    bytes_ += bytes;
    return View::dense(buffers_.back().get(), dtype, rows, classes);
}

View Arrays::uniform(Dtype dtype, Index rows, Index classes, double low, double high) {
    const View view = output(dtype, rows, classes);
    std::uniform_real_distribution<double> distribution(low, high);
    const auto fill = [&]<class T>(T* values, auto convert) {
        std::generate_n(values, rows * classes,
                        [&] { return static_cast<T>(convert(distribution(random_))); });
    };
    if (dtype == Dtype::bf16) {
        fill(reinterpret_cast<std::uint16_t*>(view.data),
             [](double x) { return std::bit_cast<std::uint32_t>(static_cast<float>(x)) >> 16; });
    } else if (dtype == Dtype::f32) {
        fill(reinterpret_cast<float*>(view.data), std::identity{});
    } else if (dtype == Dtype::f64) {
        fill(reinterpret_cast<double*>(view.data), std::identity{});
    } else {
        fill(reinterpret_cast<std::int64_t*>(view.data), std::identity{});
    }
    return view;
}

View Arrays::labels(Index rows, Index classes) {
    return uniform(Dtype::i64, rows, 1, 0, static_cast<double>(classes));
}

Batch Arrays::batch(Dtype dtype, Index rows, Index classes, Kind kind) {
    Batch batch;
    batch.rows = {.count = rows,
                  .classes = classes,
                  .wide = dtype == Dtype::f64,
                  .truth = labels(rows, std::max<Index>(classes, 2))};
    batch.kind = kind;
    batch.multiclass = classes > 1;
    batch.values = kind == Kind::probs ? uniform(dtype, rows, classes, 1e-4, 1 - 1e-4)
                                       : uniform(dtype, rows, classes, -6, 6);
    return batch;
}

void add(const std::string& name, const std::function<Pass(Arrays&)>& prepare) {
    for (const Isa isa : available_isas()) {
        const auto run = [=](benchmark::State& state) {
            use_isa(isa);
            Arrays arrays;
            const Pass pass = prepare(arrays);
            double total = 0;
            for ([[maybe_unused]] const auto iteration : state) {
                double left_out = 0;
                const double seconds = seconds_of([&] { left_out = pass(); });
                state.SetIterationTime(seconds - left_out);
                total += seconds - left_out;
            }
            const double rate = static_cast<double>(arrays.bytes() * state.iterations()) / total;
            state.counters["GB/s"] = rate / 1e9;
            state.counters["% of bandwidth"] = 100 * rate / read_bandwidth();
        };
        benchmark::RegisterBenchmark((name + "/" + std::string(name_of(isa))).c_str(), run)
            ->UseManualTime()
            ->Unit(benchmark::kMillisecond);
    }
}

}  // namespace poprisk::bench
