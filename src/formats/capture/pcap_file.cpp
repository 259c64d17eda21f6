#include "formats/capture/pcap_file.h"

#include <fmt/format.h>
#include <pcap/pcap.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "core/error.h"
#include "core/text.h"

namespace rocelab {
namespace {

// libpcap tells its errors apart only by their words.
[[noreturn]] void refuse_to_read(const std::string& name, int64_t frames_read,
                                 std::string_view error) {
  const std::string file = name == "-" ? "FILE" : shell_word(name);
  if (error.starts_with("an interface has a type")) {
    throw InputError(
        {name}, "its interfaces have different link types, and libpcap reads only one in a file",
        fmt::format(
            "Audit each type by itself. For Ethernet: tshark -r {} -Y 'frame.encap_type == "
            "1' -w - | editcap -F pcap -T ether - ethernet.pcap\n  For '-i any', put 25 and "
            "linux-sll, or 210 and linux-sll2, in place of 1 and ether.",
            file));
  }
  if (error.starts_with("an interface has a snapshot length")) {
    throw InputError(
        {name}, "its interfaces have different snap lengths, and libpcap reads only one in a file",
        fmt::format("Convert it: editcap -F nsecpcap {} one.pcap", file));
  }
  throw InputError({name}, fmt::format("packet {} cannot be read: {}", frames_read + 1, error),
                   frames_read == 0 ? "Capture it again."
                                    : fmt::format("Keep what comes before it: editcap -r {} "
                                                  "start.pcapng 1-{}",
                                                  file, frames_read));
}

std::unique_ptr<pcap, void (*)(pcap*)> ethernet_format(Bytes snap_length) {
  return {pcap_open_dead_with_tstamp_precision(DLT_EN10MB, static_cast<int>(snap_length.count()),
                                               PCAP_TSTAMP_PRECISION_NANO),
          pcap_close};
}

}  // namespace

bool is_capture_file(const std::filesystem::path& path) {
  if (path == "-" || std::filesystem::is_fifo(path)) return true;
  constexpr auto kMagics =
      std::to_array<uint32_t>({0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34, 0x0a0d0d0a});
  uint32_t magic = 0;
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&magic), sizeof(magic));
  if ((magic & 0xffffU) == 0x8b1f) {
    throw InputError({path.string()}, "the file is compressed",
                     "Unpack it. A capture can be piped: zcat FILE | rocelab audit -");
  }
  const std::string extension = path.extension();
  return std::ranges::count(kMagics, magic) +
                 std::ranges::count(kMagics, __builtin_bswap32(magic)) >
             0 ||
         extension == ".pcap" || extension == ".pcapng";
}

PcapReader::PcapReader(const std::filesystem::path& path)
    : name_(path.string()), handle_(nullptr, pcap_close) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  handle_.reset(pcap_open_offline_with_tstamp_precision(path.c_str(), PCAP_TSTAMP_PRECISION_NANO,
                                                        error.data()));
  if (handle_ == nullptr) {
    throw InputError({name_}, fmt::format("cannot read this as a capture: {}", error.data()),
                     "Give a pcap or pcapng file, as tcpdump -w and Wireshark write.");
  }
  const int type = pcap_datalink(handle_.get());
  if (type == DLT_LINUX_SLL) {
    link_type_ = LinkType::kCooked;
  } else if (type == DLT_LINUX_SLL2) {
    link_type_ = LinkType::kCookedV2;
  } else if (type == DLT_RAW || type == DLT_IPV4 || type == DLT_IPV6) {
    link_type_ = LinkType::kRawIp;
  } else if (type != DLT_EN10MB) {
    throw InputError(
        {name_}, fmt::format("its link type is {}", pcap_datalink_val_to_description_or_dlt(type)),
        "Capture on an Ethernet interface, or with -i any.");
  }
}

