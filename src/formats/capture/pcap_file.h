// Capture files, through libpcap: pcap and pcapng in, and pcap with nanosecond times out.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/units.h"
#include "formats/capture/decode.h"

struct bpf_program;
struct pcap;
struct pcap_dumper;

namespace rocelab {

// "-" is standard input, and so is taken for one, as is any pipe.
bool is_capture_file(const std::filesystem::path& path);

struct CapturedFrame {
  Time time;  // Since the first.
  roce::ByteSpan bytes;
};

class PcapReader {
 public:
  // Throws an InputError if it is no capture, or of a kind of link that is not read.
  explicit PcapReader(const std::filesystem::path& path);

  LinkType link_type() const { return link_type_; }
  // It lasts until the next call. Throws an InputError if the file is damaged.
  std::optional<CapturedFrame> next();
  bool ended_in_mid_packet() const { return cut_short_; }

 private:
  std::string name_;
  std::unique_ptr<pcap, void (*)(pcap*)> handle_;
  LinkType link_type_ = LinkType::kEthernet;
  std::optional<int64_t> first_second_;
  int64_t frames_ = 0;
  bool cut_short_ = false;
};

class PcapWriter {
 public:
  // Both this and flush() throw an InputError if the file cannot be written.
  PcapWriter(std::filesystem::path path, Bytes snap_length);
  // Each flush() appends to `bytes`, which must outlive it. Time zero is at `epoch`.
  PcapWriter(std::string& bytes, Bytes snap_length, std::chrono::nanoseconds epoch);

  // `length` is for a frame that has been cut already.
  void write(Time time, roce::ByteSpan frame, Bytes length = {});
  void flush();

 private:
  [[noreturn]] void refuse_to_write() const;

  std::filesystem::path path_;
  Bytes snap_length_;
  std::chrono::nanoseconds epoch_{};
  std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> dumper_;
};

// An expression in tcpdump's language, for Ethernet frames.
class PacketFilter {
 public:
  // Throws a std::invalid_argument, with libpcap's reason.
  explicit PacketFilter(const std::string& expression);

  // `frame` may be the first bytes of one of that length.
  bool accepts(roce::ByteSpan frame, Bytes length) const;

 private:
  std::shared_ptr<bpf_program> program_;
};

}  // namespace rocelab
