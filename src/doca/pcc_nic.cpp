#include "doca/pcc_nic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "doca/dpa/emulator.h"
#include "doca/pcc_flow.h"
#include "doca/probe_frame.h"

namespace rocelab {
namespace {

// The SDK's functions take no handle, so this is how they find their NIC.
constinit thread_local PccNic* running_nic = nullptr;

constexpr auto kOccasions = std::to_array<std::string_view>(
    {"", "", "a CNP event", "a TX event", "an ACK event", "a NACK event", "an RTT event"});

// NVIDIA's sample gives a notification point so many.
constexpr int64_t kProbeThreads = 16;

// Only the first twelve bytes travel, and nothing says so on a card.
using AnswerBuffer = std::array<uint32_t, 128>;

template <class Element>
Element* lend_all(Loan& loan, std::span<const Element> elements) {
  auto* const lent = reinterpret_cast<Element*>(loan.hold(elements.size_bytes()));
  std::ranges::copy(elements, lent);
  return lent;
}

}  // namespace

PccNic& PccNic::current() { return *running_nic; }

template <class Call>
void PccNic::call(std::string_view occasion, Call call) {
  if (has_failed_) [[unlikely]] {
    return;
  }
  const EntryPoints& program = shared_.emulator == nullptr
                                   ? module().entry_points()
                                   : shared_.emulator->enter(emulated_globals_);
  running_nic = this;
  if (may_block_) [[unlikely]] {
    watch_for_blocking();
  }
  arrays_.lend();
  const Trap* const trap = guarded([&] { call(program); });
  arrays_.take_back();
  if (trap != nullptr) [[unlikely]] {
    fail(*trap, occasion);
  } else if (shared_.strays.is_due()) [[unlikely]] {
    look_for_strays(false);
  }
}

template <class Call>
void PccNic::call_aside(std::string_view occasion, Call call) {
  arrays_.keep();
  rank_ = 0;
  this->call(occasion, call);
  if (!has_failed_ && shared_.emulator == nullptr) arrays_.release_unused(module());
}

void PccNic::start(Time now) {
  place_.time = now;
  try {
    copy_.load(view_.id);
    if (shared_.emulator != nullptr) emulated_globals_ = shared_.emulator->new_globals();
  } catch (const std::runtime_error& no_room) {
    return fail(Misdeed{no_room.what()}.fault(place_));
  }
  time_events();
  set_up_races();
  const Module& loaded = module();
  const Image& image = loaded.image();
  if (image.ifunc()) return fail(ifunc_misdeed(loaded).fault(place_));
  // A debugger's stops would seem to be blocking.
  may_block_ = image.may_block() && shared_.settings.build.optimize;
  if (image.has_hooks() && shared_.emulator == nullptr)
    call_aside("a constructor", [&](const auto&) { loaded.construct(); });

  uint32_t* const mask = shared_.loans[Loans::kEventMask].hold_copy(disabled_events_);
  auto* const capabilities =
      shared_.loans[Loans::kCapabilities].hold_copy(std::array<uint8_t, 64>());
  call_aside("init", [&](const EntryPoints& program) {
    if (program.declare_memory != nullptr) program.declare_memory();
    if (program.init != nullptr) program.init(mask);
    if (program.hint_caps != nullptr) program.hint_caps(capabilities->data());
    if (program.port_changed == nullptr) return;
    for (uint32_t port = 0; port <= shared_.settings.port; ++port) program.port_changed(port);
  });
  disabled_events_ = *mask;
}

void PccNic::time_events() {
  const EventTiming& timing = view_.events;
  for (uint32_t type = 0; type < times_.size(); ++type) {
    const Duration own = timing.time_of(shared_.instructions[type]);
    times_[type] = {
        std::max(own, type == DOCA_PCC_DEV_EVNT_ROCE_TX ? timing.handler_time : timing.merge_time),
        std::max(own / timing.threads, timing.event_interval)};
  }
}

void PccNic::set_up_races() {
  if (shared_.settings.races.empty()) return;
  const Emulator* const emulator = shared_.emulator.get();
  std::vector<std::span<std::byte>> globals;
  for (const std::string& name : shared_.settings.races) {
    const size_t before = globals.size();
    for (const Image::Named& variable :
         emulator != nullptr ? emulator->image().variables() : module().image().variables()) {
      const auto holds_it = [&](const Image::Extent& extent) {
        return extent.contains(variable.extent.start);
      };
      if (source_name_of(variable.name) != name ||
          variable.extent.size > LostUpdates::kLargestGlobal ||
          (emulator == nullptr && std::ranges::none_of(module().image().globals(), holds_it)))
        continue;
      globals.emplace_back(emulator != nullptr ? emulator->loaded(variable.extent.start)
                                               : module().loaded(variable.extent.start),
                           variable.extent.size);
    }
    if (globals.size() > before) continue;
    shared_.tally.notes.try_emplace(
        "race-not-tried",
        fmt::format(
            "No update of '{}' was lost: the compiled program has no such global of up to 4 KiB.",
            name));
  }
  races_ = std::make_unique<LostUpdates>(std::move(globals));
}

bool PccNic::has_globals() {
  return shared_.emulator != nullptr ? !shared_.emulator->image().variables().empty()
                                     : module().image().global_bytes() > 0;
}

void PccNic::stop(Time now) {
  if (has_failed_) return;
  place_ = {.nic = view_.id, .time = now};
  const Module& loaded = module();
  if (loaded.image().has_hooks() && shared_.emulator == nullptr)
    call_aside("a destructor", [&](const auto&) { loaded.destruct(); });
  if (!has_failed_) look_for_strays(true);
}

bool PccNic::write_parameters(const ParameterWrites& writes, Time now) {
  place_ = {.nic = view_.id, .time = now};
  for (uint32_t port = 0; port < registry_.ports() && !writes.values.empty(); ++port) {
    if (writes.port.value_or(port) == port && !write_to_port(port, writes)) return false;
  }
  return true;
}

bool PccNic::write_to_port(uint32_t port, const ParameterWrites& writes) {
  Slot* const slot = registry_.slot(port, writes.slot);
  if (slot == nullptr) return true;
  const Slot::Values at_first = slot->parameters;
  for (const ParameterCall& write : calls_for(writes, at_first, shared_.settings.writing)) {
    const Slot::Values before = slot->parameters;
    doca_pcc_dev_error_t status = DOCA_PCC_DEV_STATUS_OK;
    const uint32_t* const values =
        lend_all(shared_.loans[Loans::kNewValues], std::span(write.values));
    has_asked_for_parameters_ = false;
    call_aside("the setting of its parameters", [&](const EntryPoints& program) {
      if (program.set_params == nullptr) return;
      status = program.set_params(port, writes.slot, write.first,
                                  static_cast<uint32_t>(write.values.size()), values,
                                  arrays_.parameters(port, writes.slot) + write.pointed_at);
    });
    if (status != DOCA_PCC_DEV_STATUS_OK || has_failed_) {
      slot->parameters = at_first;
      return false;
    }
    relies_on_params_ = !has_asked_for_parameters_ && slot->parameters != before;
    settle(write, before, slot->parameters, registry_.algorithm_of(*slot),
           shared_.settings.store_parameters, shared_.tally);
  }
  return true;
}

MailboxAnswer PccNic::exchange(std::span<const uint8_t> request, size_t room, Time now) {
  place_ = {.nic = view_.id, .time = now};
  uint8_t* const sent = lend_all(shared_.loans[Loans::kMail], request);
  const std::span response(reinterpret_cast<uint8_t*>(shared_.loans[Loans::kReply].hold(room)),
                           room);
  std::ranges::fill(response, 0);
  uint32_t* const size = shared_.loans[Loans::kReplySize].hold_copy(uint32_t{0});
  doca_pcc_dev_error_t status = DOCA_PCC_DEV_STATUS_FAIL;
  call_aside("a mailbox message", [&](const EntryPoints& program) {
    status = program.mailbox(sent, static_cast<uint32_t>(request.size()),
                             static_cast<uint32_t>(room), response.data(), size);
  });
  if (*size > room && status == DOCA_PCC_DEV_STATUS_OK && !has_failed_) {
    fail(Misdeed{fmt::format("said that its {}-byte mailbox response holds {} bytes", room, *size)}
             .fault(place_));
  }
  const std::span filled = response.first(std::min<size_t>(*size, room));
  return {static_cast<uint32_t>(status), {filled.begin(), filled.end()}};
}

bool PccNic::send_mailbox(std::span<const uint8_t> request, Time now) {
  const MailboxAnswer answer = exchange(request, kLargestMail, now);
  const bool is_taken = answer.status == DOCA_PCC_DEV_STATUS_OK;
  if (shared_.log.has_room(now)) {
    print(fmt::format("mailbox: {}, {}{:02x}", is_taken ? "OK" : "FAIL",
                      answer.bytes.empty() ? "no response" : "response ",
                      fmt::join(answer.bytes, "")));
  }
  return is_taken;
}

bool PccNic::answer_probe(const ProbeFrame& frame, uint32_t flow, Time now, ProbeAnswer& answer,
                          uint8_t& dscp) {
  place_.flow = flow;
  place_.time = now;
  ++shared_.tally.probes_handled;
  Loans& loans = shared_.loans;
  auto* const in = loans[Loans::kProbe].hold_copy(doca_pcc_np_dev_request_packet{
      .rocelab_frame =
          lend_all(loans[Loans::kProbeFrame], std::span(frame.bytes).first(frame.size)),
      .rocelab_size = frame.size,
      .rocelab_payload_offset = frame.payload_offset,
      .rocelab_arrival_ns = view_.clock(now),
      .rocelab_port = static_cast<uint8_t>(shared_.settings.port)});
  AnswerBuffer& data = *loans[Loans::kAnswerData].hold_copy(AnswerBuffer());
  auto* const out = loans[Loans::kAnswer].hold_copy(
      doca_pcc_np_dev_response_packet{.size = sizeof(answer),
                                      .data = reinterpret_cast<uint8_t*>(data.data()),
                                      .in = in,
                                      .rocelab_dscp = dscp});
  doca_pcc_dev_error_t status = DOCA_PCC_DEV_STATUS_FAIL;
  rank_ = next_rank(std::min(view_.events.threads, kProbeThreads));
  call("a probe", [&](const EntryPoints& program) { status = program.answer_probe(in, out); });
  if (status != DOCA_PCC_DEV_STATUS_OK) return false;
  if (std::any_of(data.begin() + answer.size(), data.end(),
                  [](uint32_t word) { return word != 0; })) {
    shared_.tally.notes.try_emplace(
        "answer-too-long",
        "The handler wrote more than the 12 bytes that an answer holds. The rest was lost.");
  }
  std::copy_n(data.begin(), answer.size(), answer.begin());
  dscp = out->rocelab_dscp;
  return true;
}

uint8_t PccNic::slot_for(std::optional<uint8_t> asked, bool is_negotiated) const {
  if (shared_.settings.needs_negotiation && !is_negotiated) return kInternalSlot;
  const uint8_t slot = asked.value_or(shared_.settings.slot);
  const Slot* const declared = registry_.slot(shared_.settings.port, slot);
  return declared != nullptr && !declared->enabled ? kInternalSlot : slot;
}

// A shared context outlives its queue pairs, and the next one finds it as they left it.
std::shared_ptr<PccContext> PccNic::context_for(const FlowContext& flow) {
  const uint8_t slot = slot_for(flow.slot, flow.is_negotiated);
  std::shared_ptr<PccContext> own;
  std::shared_ptr<PccContext>& context =
      shared_.settings.context_per_qp ? own : contexts_[{flow.peer, slot, flow.vf, flow.nics}];
  if (context == nullptr) {
    context = std::make_shared<PccContext>();
    context->tag = flow.flow + 1;
    context->slot = slot;
    context->tx.handler_free = flow.start;
  }
  context->logged |= shared_.keeps_first_event;
  // Whatever shares its context or its globals decides what the logged flow's calls give.
  if (const std::optional<LoggedFlow>& logged = shared_.logged_flow;
      logged && logged->source == view_.id) {
    context->logged |= logged->id == flow.flow || has_globals() ||
                       (own == nullptr && logged->destination == flow.peer);
  }
  return context;
}

bool PccNic::admit(uint32_t event_type, bool routine, Time now) {
  const Duration interval = times_[event_type].interval;
  const int64_t room = view_.events.queue_events;
  if (queue_empty_at_ - now > interval * (routine ? room / 2 : room)) {
    ++shared_.tally.dropped;
    return false;
  }
  queue_empty_at_ = std::max(queue_empty_at_, now) + interval;
  return true;
}

void PccNic::handle(HandlerCall& handled, const doca_pcc_dev_event_t& event,
                    doca_pcc_dev_results_t& results, Time now) {
  call_ = &handled;
  rank_ = handled.rank;
  place_.flow = handled.flow;
  place_.time = now;
  Loans& loans = shared_.loans;
  const uint8_t slot = handled.context.slot;
  auto* const context = loans[Loans::kContext].hold_copy(handled.context.bytes);
  auto* const lent_event = loans[Loans::kEvent].hold_copy(event);
  auto* const attributes = loans[Loans::kAttributes].hold_copy(
      doca_pcc_dev_attr_t{.algo_slot = slot & 0xfU, .overload = handled.overload});
  auto* const lent_results = loans[Loans::kResults].hold_copy(results);
  const uint32_t type = doca_pcc_dev_get_ev_attr(lent_event).ev_type;
  ++shared_.tally.handled[type];
  shared_.tally.on_internal_slot += slot == kInternalSlot ? 1 : 0;
  call(kOccasions[type], [&](const EntryPoints& program) {
    if (races_ == nullptr) [[likely]]
      return program.algo(context, lent_event, attributes, lent_results);
    races_->before_call(handled.context.tag, now, now + busy_time(type));
    program.algo(context, lent_event, attributes, lent_results);
    shared_.tally.lost_updates += races_->after_call() ? 1 : 0;
  });
  handled.context.bytes = *context;
  results = *lent_results;
  call_ = nullptr;
}

void PccNic::check_words(const uint32_t* start, size_t count, const char* function) {
  const Uninterruptible allocating;
  std::string reason = module().describe_overrun(start, count * sizeof(uint32_t)).value_or("");
  if (reason.empty()) return;
  reason = fmt::format("had {} reach {}", function, reason);
  kill(std::move(reason));
}

void PccNic::configure_counters(std::span<const uint32_t> ids, uint32_t* values) {
  check_words(ids.data(), ids.size(), "doca_pcc_dev_nic_counters_config");
  check_words(values, ids.size(), "doca_pcc_dev_nic_counters_config");
  // Either may be one of them.
  arrays_.keep();
  for (const uint32_t id : ids) {
    const uint32_t type = id >> 4U & 0xfU;
    const bool known = (id & ~0x1000fffU) == 0 && (id & 0xfU) < registry_.ports() &&
                       (type == DOCA_PCC_DEV_NIC_COUNTER_TYPE_RX_BYTES ||
                        type == DOCA_PCC_DEV_NIC_COUNTER_TYPE_TX_BYTES);
    if (!known) kill("configured a NIC counter that does not exist, which kills it on a card too,");
  }
  counter_ids_ = ids;
  counter_values_ = values;
}

void PccNic::sample_counters() {
  if (counter_values_ == nullptr)
    kill("sampled NIC counters before it configured any, which kills it on a card too,");
  for (size_t i = 0; i < counter_ids_.size(); ++i) {
    const bool is_rx = (counter_ids_[i] >> 4U & 0xfU) == DOCA_PCC_DEV_NIC_COUNTER_TYPE_RX_BYTES;
    const Bytes* const count = is_rx ? view_.received : view_.sent;
    const bool cabled = count != nullptr && (counter_ids_[i] & 0xfU) == shared_.settings.port;
    const Bytes unseen = is_rx ? view_.unseen_received : view_.unseen_sent;
    counter_values_[i] = cabled ? static_cast<uint32_t>((*count - unseen).count()) : 0;
  }
}

void PccNic::kill(std::string reason, ControllerFault::Kind kind) {
  killed_for_ = {std::move(reason), kind};
  std::abort();
}

void PccNic::look_for_strays(bool is_last) {
  std::optional<Misdeed> misdeed = shared_.strays.look(shared_.loans, module(), is_last);
  try {
    if (!is_last) shared_.copies.check_memory();
  } catch (const std::runtime_error& no_room) {
    misdeed = {no_room.what()};
  }
  if (misdeed) fail(misdeed->fault({.nic = view_.id, .time = place_.time}));
}

void PccNic::fail(const Trap& trap, std::string_view occasion) {
  if (const auto earlier = shared_.strays.cause_of(trap, shared_.loans))
    return fail(earlier->fault({.nic = view_.id, .time = place_.time}));
  const Misdeed misdeed = killed_for_ ? *killed_for_ : misdeed_of(trap, module(), shared_.loans);
  fail(misdeed.fault(place_,
                     shared_.emulator != nullptr ? shared_.emulator->last_line()
                                                 : module().source_line(trap.frames),
                     occasion));
}

void PccNic::fail(const ControllerFault& fault) {
  has_failed_ = true;
  if (shared_.faults == nullptr) throw fault;
  shared_.faults->push_back(fault);
}

}  // namespace rocelab
