// The ranks of an MPI launch. Rank 0 hands out orders, and the others answer them.
#pragma once

#include <optional>
#include <string>

namespace rocelab {

class Cluster {
 public:
  struct Message {
    int from = 0;
    std::string text;
  };

  // A process that no launcher started is a cluster of one, and never touches MPI.
  Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }

  void send(int to, const std::string& text) const;
  // It does not wait, since MPI's own waiting would spin on a core that a run needs.
  std::optional<Message> receive() const;
  // Every rank calls it, unless the launch is being interrupted.
  void leave() const;

 private:
  int rank_ = 0;
  int size_ = 1;
  bool joined_ = false;
};

}  // namespace rocelab
