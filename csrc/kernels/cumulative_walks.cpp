#include <cmath>
#include <span>
#include <vector>

#include "kernels/calibrators.hpp"
#include "simd/vec.hpp"

namespace poprisk {
namespace {

// The order within a block of ties is arbitrary, so only its end is looked at.
POPRISK_INLINE void close_block(Walk& walk) {
    if (std::abs(walk.position) > std::abs(walk.extreme)) walk.extreme = walk.position;
    walk.cluster_peak = std::max(walk.cluster_peak, walk.cluster_end);
    const double block = walk.open_block;
    if (block == 0) return;
    const double before = walk.variance;
    walk.variance += block;
    walk.strides += std::sqrt(block) * block * (3 * before * walk.variance + block * block);
    walk.last_block = block;
    walk.largest_block = std::max(walk.largest_block, block);
    walk.open_block = 0;
}

// Adds `count` rows of one weight whose outcomes sum to `outcome`, and returns the move.
POPRISK_INLINE double add_rows(Walk& walk, double p, double outcome, double count, double weight) {
    const double up = weight * (1 - p);
    const double down = weight * p;
    const double variance = count * up * down;
    const double move = weight * (outcome - count * p);
    walk.rows += count;
    walk.weight += count * weight;
    walk.predicted += count * down;
    walk.position += move;
    walk.open_block += variance;
    walk.up_jumps += variance * up * up;
    walk.down_jumps += variance * down * down;
    return move;
}

void walk_steps(const CumulativeWalks& job) {
    Walk walk{};
    for (Index step = job.steps; step-- > 0;) {
        add_rows(walk, job.probs[step], job.outcomes[step], job.counts[step], 1);
        close_block(walk);
    }
    *job.walks = walk;
}

bool walk_rows(const CumulativeWalks& job) {
    std::vector<double> cluster_positions(job.cluster_count);
    for (Index step = job.steps; step-- > 0;) {
        if (job.starts[step] < 0 || job.starts[step + 1] > job.rows) return false;
        for (Index row = job.starts[step + 1]; row-- > job.starts[step];) {
            const Index group = job.groups == nullptr ? 0 : job.groups[row];
            if (group < 0 || group >= job.group_count) return false;
            Walk& walk = job.walks[group];
            if (walk.open_step != static_cast<double>(step)) close_block(walk);
            walk.open_step = static_cast<double>(step);
            const double weight = job.weights == nullptr ? 1 : job.weights[row];
            const double move = add_rows(walk, job.probs[step], job.outcomes[row], 1, weight);
            if (job.clusters == nullptr) continue;
            if (job.clusters[row] < 0 || job.clusters[row] >= job.cluster_count) return false;
            double& position = cluster_positions[job.clusters[row]];
            walk.squares += move * move;
            walk.cluster_end += move * (2 * position + move);
            position += move;
        }
    }
    for (Walk& walk : std::span(job.walks, job.group_count)) close_block(walk);
    return true;
}

}  // namespace

template <>
bool run<kIsa>(const CumulativeWalks& job) {
    if (job.starts != nullptr) return walk_rows(job);
    walk_steps(job);
    return true;
}

}  // namespace poprisk
