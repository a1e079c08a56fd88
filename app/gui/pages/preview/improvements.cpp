#include "app/gui/pages/preview/improvements.hpp"

#include <QTextDocument>
#include <QToolButton>
#include <nlohmann/json.hpp>

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

Improvements::Improvements(ScanDocument& document)
    : document_(&document),
      start_(button("Improve", "Tries each correction, and turns on those that measurably help")) {
  setLayout(column({}));
  hide();
  connect(start_, &QPushButton::clicked, this, [this] {
    if (!work_.busy()) {
      start();
      return;
    }
    work_.cancel();
    hide();
  });
  connect(&work_, &Background::busy_changed, this, &Improvements::refresh);
  connect(&work_, &Background::failed, this,
          [this](const QString& message) { show_message(message, "bad"); });
  connect(&document, &ScanDocument::analysed, this, &Improvements::refresh);
  connect(&document, &ScanDocument::edited, this, [this] { work_.busy() ? start() : refresh(); });
  connect(&document, &ScanDocument::replaced, this, [this] {
    work_.cancel();
    hide();
    refresh();
  });
}

void Improvements::refresh() {
  start_->setEnabled(work_.busy() || (document_->can_reconstruct() && document_->can_preview()));
  start_->setText(work_.busy() ? "Stop" : "Improve");
  for (const auto& [key, box] : switches_) {
    const io::Json value = document_->settings().value(
        io::Json::json_pointer("/corrections/" + key.substr(key.find('.') + 1)), io::Json());
    box->setChecked(!value.is_null() && value != false && value != 0);
  }
}

void Improvements::start() {
  show_message("Trying each correction…", "muted");
  work_.start([this, source = document_->source(), settings = document_->settings(),
               live = document_->live()](const std::stop_token& stop, const Background::Post& post) {
    post([this, trials = app::try_corrections(source, settings, *live, app::host_context({}, stop))] {
      work_.cancel();
      adopt(trials);
    });
  });
}

void Improvements::show_message(const QString& words, const char* tone) {
  switches_.clear();
  delete content_;
  content_ = card(column({named(paragraph(words, tone), "Improve remarks")}, 6, 3));
  layout()->addWidget(content_);
  show();
}

void Improvements::adopt(const std::vector<app::Trial>& trials) {
  std::vector<ScanDocument::Edit> edits{{"corrections.auto", ""}};
  QStringList reasons;
  for (const app::Trial& trial : trials) {
    if (trial.value.empty()) {
      reasons << text("{} is left off, since {}.", trial.label, trial.outcome);
    } else {
      edits.emplace_back(trial.key, trial.value);
    }
  }
  const std::size_t helpful = edits.size() - 1;
  show_message(helpful == 0 ? "No further correction helps."
                            : text("{} of {} corrections help:", helpful, trials.size()),
               "");
  content_->findChild<QLabel*>()->setToolTip(Qt::convertFromPlainText(reasons.join('\n')));
  for (const app::Trial& trial : trials) {
    if (!trial.value.empty()) add_row(trial);
  }
  document_->edit("Improve", edits);
  if (helpful > 0) Q_EMIT comparison_wanted("");
}

void Improvements::add_row(const app::Trial& trial) {
  const QString name = to_qt(trial.label);
  auto* box = named(new QCheckBox(name), "Improve " + name, "Turns this correction on or off");
  auto* compare =
      named(new QToolButton, "Compare " + name, "Shows the slice without it, beside the slice with it");
  compare->setText("Compare");
  content_->layout()->addWidget(
      holder(row({column({box, paragraph(to_qt(trial.outcome), "muted")}, 0, 0), compare})));
  switches_.emplace_back(trial.key, box);
  connect(box, &QCheckBox::clicked, this,
          [=, this](bool on) { document_->edit(name, {{trial.key, on ? trial.value : ""}}); });
  connect(box, &QCheckBox::toggled, compare, &QWidget::setEnabled);
  connect(compare, &QToolButton::clicked, this, [=, this] { Q_EMIT comparison_wanted(name); });
}

}  // namespace recon::gui
