// Random scenarios, for property tests.
// A failure prints its scenario. `./dev soak` tries other seeds.
#pragma once

#include <functional>

#include "support/trial.h"

namespace rocelab {

const char* one_of(const std::vector<const char*>& choices);
int from_to(int least, int most);

// A lossless fabric whose pools are small enough to pause.
std::string any_fabric();
// The keys of a fault that takes a link or a switch down, and an assignment of the routes' times.
std::string any_failure();
std::string any_convergence();
// Faults that end, so that every flow can finish.
Assignments any_trouble(const std::string& yaml);

void for_any_fabric(const std::function<void(const std::string& yaml)>& property);
// Long flows, rings and pipelines that seldom meet, so that the fabric often repeats itself. Late
// starts, faults and a `stop` cut in.
void for_any_long_traffic(int cases, const std::function<void(const std::string& yaml)>& property);

}  // namespace rocelab
