#pragma once

#include <QListWidget>

namespace recon::gui {

class StartPage : public QWidget {
  Q_OBJECT

 public:
  StartPage();

 Q_SIGNALS:
  void folder_wanted();
  void file_wanted();
  void demo_wanted();
  void chosen(const QString& path);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QListWidget* recent_ = new QListWidget;
  QWidget* recent_part_ = nullptr;
};

}  // namespace recon::gui
