// A lab's guests and TAP devices: it starts them, keeps the model in step with them, and says when
// one has gone.
#pragma once

#include "core/finding.h"
#include "lab/outside/edge.h"
#include "lab/outside/guest.h"

namespace rocelab {

class Lab;

class Outsiders {
 public:
  explicit Outsiders(Lab& lab);

  // Returns once every guest is ready or dead. Their files go under `folder`. Throws an InputError.
  void start(const std::filesystem::path& folder);
  // Does nothing unless the host is a guest. It is then booting.
  void restart(NodeId id);

  const std::vector<NodeId>& hosts() const { return hosts_; }
  Edge& edge() { return edge_; }
  // Null if it is not one.
  const Guest* guest(NodeId id) const;
  // "booting", "ready" or "dead".
  std::string_view state_of(NodeId id) const;
  // For a host that is dead.
  Finding trouble_of(NodeId id) const;
  std::vector<Finding> troubles() const;

  void add_files(std::vector<pollfd>& files) const;
  WallClock::time_point deadline() const;
  // Between windows.
  void turn();

 private:
  void boot(NodeId id);
  void follow(NodeId id, Guest& guest);

  Lab& lab_;
  Edge edge_;
  std::vector<NodeId> hosts_;
  std::filesystem::path folder_;
  std::map<std::vector<std::string>, GuestImage> images_;  // By the programs added.
  std::map<NodeId, Guest> guests_;
};

}  // namespace rocelab
