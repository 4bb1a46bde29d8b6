#pragma once

#include <cstdint>
#include <string>

namespace lockstep {

enum class FirstStop : std::uint8_t { AfterMpiInit, Main };

/// How every daemon of a run behaves. A daemon gets these when it joins the tree.
struct RunSettings {
  FirstStop first_stop = FirstStop::AfterMpiInit;
  std::string gdb;       ///< The gdb to run.
  std::string program;   ///< The executable that is the rank, or empty to work it out.
  std::string log_file;  ///< Empty for no log.
  int fan_out = 256;     ///< The most children that one tree node takes.

  /// Attached ranks are left running and untraced, with nothing written into them, but for the
  /// moment that a request needs them still, or from a `Pause` until they are resumed.
  bool look_only = false;
  /// Nobody is watching, so the job must fare as it would without us. A signal that it handles is
  /// no stop, a non-zero exit is one, and a daemon that loses its parent detaches.
  bool unattended = false;

  bool operator==(const RunSettings&) const = default;
};

}  // namespace lockstep
