#include "core/timeline.h"

namespace rocelab {

void Timeline::merge(std::vector<int64_t>& values, size_t bucket, int64_t value) const {
  if (value == 0) return;
  if (bucket >= values.size()) values.resize(bucket + 1);
  values[bucket] = keeps_ == Keeps::kSum ? values[bucket] + value : std::max(values[bucket], value);
}

void Timeline::move_to(Time now, int64_t level) {
  merge(values_, grid_.index_of(begin_), current_);
  current_ = 0;
  size_t bucket = grid_.index_of(now);
  if (bucket >= grid_.most_buckets) {
    const TimeGrid wider = grid_.reaching(now);
    values_ = values(wider, wider.most_buckets);
    grid_ = wider;
    bucket = grid_.index_of(now);
  }
  for (size_t passed = grid_.index_of(end_); level != 0 && passed < bucket; ++passed)
    merge(values_, passed, level);
  begin_ = grid_.start_of(bucket);
  end_ = begin_ + grid_.width;
  current_ = now > begin_ ? level : 0;
}

std::vector<int64_t> Timeline::values(const TimeGrid& grid, size_t count) const {
  std::vector<int64_t> merged(count);
  const auto place = [&](size_t own) {
    return std::min(grid.index_of(grid_.start_of(own)), count - 1);
  };
  for (size_t own = 0; own < values_.size(); ++own) merge(merged, place(own), values_[own]);
  merge(merged, place(grid_.index_of(begin_)), current_);
  return merged;
}

}  // namespace rocelab
