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
            const T* odds = tile.template derive<true>(
                [=](Vec<T> z) POPRISK_LAMBDA { return Logit<T>::lesser_odds(z * cooling); },
                logits);
            tile.each([=](Index i) POPRISK_LAMBDA {
                store(output + i, Logit<T>(load(logits + i), load(odds + i)).probability());
            });
            tile.write(job.output, output);
        }
    });
}

}  // namespace poprisk
