#include "simd/tally.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

constexpr Index kFewEntries = 1024;
constexpr Index kFlushRows = Index{1} << 14;  // bounds the rounding of a running sum
constexpr Index kMaxTables = 16;
constexpr Index kRowsPerEntry = 8;  // what it takes for another table to pay

}  // namespace

Tally::Tally(double* table, Index codes, Index width, Index rows)
    : table_(table),
      codes_(codes),
      width_(width),
      copies_(codes * width <= kFewEntries ? kCopies : 1),
      flush_rows_(std::max(kFlushRows, 4 * kRowsPerEntry * codes * width)),
      recent_(codes * width <= kFlushRows && (copies_ > 1 || rows > flush_rows_)
                  ? codes * width * copies_
                  : 0),
      sums_(recent_.empty() ? table : recent_.data()) {}

void Tally::flush() {
    pending_ = 0;
    if (recent_.empty()) return;
    const double* recent = recent_.data();
    if (copies_ == 1) {
        std::transform(recent_.begin(), recent_.end(), table_, table_, std::plus<>{});
    }
    for (Index code = 0; copies_ > 1 && code < codes_; ++code) {
        for (Index copy = 0; copy < copies_; ++copy) {
            for (Index j = 0; j < width_; ++j) table_[code * width_ + j] += *recent++;
        }
    }
    std::ranges::fill(recent_, 0);
}

Totals tally_chunks(const Rows& rows, double* table, Index codes, Index width,
                    FunctionRef<Totals(Index, Index, Tally&)> pass) {
    const Index entries = codes * width;
    const Index tables =
        std::clamp<Index>(rows.count * rows.classes / (kRowsPerEntry * entries), 1, kMaxTables);
    const Index step =
        std::max(rows_per_chunk(rows), round_up(ceil_div(rows.count, tables), kMaxLanes));
    const Index extra_tables = std::max<Index>(ceil_div(rows.count, step) - 1, 0);
    std::vector<double> extra(extra_tables * entries);
    const Totals totals = sum_chunks(rows, step, [&](Index begin, Index end) {
        Tally tally(begin == 0 ? table : &extra[(begin / step - 1) * entries], codes, width,
                    end - begin);
        const Totals part = pass(begin, end, tally);
        tally.flush();
        return part;
    });
    for (Index other = 0; other < extra_tables; ++other) {
        for (Index entry = 0; entry < entries; ++entry)
            table[entry] += extra[other * entries + entry];
    }
    return totals;
}

}  // namespace poprisk::inline POPRISK_ISA
