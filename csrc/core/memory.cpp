#include "core/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

namespace poprisk {
namespace {

constexpr Index kHugeBlock = Index{4} << 20;
constexpr Index kPage = 4096;

char* aligned_up(void* address, Index alignment) {
    const auto misalignment =
        static_cast<Index>(reinterpret_cast<std::uintptr_t>(address)) % alignment;
    return static_cast<char*>(address) + (alignment - misalignment) % alignment;
}

}  // namespace

void* allocate_bytes(Index bytes) {
    void* block = std::malloc(std::max<Index>(bytes, 1));
    if (block == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (bytes >= kHugeBlock) madvise(aligned_up(block, kPage), bytes - kPage, MADV_HUGEPAGE);
#endif
    return block;
}

struct Scratch::Shelf {
    struct Block {
        Buffer<char> memory;
        Index bytes = 0;
    };
    std::vector<Block> blocks;
    Index used = 0;
    Index open_scopes = 0;
};

Scratch::Shelf& Scratch::this_threads_shelf() {
    thread_local Shelf shelf;
    return shelf;
}

Scratch::Scratch()
    : shelf_(this_threads_shelf()), first_(shelf_.used), depth_(++shelf_.open_scopes) {}

Scratch::~Scratch() {
    for (Index index = first_; index < std::ssize(shelf_.blocks); ++index) {
        if (shelf_.blocks[index].bytes >= kHugeBlock) shelf_.blocks[index] = {};
    }
    shelf_.used = first_;
    --shelf_.open_scopes;
}

void Scratch::rewind(Index kept) {
    if (shelf_.open_scopes != depth_) throw std::logic_error("working memory is still in use");
    shelf_.used = first_ + kept;
}

void* Scratch::take_bytes(Index bytes) {
    if (shelf_.used == std::ssize(shelf_.blocks)) shelf_.blocks.emplace_back();
    Shelf::Block& block = shelf_.blocks[shelf_.used++];
    if (block.bytes < bytes) block = {allocate<char>(bytes + kCacheLine), bytes};
    return aligned_up(block.memory.get(), kCacheLine);
}

}  // namespace poprisk
