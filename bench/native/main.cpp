#include <benchmark/benchmark.h>

#include <iostream>
#include <thread>

#include "core/pool.hpp"
#include "harness.hpp"

int main(int argc, char** argv) try {
    using namespace poprisk;
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
    set_thread_count(std::max(static_cast<int>(std::thread::hardware_concurrency()), 1));
    benchmark::AddCustomContext("threads", std::to_string(thread_count()));
    benchmark::AddCustomContext("read bandwidth, GB/s",
                                std::to_string(bench::read_bandwidth() / 1e9));
    bench::add_losses();
    bench::add_ranking();
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
