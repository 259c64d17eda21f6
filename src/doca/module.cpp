#include "doca/module.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/process.h"
#include "core/text.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

// The loader shares what it knows by name or by inode, so each load gets a file of its own.
std::string private_copy_of(const fs::path& library) {
  std::string copy = fmt::format("{}.XXXXXX", library.string());
  const int file = mkstemp(copy.data());
  if (file < 0) throw std::system_error(errno, std::generic_category(), copy);
  close(file);
  fs::copy_file(library, copy, fs::copy_options::overwrite_existing);
  return copy;
}

void* load(const std::string& copy, const Position& named_at) {
  void* const handle = dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr) return handle;
  std::string_view reason = dlerror();
  if (reason.starts_with(copy)) reason.remove_prefix(copy.size() + 2);
  throw InputError(named_at, fmt::format("the controller cannot be loaded: {}", reason),
                   "Every function that it calls must be in its folder or in the SDK.");
}

template <class Function>
void look_up(void* handle, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(handle, name));
}

}  // namespace

Module::Module(fs::path library, bool for_debugger, const Position& named_at)
    : library_(std::move(library)),
      copy_{private_copy_of(library_)},
      handle_(load(copy_.path, named_at), dlclose) {
  if (!for_debugger) fs::remove(std::exchange(copy_.path, {}));
  look_up(handle_.get(), "doca_pcc_dev_user_init", entry_points_.init);
  look_up(handle_.get(), "doca_pcc_dev_user_algo", entry_points_.algo);
  look_up(handle_.get(), "doca_pcc_dev_user_set_algo_params", entry_points_.set_params);
  look_up(handle_.get(), "doca_pcc_dev_user_declare_memory", entry_points_.declare_memory);
  look_up(handle_.get(), "doca_pcc_dev_user_cc_hint_init_caps", entry_points_.hint_caps);
  look_up(handle_.get(), "doca_pcc_dev_user_port_info_changed", entry_points_.port_changed);
  look_up(handle_.get(), "doca_pcc_dev_user_mailbox_handle", entry_points_.mailbox);
  look_up(handle_.get(), "doca_pcc_dev_np_user_packet_handler", entry_points_.answer_probe);
  if (entry_points_.algo == nullptr ? entry_points_.answer_probe == nullptr
                                    : entry_points_.init == nullptr) {
    throw InputError(named_at,
                     fmt::format("the controller does not define doca_pcc_dev_user_{}",
                                 entry_points_.algo == nullptr ? "algo" : "init"),
                     "Define it as controllers/ecn-aimd does, or name the folder that has it.");
  }
  find_segments();
}

// The globals are the writable segment, less its start, which is read-only once relocated.
void Module::find_segments() {
  Dl_info info{};
  dladdr(entry_points_.algo != nullptr ? reinterpret_cast<void*>(entry_points_.algo)
                                       : reinterpret_cast<void*>(entry_points_.answer_probe),
         &info);
  base_ = static_cast<std::byte*>(info.dli_fbase);
  const auto* const header = reinterpret_cast<const ElfW(Ehdr)*>(base_);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(base_ + header->e_phoff),
                           header->e_phnum);
  size_t begin = 0;
  size_t end = 0;
  for (const auto& segment : segments) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
      begin = std::max(begin, segment.p_vaddr);
      end = std::max(end, segment.p_vaddr + segment.p_memsz);
    } else if (segment.p_type == PT_GNU_RELRO) {
      begin = std::max(begin, segment.p_vaddr + segment.p_memsz);
    }
  }
  globals_ = {base_ + begin, base_ + std::max(begin, end)};
}

std::string Module::source_line(std::span<void* const> frames) const {
  for (void* const frame : frames) {
    Dl_info info{};
    if (dladdr(frame, &info) == 0 || info.dli_fbase != base_) continue;
    const std::string offset = fmt::format("{:#x}", static_cast<std::byte*>(frame) - base_);
    const auto result = run_process({"addr2line", "--inlines", "-e", library_.string(), offset});
    if (!result) return {};
    // The SDK, whose functions are inlined, is unpacked beside the library.
    const std::string sdk = (library_.parent_path() / "sdk-").string();
    for (const std::string_view line : split(result->output, "\n")) {
      if (line.starts_with(sdk) || line.starts_with('?')) continue;
      return std::string(line.substr(0, line.find(" (discriminator")));
    }
  }
  return {};
}

}  // namespace rocelab
