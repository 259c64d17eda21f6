// Building a pipeline.
#include "doca/flow/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "doca/doca_error.h"

namespace rocelab::flow {
namespace {

constexpr size_t kMostPipes = 4096;
constexpr size_t kMostFlowEntries = 262'144;

[[noreturn]] void refuse_pipe(const Pipe& pipe, std::string_view why,
                              doca_error_t code = DOCA_ERROR_INVALID_VALUE) {
  throw DocaError(code, fmt::format("Pipe {}: {}", pipe.name, why));
}

void check_target(const Pipe& from, const Target& target) {
  if (target.pipe != nullptr && target.pipe->is_root)
    refuse_pipe(from, "nothing can forward to the root pipe.");
}

bool takes_entries_forward(const Target& hit) {
  return hit.kind == Target::Kind::kChangeable || hit.kind == Target::Kind::kNothing;
}

uint64_t place_in(const Pipe& pipe, const EntryRequest& request, Entry& entry) {
  if (request.index.has_value() == (pipe.choice == Choice::kMatch)) {
    refuse_pipe(pipe, request.index ? "it is no hash pipe."
                                    : "a hash pipe takes doca_flow_pipe_hash_add_entry.");
  }
  if (request.index >= pipe.capacity)
    refuse_pipe(pipe, fmt::format("its entries' indices end at {}.", pipe.capacity - 1));
  if (pipe.size == pipe.capacity) {
    refuse_pipe(
        pipe,
        fmt::format("it was made for {}. See doca_flow_pipe_cfg_set_nr_entries.",
                    pipe.capacity == 1 ? "1 entry" : fmt::format("{} entries", pipe.capacity)),
        DOCA_ERROR_FULL);
  }
  if (request.index) return *request.index;
  uint64_t order = 0;
  for (const Term& term : pipe.match) {
    if (term.is_changeable)
      order = hashed(order, entry.key.emplace_back(request.match[term.field] & term.mask));
  }
  return order;
}

}  // namespace

Pipe& Pipeline::pipe(uint64_t id) {
  if (!pipes_.contains(id))
    throw DocaError(DOCA_ERROR_INVALID_VALUE, "That pipe does not exist, or has been destroyed.");
  return pipes_.at(id);
}

const Entry& Pipeline::entry(uint64_t id) const {
  if (!entries_.contains(id))
    throw DocaError(DOCA_ERROR_INVALID_VALUE, "That entry does not exist, or has been removed.");
  return entries_.at(id);
}

void Pipeline::check_template(const Pipe& pipe) const {
  if (pipes_.size() == kMostPipes) refuse_pipe(pipe, "the port has no room.", DOCA_ERROR_NO_MEMORY);
  if (pipe.is_root && has_root()) {
    refuse_pipe(pipe,
                fmt::format("{} is the root already, and there is only one.", root_.pipe->name),
                DOCA_ERROR_ALREADY_EXIST);
  }
  if (pipe.capacity == 0) refuse_pipe(pipe, "it has no room for an entry.");
  if (pipe.choice != Choice::kMatch && !std::has_single_bit(pipe.capacity))
    refuse_pipe(pipe, "a hash pipe's size must be a power of two.");
  check_target(pipe, pipe.hit);
  check_target(pipe, pipe.miss);
  for (const std::vector<Term>& action : pipe.actions) {
    for (const Term& term : action) {
      if (kFields[term.field].rewrite == Rewrite::kImpossible)
        refuse_pipe(pipe, fmt::format("{} cannot be rewritten.", kFields[term.field].name),
                    DOCA_ERROR_NOT_SUPPORTED);
      if ((pipe.matched & only(kRandom)) != 0 && term.field != kMeta)
        refuse_pipe(
            pipe,
            "a match on the random field and a header rewrite cannot share an entry. Forward "
            "to a second pipe that rewrites.",
            DOCA_ERROR_NOT_SUPPORTED);
    }
  }
}

uint64_t Pipeline::add_pipe(Pipe pipe) {
  for (const Term& term : pipe.match) pipe.matched |= only(term.field);
  check_template(pipe);
  used_ |= pipe.matched;
  for (const std::vector<Term>& action : pipe.actions) {
    for (const Term& term : action) used_ |= only(term.field);
  }
  Pipe& added = pipes_[++last_id_] = std::move(pipe);
  if (added.is_root) root_.pipe = &added;
  return last_id_;
}

void Pipeline::remove_pipe(uint64_t id) {
  const Pipe& gone = pipe(id);
  bool is_needed = false;
  for (const auto& other : pipes_)
    is_needed |= other.second.hit.pipe == &gone || other.second.miss.pipe == &gone;
  for (const auto& other : entries_)
    is_needed |= other.second.target.pipe == &gone && other.second.pipe != &gone;
  for (const auto& mirror : mirrors_)
    is_needed |= std::ranges::count(mirror.second.targets, &gone, &Target::pipe) > 0;
  if (is_needed) refuse_pipe(gone, "something still forwards to it.", DOCA_ERROR_IN_USE);
  std::erase_if(staged_, [&](const Entry* one) { return one->pipe == &gone; });
  std::erase_if(entries_, [&](const auto& one) { return one.second.pipe == &gone; });
  if (gone.is_root) root_.pipe = nullptr;
  last_ = nullptr;
  pipes_.erase(id);
}

const Mirror* Pipeline::bound_mirror(uint64_t id) const {
  if (id == 0) return nullptr;
  if (mirrors_.contains(id) && mirrors_.at(id).is_bound) return &mirrors_.at(id);
  throw DocaError(DOCA_ERROR_BAD_STATE,
                  fmt::format("Mirror {} must be configured and bound before it is used.", id));
}

uint64_t Pipeline::add_entry(uint64_t pipe_id, const EntryRequest& request) {
  Pipe& owner = pipe(pipe_id);
  Entry added;
  added.pipe = &owner;
  added.context = request.context;
  added.order = place_in(owner, request, added);
  if (entries_.size() == kMostFlowEntries)
    refuse_pipe(owner, "the port has no room for another entry.", DOCA_ERROR_NO_MEMORY);
  const auto has_its_index = [&](const Entry* one) {
    return one->pipe == &owner && one->order == added.order;
  };
  if (request.index && (std::ranges::any_of(owner.live, has_its_index) ||
                        std::ranges::any_of(staged_, has_its_index)))
    refuse_pipe(owner, "that index has an entry already.", DOCA_ERROR_ALREADY_EXIST);
  if (request.action >= std::max<size_t>(owner.actions.size(), 1))
    refuse_pipe(owner, fmt::format("it has no action {}.", request.action));
  if (!owner.actions.empty()) added.writes = owner.actions[request.action];
  for (Term& term : added.writes) {
    if (term.is_changeable) term.value = request.writes[term.field] & term.mask;
  }
  added.mirror = bound_mirror(owner.mirror.is_changeable ? request.mirror : owner.mirror.value);
  added.target = takes_entries_forward(owner.hit) ? request.target.value_or(Target()) : owner.hit;
  if (added.target.kind == Target::Kind::kChangeable)
    refuse_pipe(owner, "an entry's own forward cannot be changeable.");
  if (owner.hit.kind == Target::Kind::kChangeable && !request.target)
    refuse_pipe(owner, "its forward is changeable, so each entry must bring one.");
  check_target(owner, added.target);
  ++owner.size;
  staged_.push_back(&(entries_[++last_id_] = std::move(added)));
  return last_id_;
}

void Pipeline::commit() {
  for (Entry* const one : std::exchange(staged_, {})) {
    std::vector<Entry*>& live = one->pipe->live;
    live.insert(std::ranges::upper_bound(live, one->order, {}, &Entry::order), one);
  }
}

void Pipeline::remove_entry(uint64_t id) {
  const Entry* const gone = &entry(id);
  std::erase(staged_, gone);
  std::erase(gone->pipe->live, gone);
  --gone->pipe->size;
  entries_.erase(id);
}

void Pipeline::set_mirror(uint64_t id, Mirror mirror) {
  if (mirrors_.contains(id) && mirrors_.at(id).is_bound)
    throw DocaError(DOCA_ERROR_IN_USE, fmt::format("Mirror {} is bound already.", id));
  const auto is_a_pipe = [](const Target& target) {
    return target.pipe != nullptr && !target.pipe->is_root;
  };
  if (mirror.targets.empty() || !std::ranges::all_of(mirror.targets, is_a_pipe)) {
    throw DocaError(
        DOCA_ERROR_INVALID_VALUE,
        "A mirror's target must be a pipe, other than the root. That pipe may use RSS.");
  }
  mirrors_[id] = std::move(mirror);
}

// The releases disagree on the mirror's own forward.
void Pipeline::bind_mirror(uint64_t id) {
  if (!mirrors_.contains(id))
    throw DocaError(DOCA_ERROR_BAD_STATE, fmt::format("Mirror {} has not been configured.", id));
  Mirror& mirror = mirrors_.at(id);
  const bool needs_forward = release_ < DocaRelease{2, 9};
  if (mirror.has_forward && !needs_forward) {
    throw DocaError(
        DOCA_ERROR_INVALID_VALUE,
        fmt::format("On DOCA {}, a mirror's own fwd must be left zero.", to_string(release_)));
  }
  mirror.swallows = needs_forward && !mirror.has_forward;
  mirror.is_bound = true;
}

void Pipeline::clear() {
  root_.pipe = nullptr;
  last_ = nullptr;
  used_ = 0;
  staged_.clear();
  entries_.clear();
  mirrors_.clear();
  pipes_.clear();
}

}  // namespace rocelab::flow
