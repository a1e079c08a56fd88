#include "app/gui/panels/waiting_dialog.hpp"

#include <QProgressDialog>
#include <QTimer>
#include <future>

#include "recon/core/error.hpp"

namespace recon::gui {

void wait_for_disk(QWidget& parent, std::function<void()> read) {
  using namespace std::chrono_literals;
  std::packaged_task<void()> task(std::move(read));
  std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();  // Nothing can end a read from a share that has gone away.
  if (done.wait_for(300ms) != std::future_status::ready) {
    QProgressDialog dialog("Reading the files…", "Cancel", 0, 0, &parent);
    dialog.setObjectName("Waiting for the disk");
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, &dialog, [&] {
      if (done.wait_for(0s) == std::future_status::ready) dialog.accept();
    });
    QObject::connect(&dialog, &QProgressDialog::canceled, &dialog, &QDialog::reject);
    poll.start(20ms);
    if (dialog.exec() != QDialog::Accepted) throw Cancelled();
  }
  done.get();
}

}  // namespace recon::gui
