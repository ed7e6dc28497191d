find_package(benchmark REQUIRED)
add_executable(poprisk_bench main.cpp harness.cpp losses.cpp ranking.cpp)
target_link_libraries(poprisk_bench PRIVATE native benchmark::benchmark)
