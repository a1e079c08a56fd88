#pragma once

#include <QProcess>
#include <functional>

namespace recon::gui {

/// Runs the `recon` program, so that no fault of a GPU can reach the window. It never outlives its owner.
class EngineProcess : public QObject {
  Q_OBJECT

 public:
  explicit EngineProcess(QString program) : program_(std::move(program)) {}
  ~EngineProcess() override;

  struct Ending {
    int status = 0;  ///< This is negative if it crashed or could not start.
    bool cancelled = false;
    bool skipped = false;
    QByteArray output;
    QString message;  ///< This explains what went wrong, if anything did.
  };

  /// Drops any call that is still going.
  void start(const std::vector<std::string>& arguments, std::function<void(const Ending&)> ended);
  /// Asks the program to stop, and kills it soon after if it has not.
  void cancel();
  /// Lets an iterative run end after the current iteration. Call it only once the run has reported an
  /// iteration.
  void end_early() const;
  [[nodiscard]] bool running() const { return process_ != nullptr; }
  [[nodiscard]] const QString& program() const { return program_; }

 Q_SIGNALS:
  void progressed(double share, double seconds_left);
  void iterated(int done, int count, double residual);

 private:
  void drop();
  void read_events();
  void finish(int status);

  QString program_;
  QProcess* process_ = nullptr;
  Ending ending_;
  QString last_plain_line_;
  std::function<void(const Ending&)> ended_;
};

}  // namespace recon::gui
