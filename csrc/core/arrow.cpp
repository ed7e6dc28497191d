#include "core/arrow.hpp"

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "core/memory.hpp"

namespace poprisk {
namespace {

template <class Value>
Value value_at(const char* buffer, Index position) {
    return fetch<Value>(buffer + position * sizeof(Value));
}

template <class Offset>
Text between_offsets(const ArrowArray& chunk, Index row) {
    const Index begin = value_at<Offset>(chunk.buffers[1], row);
    return {chunk.buffers[2] + begin, value_at<Offset>(chunk.buffers[1], row + 1) - begin, 0};
}

// Four words: the size, then either the string itself, or a prefix, a buffer and an offset.
Text in_view(const ArrowArray& chunk, Index row) {
    constexpr Index kViewBytes = 16;
    const char* view = chunk.buffers[1] + row * kViewBytes;
    const auto word = [=](Index position) { return value_at<std::int32_t>(view, position); };
    return {word(0) <= kViewBytes - 4 ? view + 4 : chunk.buffers[2 + word(2)] + word(3), word(0),
            0};
}

template <auto kTextAt>
void read_chunk(const ArrowArray& chunk, Index begin, Index count, Text* texts) {
    const char* present = chunk.null_count == 0 ? nullptr : chunk.buffers[0];
    for (Index i = 0, row = chunk.offset + begin; i < count; ++i, ++row) {
        const bool missing = present != nullptr && ((present[row / 8] >> (row % 8)) & 1) == 0;
        texts[i] = missing ? Text{"", 0, ArrowStrings::kNull} : kTextAt(chunk, row);
    }
}

void check(int status) {
    if (status != 0) throw std::invalid_argument("an Arrow column could not be read");
}

}  // namespace

ArrowStrings::ArrowStrings(ArrowStream& stream) {
    Owned<ArrowSchema> schema;
    check(stream.get_schema(&stream, &schema));
    const std::string_view format = schema.format;
    if (format == "u") {
        read_chunk_ = read_chunk<between_offsets<std::int32_t>>;
    } else if (format == "U") {
        read_chunk_ = read_chunk<between_offsets<std::int64_t>>;
    } else if (format == "vu") {
        read_chunk_ = read_chunk<in_view>;
    } else {
        throw std::invalid_argument("expected an Arrow column of strings");
    }
    for (;;) {
        ArrowArray& chunk = chunks_.emplace_back();
        check(stream.get_next(&stream, &chunk));
        if (chunk.release == nullptr) return;
        starts_.push_back(size() + chunk.length);
    }
}

void ArrowStrings::read(Index begin, Index count, Text* texts) const {
    Index chunk = std::ranges::upper_bound(starts_, begin) - starts_.begin() - 1;
    for (Index done = 0; done < count; ++chunk) {
        const Index length = std::min(count - done, starts_[chunk + 1] - begin - done);
        read_chunk_(chunks_[chunk], begin + done - starts_[chunk], length, texts + done);
        done += length;
    }
}

}  // namespace poprisk
