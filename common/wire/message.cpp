// A message is its fields in order, with no tags: both ends are always the same build. So any
// aggregate of the types below can travel, and a new field or request needs no change here.
#include "common/wire/message.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <boost/pfr/core.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace lockstep::wire {
namespace {

namespace pb = google::protobuf;
using pb::internal::WireFormatLite;

/// The compiler prints a value that is no enumerator as a cast.
template <auto Value>
consteval bool is_enumerator() {
  return std::string_view(__PRETTY_FUNCTION__).find("Value = (") == std::string_view::npos;
}

/// For enumerations that count from 0.
template <typename Enum, int Count = 0>
consteval int enumerator_count() {
  if constexpr (is_enumerator<static_cast<Enum>(Count)>()) {
    return enumerator_count<Enum, Count + 1>();
  }
  return Count;
}

template <typename T>
concept Collection = requires(T items) { items.insert(items.end(), *items.begin()); };

class Encoder {
 public:
  explicit Encoder(pb::io::CodedOutputStream& out) : out_(out) {}

  template <typename T>
  void put(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      out_.WriteLittleEndian64(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::is_signed_v<T>) {
      out_.WriteVarint64(WireFormatLite::ZigZagEncode64(value));
    } else if constexpr (std::is_scalar_v<T>) {
      out_.WriteVarint64(static_cast<std::uint64_t>(value));
    } else if constexpr (Collection<T>) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      boost::pfr::for_each_field(value, [&](const auto& field) { put(field); });
    }
  }

  void put(const std::string& text) {
    put(text.size());
    out_.WriteString(text);
  }

  void put(const RankSet& ranks) { put(ranks.runs()); }

  template <typename T>
  void put(const Merged<T>& merged) {
    put(merged.by_value());
  }

  template <typename First, typename Second>
  void put(const std::pair<First, Second>& pair) {
    put(pair.first);
    put(pair.second);
  }

  template <typename T>
  void put(const std::optional<T>& optional) {
    put(optional.has_value());
    if (optional) put(*optional);
  }

  template <typename... Alternatives>
  void put(const std::variant<Alternatives...>& variant) {
    put(variant.index());
    std::visit([&](const auto& value) { put(value); }, variant);
  }

 private:
  pb::io::CodedOutputStream& out_;
};

/// Thrown for bytes that run out or a field that is out of range, and caught in `decode`.
struct Malformed : std::exception {};

void require(bool holds) {
  if (!holds) throw Malformed();
}

// Ranges that a field's type does not state.
void check(const auto& /*value*/) {}
void check(const RankRun& run) {
  require(run.first <= run.last && run.last < kRankLimit && run.stride > 0);
}
void check(const RankProcess& process) { require(process.rank < kRankLimit && process.pid > 0); }
void check(const Events& events) { require(events.job_size <= kRankLimit); }
void check(const RunSettings& settings) { require(settings.fan_out > 0); }

class Decoder {
 public:
  explicit Decoder(std::string_view bytes)
      : in_(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size())) {}

  [[nodiscard]] bool at_end() { return in_.ExpectAtEnd(); }

  template <typename T>
  T next() {
    T value{};
    take(value);
    return value;
  }

 private:
  std::uint64_t number(std::uint64_t most) {
    std::uint64_t value = 0;
    require(in_.ReadVarint64(&value) && value <= most);
    return value;
  }

  /// Each item takes a byte at least, so a false count cannot reserve more than was sent.
  std::size_t count() { return number(in_.BytesUntilLimit()); }

  template <typename T>
  void take(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(number(enumerator_count<T>() - 1));
    } else if constexpr (std::is_floating_point_v<T>) {
      std::uint64_t bits = 0;
      require(in_.ReadLittleEndian64(&bits));
      value = std::bit_cast<T>(bits);
    } else if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(WireFormatLite::ZigZagDecode64(
          number(std::numeric_limits<std::make_unsigned_t<T>>::max())));
    } else if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(number(std::numeric_limits<T>::max()));
    } else if constexpr (Collection<T>) {
      for (auto left = count(); left > 0; --left) {
        value.insert(value.end(), next<typename T::value_type>());
      }
    } else {
      boost::pfr::for_each_field(value, [&](auto& field) { take(field); });
      check(std::as_const(value));
    }
  }

  void take(std::string& text) { require(in_.ReadString(&text, static_cast<int>(count()))); }

  void take(RankSet& ranks) {
    for (auto left = count(); left > 0; --left) ranks.add(next<RankRun>());
  }

  template <typename T>
  void take(Merged<T>& merged) {
    for (auto left = count(); left > 0; --left) {
      auto value = next<T>();
      merged.add(next<RankSet>(), std::move(value));
    }
  }

  template <typename First, typename Second>
  void take(std::pair<First, Second>& pair) {
    take(pair.first);
    take(pair.second);
  }

  template <typename Key, typename Value>
  void take(std::map<Key, Value>& map) {
    for (auto left = count(); left > 0; --left) take(map[next<Key>()]);
  }

  template <typename T>
  void take(std::optional<T>& optional) {
    if (next<bool>()) optional = next<T>();
  }

  template <typename... Alternatives>
  void take(std::variant<Alternatives...>& variant) {
    auto before = number(sizeof...(Alternatives) - 1);
    ((before-- == 0 ? void(variant = next<Alternatives>()) : void()), ...);
  }

  pb::io::CodedInputStream in_;
};

}  // namespace

std::string encode(const Message& message) {
  std::string bytes;
  {
    pb::io::StringOutputStream sink(&bytes);
    pb::io::CodedOutputStream out(&sink);
    Encoder(out).put(message);
  }
  return bytes;
}

std::optional<Message> decode(std::string_view bytes) {
  try {
    Decoder decoder(bytes);
    auto message = decoder.next<Message>();
    require(decoder.at_end());
    return message;
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

}  // namespace lockstep::wire
