// The reader and the writer: rows of any layout to and from contiguous tiles.
#pragma once

#include "core/memory.hpp"
#include "simd/convert.hpp"

namespace poprisk::inline POPRISK_ISA {

constexpr Index kTileRows = 512;  // the most rows that one transfer takes

// Rows by classes in working memory, with one of the two axes contiguous.
template <class T>
struct Block {
    T* data;
    Index stride;        // of the other axis
    bool classes_apart;  // the rows of one class are contiguous
};

// The rows themselves, if they are already an array of T; else null.
template <class T>
T* in_place(const View& view, Index begin, Index count) {
    const Run run = view.run_at(begin);
    const bool dense = view.row_stride() == sizeof(T) && run.length >= count;
    return dense && is_native<T>(view, run.data, 0) ? reinterpret_cast<T*>(run.data) : nullptr;
}

template <class T>
void read_rows(const View& view, Index begin, Index count, T* target, Index class_index = 0);

template <class T>
void write_rows(const T* source, const View& view, Index begin, Index count);

// The values of the given rows, in any order.
template <class T>
void read_at(const View& view, const Index* rows, Index count, T* target);

template <class T>
void read_block(const View& view, Index begin, Index rows, Index classes, Block<T> target);

template <class T>
void write_block(Block<T> source, const View& view, Index begin, Index rows, Index classes);

}  // namespace poprisk::inline POPRISK_ISA
