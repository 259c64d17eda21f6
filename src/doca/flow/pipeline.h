// The pipes of one DOCA Flow program: how they are built, with a card's refusals, and how a frame
// goes through them.
#pragma once

#include <map>
#include <optional>

#include "core/random.h"
#include "doca/flow/pipe.h"
#include "scenario/card.h"

namespace rocelab::flow {

struct Frame {
  Values values{};
  FieldSet rewritten = 0;
  Bytes size;
  uint32_t spread = 0;  // The same for a whole flow.
};

// The first two are deliveries.
enum class Fate : uint8_t {
  kToWire,
  kToFunction,
  kQueued,
  kDropped,
  kNoRoot,
  kMissed,
  kNullForward,
  kSwallowed,
  kLooped,
  // These are not for the pipes to find.
  kNoQueue,
  kReflected,
  kMisaddressed,
  kBadIcrc,
  kCount,
};

class Queues {
 public:
  virtual ~Queues() = default;
  virtual void receive(uint16_t queue, const Frame& frame) = 0;
};

struct EntryRequest {
  std::optional<uint64_t> index{};  // In a hash pipe.
  Values match{};
  size_t action = 0;
  Values writes{};
  uint64_t mirror = 0;
  std::optional<Target> target{};
  uint64_t context = 0;
};

// What builds it throws a DocaError, and then changes nothing. Ids are never zero.
class Pipeline {
 public:
  Pipeline(DocaRelease release, Random random, Queues& queues)
      : release_(release), random_(random), queues_(queues) {}

  uint64_t add_pipe(Pipe pipe);
  void remove_pipe(uint64_t id);
  Pipe& pipe(uint64_t id);
  // It acts after the next commit().
  uint64_t add_entry(uint64_t pipe_id, const EntryRequest& request);
  void remove_entry(uint64_t id);
  const Entry& entry(uint64_t id) const;
  void commit();
  void set_mirror(uint64_t id, Mirror mirror);
  void bind_mirror(uint64_t id);
  void clear();
  // So that no id of an earlier pipeline's means anything in this one.
  void count_ids_from(uint64_t last) { last_id_ = last; }

  size_t pipes() const { return pipes_.size(); }
  bool has_root() const { return root_.pipe != nullptr; }
  // Every field that a pipe has matched or rewritten.
  FieldSet used() const { return used_; }

  Fate run(Frame& frame) {
    int steps = kMostSteps;
    return has_root() ? follow(&root_, frame, steps) : Fate::kNoRoot;
  }
  // Where the last frame was, when its fate was decided.
  const std::string& last_pipe() const;

 private:
  static constexpr int kMostSteps = 256;

  void check_template(const Pipe& pipe) const;
  const Mirror* bound_mirror(uint64_t id) const;

  Fate follow(const Target* target, Frame& frame, int& steps);
  Entry* look_up(Pipe& pipe, Frame& frame);
  Entry* choose(Pipe& pipe, Frame& frame);
  Fate flood(const Pipe& pipe, Frame& frame, int& steps);
  Fate leave_with_copies(const Entry& entry, Frame& frame, int& steps);

  DocaRelease release_;
  Random random_;
  Queues& queues_;
  Target root_{Target::Kind::kPipe};
  const Pipe* last_ = nullptr;
  FieldSet used_ = 0;
  uint64_t last_id_ = 0;
  std::map<uint64_t, Pipe> pipes_;
  std::map<uint64_t, Entry> entries_;
  std::map<uint64_t, Mirror> mirrors_;
  std::vector<Entry*> staged_;
};

}  // namespace rocelab::flow
