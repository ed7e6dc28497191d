// Raw memory: reading it, and uninitialised blocks to work in.
#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>

#include "core/view.hpp"

namespace poprisk {

constexpr Index kCacheLine = 64;

// The value at an address that need not be aligned.
template <class Value>
[[gnu::always_inline]] inline Value fetch(const char* address) {
    Value value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

// Large blocks ask for huge pages, as NumPy's do: page faults would cost more than filling them.
void* allocate_bytes(Index bytes);

struct Free {
    void operator()(void* block) const { std::free(block); }
};

template <class T>
using Buffer = std::unique_ptr<T[], Free>;

template <class T>
Buffer<T> allocate(Index count) {
    return Buffer<T>(static_cast<T*>(allocate_bytes(count * Index{sizeof(T)})));
}

// Cache-aligned blocks that a thread keeps between calls, so small calls never allocate.
// Blocks are handed out in order; scopes on one thread nest.
class Scratch {
public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    template <class T>
    T* take(Index count) {
        return static_cast<T*>(take_bytes(count * Index{sizeof(T)}));
    }

    // Hands the same blocks out again, all but this scope's first `kept`. No inner scope may be
    // open.
    void rewind(Index kept);

private:
    struct Shelf;
    static Shelf& this_threads_shelf();
    void* take_bytes(Index bytes);

    Shelf& shelf_;
    Index first_;
    Index depth_;
};

}  // namespace poprisk
