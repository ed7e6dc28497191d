// The loop around a loss that has neither class weights nor a gradient.
#pragma once

#include "kernels/batch.hpp"
#include "simd/tile.hpp"

namespace poprisk::inline POPRISK_ISA {

// losses(tile) returns a column.
template <template <class> class Window = Tile, class Losses>
Totals sum_losses(const LossJob& job, Losses losses) {
    return for_each_chunk<Window>(job.batch.rows, [&](auto& tile) {
        if constexpr (requires { tile.plan_for(job.batch.values); })
            tile.plan_for(job.batch.values);
        while (tile.next()) {
            tile.add_weight();
            tile.add_loss(losses(tile), job.losses);
        }
    });
}

}  // namespace poprisk::inline POPRISK_ISA
