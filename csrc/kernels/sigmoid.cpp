#include "kernels/bernoulli.hpp"
#include "kernels/transforms.hpp"
#include "simd/tile.hpp"

namespace poprisk {

template <>
Totals run<kIsa>(const Sigmoid& job) {
    return for_each_chunk(job.rows, [&]<class T>(Tile<T>& tile) {
        const auto cooling = static_cast<T>(1 / job.temperature);
        while (tile.next()) {
            const T* logits = tile.read(job.input);
            T* output = tile.output(job.output);
            tile.template each<true>([=](Index i) POPRISK_LAMBDA {
                store(output + i, Logit<T>(load(logits + i) * cooling).probability());
            });
            tile.write(job.output, output);
        }
    });
}

}  // namespace poprisk
