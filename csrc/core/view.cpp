#include "core/view.hpp"

#include <algorithm>

namespace poprisk {

void View::offsets(Index begin, Index count, Index* result) const {
    const Axis middle = is_one_run() ? Axis{1, 0} : outer_[outer_count_ - 1];
    const Index plane = middle.extent * inner_.extent;
    // The two innermost axes advance by counting, so that division is paid once per plane.
    for (Index done = 0; done < count;) {
        const Index row = begin + done;
        const Index stop = std::min(count, done + plane - row % plane);
        const Index first = done;
        Index within = row % inner_.extent;
        Index offset = run_at(row).data - data;
        for (; done < std::min(stop, first + inner_.extent); ++done) {
            result[done] = offset;
            offset += inner_.stride;
            if (++within == inner_.extent) offset += middle.stride - within * inner_.stride;
        }
        for (; done < stop; ++done) result[done] = result[done - inner_.extent] + middle.stride;
    }
}

}  // namespace poprisk
