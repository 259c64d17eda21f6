#include "core/timeline.h"

#include <utility>

namespace rocelab {

// Nodes take turns within a window, so a sum may go back in time, but never far.
void Timeline::add_entry(Entry entry) {
  if (entry.value == 0) return;
  auto after = entries_.end();
  while (after != entries_.begin() && (after - 1)->bucket > entry.bucket) --after;
  if (after != entries_.begin() && (after - 1)->bucket == entry.bucket) {
    (after - 1)->value += entry.value;
  } else {
    entries_.insert(after, entry);
  }
}

void Timeline::set_level(Entry entry) {
  while (!entries_.empty() && entries_.back().bucket >= entry.bucket) entries_.pop_back();
  if (entry.value != last_level()) entries_.push_back(entry);
}

void Timeline::store_current() {
  if (keeps_ == Keeps::kSum) {
    stored_ += current_;
    add_entry({bucket_of(begin_), std::exchange(current_, 0)});
  } else {
    set_level({bucket_of(begin_), current_});
  }
}

void Timeline::open_bucket_of(Time now) {
  begin_ = grid_.start_of(grid_.index_of(now));
  end_ = begin_ + grid_.width;
}

void Timeline::double_width() {
  store_current();
  int64_t before = 0;
  for (const auto [bucket, value] : std::exchange(entries_, {})) {
    if (keeps_ == Keeps::kSum) {
      add_entry({bucket / 2, value});
      continue;
    }
    // A level that begins in the second half of a new bucket shares it with the one before.
    if (bucket % 2 == 1) set_level({bucket / 2, std::max(before, value)});
    set_level({(bucket + 1) / 2, value});
    before = value;
  }
  grid_.width = grid_.width * 2;
  open_bucket_of(begin_);
  if (keeps_ == Keeps::kSum) return;
  if (!entries_.empty() && entries_.back().bucket > bucket_of(begin_)) entries_.pop_back();
  current_ = last_level();
}

void Timeline::fit() {
  while (entries_.size() > grid_.most_buckets) double_width();
}

void Timeline::move_to(Time now, int64_t level) {
  store_current();
  if (keeps_ == Keeps::kPeak && now >= end_ + grid_.width) set_level({bucket_of(end_), level});
  open_bucket_of(now);
  current_ = now > begin_ ? level : 0;
  fit();
}

void Timeline::add_between(Time from, Time until, int64_t amount) {
  if (!is_recording()) return;
  while (amount != 0 && from < until) {
    add(from, 0);
    const Time next = std::min(end_, until);
    const int64_t part =
        next == until
            ? amount
            : std::llround(static_cast<double>(amount) * ratio(next - from, until - from));
    add(from, part);
    amount -= part;
    from = next;
  }
}

void Timeline::add_all(Timeline other) {
  while (grid_.width < other.grid_.width) double_width();
  while (other.grid_.width < grid_.width) other.double_width();
  store_current();
  other.store_current();
  stored_ += other.stored_;
  std::vector<Entry> both(entries_.size() + other.entries_.size());
  std::ranges::merge(entries_, other.entries_, both.begin(), {}, &Entry::bucket, &Entry::bucket);
  entries_.clear();
  for (const Entry& entry : both) add_entry(entry);
  fit();
}

std::vector<Timeline::Entry> Timeline::entries_before(Time end) const {
  if (!is_recording()) return {};
  Timeline whole = *this;
  whole.store_current();
  if (keeps_ == Keeps::kPeak) whole.set_level({bucket_of(end_), 0});
  const int64_t last = bucket_of(end - 1_ps);
  int64_t rest = 0;
  bool is_last_set = false;
  for (; !whole.entries_.empty() && whole.entries_.back().bucket >= last;
       whole.entries_.pop_back()) {
    const Entry& entry = whole.entries_.back();
    rest = keeps_ == Keeps::kSum ? rest + entry.value : std::max(rest, entry.value);
    is_last_set = entry.bucket == last;
  }
  if (keeps_ == Keeps::kSum) {
    whole.add_entry({last, rest});
  } else {
    whole.set_level({last, is_last_set ? rest : std::max(rest, whole.last_level())});
  }
  return std::move(whole.entries_);
}

std::vector<int64_t> Timeline::values(const TimeGrid& grid, size_t count) const {
  std::vector<int64_t> merged(count);
  const std::vector<Entry> entries = entries_before(grid.start_of(count));
  const auto start_of = [&](size_t i) {
    return i < entries.size() ? grid_.origin + grid_.width * entries[i].bucket
                              : grid.start_of(count);
  };
  for (size_t i = 0; i < entries.size(); ++i) {
    const size_t first = grid.index_of(start_of(i));
    if (keeps_ == Keeps::kSum) {
      merged[first] += entries[i].value;
      continue;
    }
    const size_t last = grid.index_of(start_of(i + 1) - 1_ps);
    for (size_t at = first; at <= last; ++at) merged[at] = std::max(merged[at], entries[i].value);
  }
  return merged;
}

}  // namespace rocelab
