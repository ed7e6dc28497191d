// A column of strings, read in place through Arrow's C stream interface.
#pragma once

#include <deque>

#include "core/dictionary.hpp"

namespace poprisk {

// The three structures have the layout that Arrow's specification fixes.
struct ArrowSchema {
    const char* format;
    const char* name;
    const char* metadata;
    std::int64_t flags;
    std::int64_t child_count;
    ArrowSchema** children;
    ArrowSchema* dictionary;
    void (*release)(ArrowSchema*);
    void* owner;
};

struct ArrowArray {
    std::int64_t length;
    std::int64_t null_count;
    std::int64_t offset;
    std::int64_t buffer_count;
    std::int64_t child_count;
    const char** buffers;
    ArrowArray** children;
    ArrowArray* dictionary;
    void (*release)(ArrowArray*);
    void* owner;
};

struct ArrowStream {
    int (*get_schema)(ArrowStream*, ArrowSchema*);
    int (*get_next)(ArrowStream*, ArrowArray*);
    const char* (*get_last_error)(ArrowStream*);
    void (*release)(ArrowStream*);
    void* owner;
};

class ArrowStrings {
public:
    static constexpr Index kNull = 1;  // the tag of a missing string

    // Takes all the chunks of a stream of strings, and throws for any other.
    explicit ArrowStrings(ArrowStream& stream);

    [[nodiscard]] Index size() const { return starts_.back(); }
    void read(Index begin, Index count, Text* texts) const;

private:
    template <class Structure>
    struct Owned : Structure {
        Owned() : Structure{} {}
        Owned(const Owned&) = delete;
        Owned& operator=(const Owned&) = delete;
        ~Owned() {
            if (this->release != nullptr) this->release(this);
        }
    };

    void (*read_chunk_)(const ArrowArray&, Index, Index, Text*);
    std::deque<Owned<ArrowArray>> chunks_;
    std::vector<Index> starts_{0};
};

}  // namespace poprisk
