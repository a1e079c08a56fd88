#include "app/gui/models/engine_process.hpp"

#include <QJsonDocument>
#include <QJsonObject>
#include <QTimer>
#include <csignal>

#include "app/core/runs/labels.hpp"
#include "app/gui/text.hpp"
#include "io/system/command.hpp"

namespace recon::gui {
namespace {

constexpr int kPatienceMs = 600;

/// QProcess passes arguments as UTF-8, which a file's name need not be, so the child starts the program
/// itself. If it cannot, QProcess fails in the same way, and reports that.
std::function<void()> exec_with(const std::string& program, const std::vector<std::string>& arguments) {
  return [command = std::make_shared<io::Command>(program, arguments)] { command->replace_child(); };
}

}  // namespace

EngineProcess::~EngineProcess() { drop(); }

void EngineProcess::drop() {
  QProcess* process = std::exchange(process_, nullptr);
  if (process == nullptr) return;
  process->disconnect(this);
  connect(process, &QProcess::finished, process, &QObject::deleteLater);
  process->kill();
}

void EngineProcess::start(const std::vector<std::string>& arguments,
                          std::function<void(const Ending&)> ended) {
  drop();
  ending_ = {};
  last_plain_line_.clear();
  ended_ = std::move(ended);
  process_ = new QProcess;
  process_->setReadChannel(QProcess::StandardError);
  process_->setChildProcessModifier(exec_with(to_path(program_), arguments));
  connect(process_, &QProcess::readyReadStandardError, this, &EngineProcess::read_events);
  connect(process_, &QProcess::finished, this, [this](int status, QProcess::ExitStatus how) {
    finish(how == QProcess::NormalExit ? status : -1);
  });
  connect(process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error != QProcess::FailedToStart) return;
    ending_.message = QString("%1 could not be started: %2").arg(program_, process_->errorString());
    finish(-1);
  });
  process_->start(program_);
}

void EngineProcess::cancel() {
  if (process_ == nullptr) return;
  ending_.cancelled = true;
  process_->terminate();
  QTimer::singleShot(kPatienceMs, process_, &QProcess::kill);
}

void EngineProcess::end_early() const {
  if (process_ != nullptr && process_->processId() > 0)
    kill(static_cast<pid_t>(process_->processId()), SIGUSR1);
}

void EngineProcess::read_events() {
  while (process_ != nullptr && process_->canReadLine()) {
    const QByteArray line = process_->readLine();
    const QJsonObject event = QJsonDocument::fromJson(line).object();
    if (event.isEmpty()) last_plain_line_ = to_qt(line.toStdString()).trimmed();
    if (event["event"] == "error")
      ending_.message = to_qt(app::with_labels(event["message"].toString().toStdString()));
    if (event["event"] == "skipped") ending_.skipped = true;
    if (event["event"] == "iteration")
      Q_EMIT iterated(event["done"].toInt(), event["count"].toInt(), event["residual"].toDouble());
    if (event["event"] == "progress")
      Q_EMIT progressed(event["fraction"].toDouble(), event["seconds_left"].toDouble(-1));
  }
}

void EngineProcess::finish(int status) {
  read_events();
  QProcess* process = std::exchange(process_, nullptr);
  process->deleteLater();
  Ending ending = ending_;
  ending.status = status;
  if (process->isReadable()) ending.output = process->readAllStandardOutput();
  if (status != 0 && ending.message.isEmpty()) {
    ending.message = status < 0 ? "The reconstruction crashed or was killed, perhaps for want of memory. " +
                                      last_plain_line_
                                : last_plain_line_;
  }
  std::exchange(ended_, nullptr)(ending);
}

}  // namespace recon::gui
