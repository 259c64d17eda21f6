#include "fabric/flow_table.h"

namespace rocelab {

FlowTable::FlowTable(size_t flows)
    : specs_(flows * sizeof(FlowSpec)),
      connections_(flows * sizeof(Connection)),
      is_known_(flows) {}

FlowTable::~FlowTable() {
  while (!blocks_.empty()) forget(*blocks_.begin());
}

Connection& FlowTable::add(FlowId flow, const FlowSpec& spec) {
  is_known_[flow] = true;
  blocks_.insert(blocks_.end(), flow / kBlockSize);
  std::construct_at(&specs_.as<FlowSpec>()[flow], spec);
  return *std::construct_at(&connections()[flow]);
}

std::pair<FlowId, FlowId> FlowTable::range_of(size_t block) const {
  return {block * kBlockSize, std::min((block + 1) * kBlockSize, is_known_.size())};
}

void FlowTable::forget(size_t block) {
  const auto [first, end] = range_of(block);
  for (FlowId flow = first; flow < end; ++flow) {
    if (is_known_[flow]) std::destroy_at(&connections()[flow]);
    is_known_[flow] = false;
  }
  specs_.give_back(specs().subspan(first, end - first));
  connections_.give_back(connections().subspan(first, end - first));
  blocks_.erase(block);
}

}  // namespace rocelab
