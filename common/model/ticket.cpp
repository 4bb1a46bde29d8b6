#include "common/model/ticket.h"

#include "common/base/text.h"

namespace lockstep {
namespace {

// No launcher or shell gives this character a meaning inside a value.
constexpr char kSeparator = '/';
constexpr std::size_t kFixedFields = 11;

}  // namespace

std::string Ticket::encode() const {
  std::string text = run_id;
  for (const auto& field :
       {key, rank_variable, size_variable, std::to_string(capture_output ? 1 : 0),
        std::to_string(ranks_per_daemon), front_end.host, std::to_string(front_end.port),
        subset.to_string(), std::to_string(unattended ? 1 : 0),
        std::to_string(track_mpi ? 1 : 0)}) {
    text += kSeparator + field;
  }
  for (const auto& ip : front_end.ips) text += kSeparator + ip;
  return text;
}

std::optional<Ticket> Ticket::decode(std::string_view text) {
  const auto pieces = split(text, kSeparator);
  if (pieces.size() < kFixedFields) return std::nullopt;
  const std::vector<std::string> fields(pieces.begin(), pieces.end());
  const auto per_daemon = parse_integer<Rank>(fields[5]);
  const auto port = parse_integer<std::uint16_t>(fields[7]);
  if (!per_daemon || !port) return std::nullopt;
  return Ticket{.run_id = fields[0],
                .key = fields[1],
                .front_end = {fields[6], {fields.begin() + kFixedFields, fields.end()}, *port},
                .rank_variable = fields[2],
                .size_variable = fields[3],
                .capture_output = fields[4] == "1",
                .ranks_per_daemon = *per_daemon,
                .subset = RankSet::parse(fields[8]).value_or(RankSet()),
                .track_mpi = fields[10] == "1",
                .unattended = fields[9] == "1"};
}

}  // namespace lockstep
