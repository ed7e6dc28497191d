// Threads take blocks of neighbouring columns. A block of a row-major matrix is transposed first,
// so that each cache line is fetched once and not once per column.
#include <cstring>

#include "core/pool.hpp"
#include "kernels/ranking.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

constexpr Index kBlockColumns = 16;
constexpr Index kBlockValues = Index{1} << 22;  // bounds a thread's copy
constexpr Index kBlocksPerThread = 4;

template <class Item>
void transpose_block(const View& matrix, Index rows, Index columns, Index pitch, char* target) {
    constexpr Index kSize = sizeof(Item);
    const Index across = matrix.class_stride;
    const Index down = matrix.row_stride();
    matrix.for_each_run(0, rows, [=](const char* source, Index first, Index length) {
        for (Index begin = 0; begin < length; begin += kBlockColumns) {
            const Index end = std::min(length, begin + kBlockColumns);
            for (Index k = 0; k < columns; ++k) {
                for (Index i = begin; i < end; ++i) {
                    std::memcpy(target + k * pitch + (first + i) * kSize,
                                source + i * down + k * across, kSize);
                }
            }
        }
    });
}

// Neighbouring columns of a matrix, each as a view of its own.
class Block {
public:
    Block(const View& matrix, Index rows, Index first, Index columns) : view_(matrix) {
        if (!matrix) return;
        view_.data += first * matrix.class_stride;
        const Index size = item_size(matrix.dtype);
        if (columns == 1 || matrix.class_stride == 0 || std::abs(matrix.row_stride()) <= size)
            return;
        const Index pitch = round_up(rows * size, kCacheLine) + kCacheLine;
        copy_ = allocate<char>(columns * pitch);
        const auto transpose = size == 1   ? transpose_block<std::uint8_t>
                               : size == 2 ? transpose_block<std::uint16_t>
                               : size == 4 ? transpose_block<std::uint32_t>
                                           : transpose_block<std::uint64_t>;
        transpose(view_, rows, columns, pitch, copy_.get());
        view_ = View::dense(copy_.get(), matrix.dtype, rows);
        view_.swapped = matrix.swapped;
        view_.class_stride = pitch;
    }

    [[nodiscard]] View column(Index k) const {
        View view = view_;
        if (view) view.data += k * view.class_stride;
        return view;
    }

private:
    View view_;
    Buffer<char> copy_;
};

void mark_class(const std::int32_t* labels, Index rows, std::int32_t label, std::uint8_t* marks) {
    for (Index i = 0; i < rows; ++i) marks[i] = static_cast<std::uint8_t>(labels[i] == label);
}

void rank_block(const RankColumns& job, Index first, Index columns) {
    const Index rows = job.batch.rows.count;
    const Block scores(job.batch.values, rows, first, columns);
    const Block truth(job.batch.rows.truth, rows, first, columns);
    const Block weights(job.batch.rows.weights, rows, first, columns);
    const auto marks = job.labels == nullptr ? nullptr : allocate<std::uint8_t>(rows);
    const auto keep_nothing = [](Index, bool) { return StepArrays{}; };
    Rank single{.batch = job.batch,
                .sorts = job.sorts,
                .with_precision = job.with_precision,
                .allocate = keep_nothing};
    single.batch.rows.classes = 1;
    for (Index k = 0; k < columns; ++k) {
        if (marks) mark_class(job.labels, rows, static_cast<std::int32_t>(first + k), marks.get());
        single.batch.rows.truth =
            marks ? View::dense(marks.get(), Dtype::u8, rows) : truth.column(k);
        single.batch.rows.weights = weights.column(k);
        single.batch.values = scores.column(k);
        const Areas areas = run<kIsa>(single);
        std::ranges::copy(std::array{areas.auc, areas.average_precision, areas.totals.sums[0],
                                     areas.totals.sums[1]},
                          job.areas + (first + k) * RankColumns::kAreas);
    }
}

}  // namespace

template <>
void run<kIsa>(const RankColumns& job) {
    const Index rows = job.batch.rows.count;
    const Index columns = job.batch.rows.classes;
    const Index blocks = kBlocksPerThread * thread_count();
    const Index width =
        std::clamp<Index>(std::min(columns / blocks, kBlockValues / rows), 1, kBlockColumns);
    // A few long columns share the threads better one after another.
    const bool in_turn = columns < blocks && rows >= kThreadedValues;
    parallel_for(
        ceil_div(columns, width),
        [&](Index i) { rank_block(job, i * width, std::min(width, columns - i * width)); },
        !in_turn && rows * columns >= kThreadedValues / 8);
}

}  // namespace poprisk
