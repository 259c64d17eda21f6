// A pipe is the template of a table. It does nothing until it has an entry.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/units.h"
#include "doca/flow/fields.h"

namespace rocelab::flow {

struct Pipe;

// The two sides of a port's switch.
enum class Side : uint8_t { kWire, kFunction };

struct Target {
  // The first is what a forward to a null pipe becomes.
  enum class Kind : uint8_t { kNothing, kDrop, kPort, kPipe, kQueues, kChangeable };

  Kind kind = Kind::kNothing;
  Side side = Side::kWire;
  Pipe* pipe = nullptr;
  std::vector<uint16_t> queues{};
};

// The bits of a field that are compared, or written.
struct Term {
  Field field;
  uint64_t mask;
  uint64_t value;
  bool is_changeable;  // Then each entry gives the value.
};

struct Mirror {
  std::vector<Target> targets;
  bool has_forward = false;
  bool is_bound = false;
  bool swallows = false;  // The frame itself goes nowhere.
};

struct Entry {
  Pipe* pipe = nullptr;
  uint64_t order = 0;         // A hash of its key, or else its index in a hash pipe.
  std::vector<uint64_t> key;  // By the pipe's changeable terms.
  std::vector<Term> writes;
  const Mirror* mirror = nullptr;
  Target target;
  int64_t packets = 0;
  Bytes bytes;
  uint64_t context = 0;  // The program's own, which it gets back with each verdict.
};

// How a pipe chooses its entry. All but the first are hash pipes.
enum class Choice : uint8_t { kMatch, kHash, kRandom, kRoundRobin, kFlooding };

struct Pipe {
  std::string name;
  Choice choice = Choice::kMatch;
  bool is_root = false;
  uint64_t capacity = 0;
  std::vector<Term> match;
  std::vector<std::vector<Term>> actions;
  bool counts = false;
  Term mirror{kMeta, 0, 0, false};  // Its id. Zero is none.
  Target hit;
  Target miss;

  // The pipeline's.
  FieldSet matched = 0;
  uint64_t size = 0;
  uint64_t turn = 0;
  std::vector<Entry*> live;  // By order, and then by age.
};

constexpr uint64_t hashed(uint64_t so_far, uint64_t value) {
  return (so_far + value) * 0x9e3779b97f4a7c15;
}

}  // namespace rocelab::flow
