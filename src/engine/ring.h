// A FIFO of small values. It grows to its peak occupancy and then never allocates again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace rocelab {

template <class T>
class Ring {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  bool empty() const { return head_ == tail_; }
  uint32_t size() const { return tail_ - head_; }

  const T& front() const { return (*this)[0]; }
  const T& operator[](uint32_t index) const { return items_[(head_ + index) & (capacity_ - 1)]; }

  T& operator[](uint32_t index) { return items_[(head_ + index) & (capacity_ - 1)]; }

  void push(const T& item) { add() = item; }
  // For the caller to fill.
  T& add() {
    if (size() == capacity_) [[unlikely]] {
      grow();
    }
    return items_[tail_++ & (capacity_ - 1)];
  }

  void pop() { ++head_; }
  T take_back() { return items_[--tail_ & (capacity_ - 1)]; }

  // A ring that once held a long queue would otherwise walk through all its cold memory.
  void rewind_if_empty() {
    const uint32_t keep = empty() ? 0 : ~0U;
    head_ &= keep;
    tail_ &= keep;
  }

  void shrink_if_empty() {
    if (!empty() || capacity_ <= kFirstCapacity) return;
    capacity_ = 0;
    grow();
  }

 private:
  static constexpr uint32_t kFirstCapacity = 8;

  [[gnu::noinline]] void grow() {
    const uint32_t count = size();
    const uint32_t capacity = capacity_ == 0 ? kFirstCapacity : 2 * capacity_;
    auto items = std::make_unique_for_overwrite<T[]>(capacity);
    for (uint32_t i = 0; i < count; ++i) items[i] = (*this)[i];
    items_ = std::move(items);
    capacity_ = capacity;
    head_ = 0;
    tail_ = count;
  }

  std::unique_ptr<T[]> items_;
  uint32_t capacity_ = 0;
  uint32_t head_ = 0;
  uint32_t tail_ = 0;
};

}  // namespace rocelab
