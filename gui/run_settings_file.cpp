#include "gui/run_settings_file.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSaveFile>
#include <QStandardPaths>
#include <array>
#include <utility>

namespace lockstep::gui {
namespace {

// A key that is missing has its default and an unknown one is kept, so a new key needs no new
// format.
constexpr int kFormat = 1;
constexpr const char* kTrackMpi = "track_mpi";

constexpr std::array kTexts{std::pair{"mpi", &RunFields::mpi},
                            std::pair{"line", &RunFields::line},
                            std::pair{"program", &RunFields::program},
                            std::pair{"arguments", &RunFields::arguments},
                            std::pair{"folder", &RunFields::folder},
                            std::pair{"input_file", &RunFields::input_file},
                            std::pair{"launcher", &RunFields::launcher},
                            std::pair{"launcher_arguments", &RunFields::launcher_arguments},
                            std::pair{"environment", &RunFields::environment},
                            std::pair{"subset", &RunFields::subset},
                            std::pair{"first_stop", &RunFields::first_stop}};

constexpr std::array kNumbers{std::pair{"processes", &RunFields::processes},
                              std::pair{"nodes", &RunFields::nodes},
                              std::pair{"processes_per_node", &RunFields::processes_per_node},
                              std::pair{"openmp_threads", &RunFields::openmp_threads}};

Result<QJsonObject> read_settings() {
  QFile file(run_settings_path());
  if (!file.exists()) return QJsonObject();
  const auto unusable = [&file](const char* why) {
    return fail(fmt::format("these fields will not be remembered: {} {}",
                            file.fileName().toStdString(), why),
                "Remove it to start afresh.");
  };
  if (!file.open(QIODevice::ReadOnly)) return unusable("cannot be read");
  QJsonObject settings = QJsonDocument::fromJson(file.readAll()).object();
  const int format = settings.value("format").toInt();
  if (format > kFormat) return unusable("is from a newer Lockstep");
  if (format != kFormat) return unusable("is damaged");
  return settings;
}

}  // namespace

QString run_settings_path() {
  return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) +
         "/lockstep/run.json";
}

Result<RunFields> load_run_fields() {
  return read_settings().map([](const QJsonObject& settings) {
    RunFields fields;
    for (const auto& [key, text] : kTexts) fields.*text = settings[key].toString(fields.*text);
    for (const auto& [key, count] : kNumbers) fields.*count = settings[key].toInt(fields.*count);
    fields.track_mpi = settings[kTrackMpi].toBool();
    return fields;
  });
}

void save_run_fields(const RunFields& fields) {
  auto settings = read_settings();  // Keys that this version does not know are kept.
  if (!settings) return;
  settings->insert("format", kFormat);
  for (const auto& [key, text] : kTexts) settings->insert(key, fields.*text);
  for (const auto& [key, count] : kNumbers) settings->insert(key, fields.*count);
  settings->insert(kTrackMpi, fields.track_mpi);
  QSaveFile file(run_settings_path());
  if (!QDir().mkpath(QFileInfo(file.fileName()).path()) || !file.open(QIODevice::WriteOnly)) return;
  file.setPermissions(QFile::ReadOwner | QFile::WriteOwner);  // Variables may hold secrets.
  file.write(QJsonDocument(*settings).toJson());
  file.commit();
}

}  // namespace lockstep::gui
