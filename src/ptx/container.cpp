#include "ptx/container.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "arch/architecture.h"

namespace warpgrind::ptx {
namespace {

using Status = EmbeddedPtx::Status;

// As the toolkit's fatbinary_section.h declares it.
struct Wrapper {
  static constexpr uint32_t expected_magic = 0x466243B1;
  static constexpr uint32_t linked_version = 2;

  uint32_t magic;
  uint32_t version;
  const void* container;
  const void* const* linked_containers;  // Ends with null.
};

// These two layouts are not documented; they were measured on what nvcc 12 and 13 make of our own programs.
struct ContainerHeader {
  static constexpr uint32_t expected_magic = 0xBA55ED50;

  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t payload_size;
};

struct EntryHeader {
  static constexpr uint16_t ptx_kind = 1;
  static constexpr uint64_t lz4_flag = 0x2000;  // Without it, what is compressed is a frame of Zstandard.

  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t payload_size;
  uint32_t compressed_size;  // 0 where the payload is plain.
  uint32_t options_offset;
  uint32_t ptx_version;
  uint32_t architecture;  // 80 for compute_80.
  uint64_t name;
  uint64_t flags;
  uint64_t unused;
  uint64_t unpacked_size;
};

// Removes a header and its payload from the front of `bytes`.
template <class Header>
std::optional<std::span<const std::byte>> take_payload(std::span<const std::byte>& bytes, Header& header) {
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.header_size < sizeof header || header.header_size > bytes.size()) return std::nullopt;
  if (header.payload_size > bytes.size() - header.header_size) return std::nullopt;
  const auto payload = bytes.subspan(header.header_size, header.payload_size);
  bytes = bytes.subspan(header.header_size + header.payload_size);
  return payload;
}

std::optional<std::string> text_of(const EntryHeader& entry, std::span<const std::byte> payload) {
  constexpr uint64_t largest_text = uint64_t{1} << 30;
  std::string text(reinterpret_cast<const char*>(payload.data()), payload.size());
  if (entry.compressed_size != 0) {
    const std::string packed = text.substr(0, entry.compressed_size);
    if (entry.unpacked_size > largest_text || packed.size() > largest_text) return std::nullopt;
    text.resize(entry.unpacked_size);
    const size_t unpacked = (entry.flags & EntryHeader::lz4_flag) != 0
                                ? LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()),
                                                      static_cast<int>(text.size()))
                                : ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size());
    if (unpacked != text.size()) return std::nullopt;
  }
  text.resize(std::strlen(text.c_str()));
  return text;
}

// Only NVIDIA's device runtime calls into the driver like this.
bool is_of_device_runtime(const std::string& text) { return text.find("__cuda_syscall_cnp") != std::string::npos; }

// Empty where none starts there.
std::span<const std::byte> container_at(const void* start) {
  ContainerHeader header{};
  if (start != nullptr) std::memcpy(&header, start, sizeof header);
  if (header.magic != ContainerHeader::expected_magic) return {};
  return {static_cast<const std::byte*>(start), header.header_size + header.payload_size};
}

EmbeddedPtx read_container_at(const void* start) { return read_container(container_at(start)); }

}  // namespace

EmbeddedPtx read_container(std::span<const std::byte> bytes) {
  ContainerHeader header{};
  auto entries = take_payload(bytes, header);
  if (!entries || header.magic != ContainerHeader::expected_magic) return {Status::malformed};

  EmbeddedPtx result;
  uint32_t chosen_architecture = 0;
  while (!entries->empty()) {
    EntryHeader entry{};
    const auto payload = take_payload(*entries, entry);
    if (!payload) return {Status::malformed};
    if (entry.kind != EntryHeader::ptx_kind) continue;
    if (!result.texts.empty() && !suits_better(entry.architecture, chosen_architecture)) continue;
    if (std::optional<std::string> text = text_of(entry, *payload)) {
      result = {Status::found, {std::move(*text)}};
      chosen_architecture = entry.architecture;
    } else if (result.status == Status::absent) {
      result.status = Status::malformed;
    }
  }
  return result;
}

const void* container_in(const void* wrapper) {
  Wrapper fields{};
  std::memcpy(&fields, wrapper, sizeof fields);
  return fields.container;
}

uint32_t architecture_of_ptx(const void* wrapper) {
  Wrapper fields{};
  if (wrapper != nullptr) std::memcpy(&fields, wrapper, sizeof fields);
  if (fields.magic != Wrapper::expected_magic) return 0;
  const bool is_linked = fields.version == Wrapper::linked_version && fields.linked_containers != nullptr;
  std::span<const std::byte> bytes = container_at(is_linked ? *fields.linked_containers : fields.container);
  ContainerHeader header{};
  auto entries = take_payload(bytes, header);
  uint32_t chosen = 0;
  for (EntryHeader entry{}; entries && take_payload(*entries, entry);) {
    if (entry.kind == EntryHeader::ptx_kind && (chosen == 0 || suits_better(entry.architecture, chosen)))
      chosen = entry.architecture;
  }
  return chosen;
}

std::vector<std::string_view> units_of(std::string_view text) {
  constexpr std::string_view start = "\n.version ";
  std::vector<std::string_view> units;
  for (size_t first = text.starts_with(start.substr(1)) ? 0 : text.find(start); !text.empty(); first = 0) {
    const size_t end = first == std::string_view::npos ? first : text.find(start, first + 1);
    units.push_back(text.substr(0, end));
    text.remove_prefix(units.back().size());
  }
  return units;
}

EmbeddedPtx read_image(const void* image) {
  uint32_t magic = 0;
  std::memcpy(&magic, image, strnlen(static_cast<const char*>(image), sizeof magic));
  if (magic == Wrapper::expected_magic) return find_embedded_ptx(image);
  if (magic == ContainerHeader::expected_magic) return read_container_at(image);
  const std::string text = static_cast<const char*>(image);
  return text.find(".version") != std::string::npos ? EmbeddedPtx{Status::found, {text}} : EmbeddedPtx{Status::absent};
}

EmbeddedPtx find_embedded_ptx(const void* wrapper) {
  if (wrapper == nullptr) return {Status::malformed};
  Wrapper fields{};
  std::memcpy(&fields, wrapper, sizeof fields);
  if (fields.magic != Wrapper::expected_magic) return {Status::malformed};
  if (fields.version != Wrapper::linked_version) return read_container_at(fields.container);
  if (fields.linked_containers == nullptr) return {Status::malformed};

  EmbeddedPtx result{Status::found};
  for (const void* const* container = fields.linked_containers; *container != nullptr; ++container) {
    const EmbeddedPtx unit = read_container_at(*container);
    if (unit.status == Status::found && is_of_device_runtime(unit.texts.front())) continue;
    if (unit.status == Status::found) result.texts.push_back(unit.texts.front());
    if (result.texts.empty() || unit.status == Status::found) result.status = unit.status;
  }
  return result;
}

}  // namespace warpgrind::ptx
