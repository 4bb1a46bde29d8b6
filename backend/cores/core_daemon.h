#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backend/cores/core_search.h"
#include "backend/cores/core_warnings.h"
#include "common/tree/uplink.h"

namespace lockstep {

/// The one daemon of a session on core files, on the front end's machine. It announces every rank
/// in a single batch, whose output is the warnings that concern no one rank. When its parent says
/// goodbye or is lost, it ends its gdbs and stops the loop.
class CoreDaemon {
 public:
  /// `program` may be empty, for the one that each core names.
  CoreDaemon(EventLoop& loop, Ticket ticket, std::string program, std::vector<std::string> paths);

  /// If no core can be used, it writes the reason and then a line of remedy to standard error, and
  /// stops the loop.
  void start();

 private:
  void open_next();
  void announce();
  void on_request(std::uint64_t id, const Request& request);
  Result<CoreGdb*> gdb_in(std::size_t slot);
  void give_up(const Error& error);
  void leave();

  EventLoop& loop_;
  Ticket ticket_;
  std::string program_;
  std::vector<std::string> paths_;
  RunSettings settings_;
  Reaper reaper_;
  TlsContext tls_;
  Uplink uplink_;
  CoreModules files_;
  CoreSearch search_;
  std::vector<std::unique_ptr<CoreImage>> images_;  // Until they are announced.
  std::vector<UnusableFile> unusable_;
  std::map<Rank, std::unique_ptr<CoreRank>> ranks_;
  std::map<std::size_t, std::shared_ptr<CoreGdb>> gdbs_;
  bool leaving_ = false;
};

}  // namespace lockstep