std::optional<CapturedFrame> PcapReader::next() {
  pcap_pkthdr* header = nullptr;
  const uint8_t* bytes = nullptr;
  const int status = pcap_next_ex(handle_.get(), &header, &bytes);
  if (status == PCAP_ERROR) {
    cut_short_ = std::feof(pcap_file(handle_.get())) != 0;
    if (cut_short_) return std::nullopt;
    refuse_to_read(name_, frames_, pcap_geterr(handle_.get()));
  }
  if (status != 1) return std::nullopt;
  ++frames_;
  // Our clock lasts some months, and a file's may jump anywhere.
  constexpr int64_t kFarthest = 4'000'000;
  const int64_t second = std::clamp<int64_t>(header->ts.tv_sec, 0, int64_t{1} << 40);
  if (!first_second_) first_second_ = second;
  const Duration time = 1_s * std::clamp(second - *first_second_, -kFarthest, kFarthest) +
                        Duration::from_ns(header->ts.tv_usec);
  return CapturedFrame{Time(time), {bytes, header->caplen}};
}

PcapWriter::PcapWriter(std::filesystem::path path, Bytes snap_length)
    : path_(std::move(path)), snap_length_(snap_length), dumper_(nullptr, pcap_dump_close) {
  dumper_.reset(pcap_dump_open(ethernet_format(snap_length).get(), path_.c_str()));
  if (dumper_ == nullptr) refuse_to_write();
}

PcapWriter::PcapWriter(std::string& bytes, Bytes snap_length, std::chrono::nanoseconds epoch)
    : snap_length_(snap_length), epoch_(epoch), dumper_(nullptr, pcap_dump_close) {
  const auto append = [](void* text, const char* more, size_t size) {
    static_cast<std::string*>(text)->append(more, size);
    return static_cast<ssize_t>(size);
  };
  dumper_.reset(pcap_dump_fopen(ethernet_format(snap_length).get(),
                                fopencookie(&bytes, "w", {nullptr, append, nullptr, nullptr})));
}

void PcapWriter::write(Time time, roce::ByteSpan frame, Bytes length) {
  const auto size = static_cast<uint32_t>(frame.size());
  const std::lldiv_t stamp = std::lldiv(epoch_.count() + time.ns(), 1'000'000'000);
  const pcap_pkthdr header{.ts = {stamp.quot, stamp.rem},
                           .caplen = std::min(size, static_cast<uint32_t>(snap_length_.count())),
                           .len = std::max(size, static_cast<uint32_t>(length.count()))};
  pcap_dump(reinterpret_cast<uint8_t*>(dumper_.get()), &header, frame.data());
}

void PcapWriter::flush() {
  if (pcap_dump_flush(dumper_.get()) != 0 || std::ferror(pcap_dump_file(dumper_.get())) != 0)
    refuse_to_write();
}

void PcapWriter::refuse_to_write() const {
  throw InputError(
      {path_.string()},
      fmt::format("cannot write the capture: {}", std::generic_category().message(errno)),
      "Choose a folder that has room, or give the capture a 'snap_length' or an 'until'.");
}

PacketFilter::PacketFilter(const std::string& expression)
    : program_(new bpf_program{}, [](bpf_program* program) {
        pcap_freecode(program);
        delete program;
      }) {
  const auto format = ethernet_format(256_KiB);
  if (pcap_compile(format.get(), program_.get(), expression.c_str(), 1, 0) != 0)
    throw std::invalid_argument(pcap_geterr(format.get()));
  // These ask a Linux kernel, and without one would match nothing.
  constexpr uint32_t kFirstKernelField = 0xfffff000;
  for (const bpf_insn& step : std::span(program_->bf_insns, program_->bf_len)) {
    if (BPF_CLASS(step.code) == BPF_LD && BPF_MODE(step.code) == BPF_ABS &&
        step.k >= kFirstKernelField)
      throw std::invalid_argument(
          "inbound, outbound and ifindex are not modelled; use -Q in or -Q out");
  }
}

bool PacketFilter::accepts(roce::ByteSpan frame, Bytes length) const {
  const pcap_pkthdr header{.ts = {},
                           .caplen = static_cast<uint32_t>(frame.size()),
                           .len = static_cast<uint32_t>(length.count())};
  return pcap_offline_filter(program_.get(), &header, frame.data()) != 0;
}

}  // namespace rocelab
