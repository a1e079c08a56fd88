#include "app/gui/panels/fields/hardening_slider.hpp"

#include <nlohmann/json.hpp>

#include "app/gui/panels/fields/setting_field.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/scan/settings_json.hpp"

namespace recon::gui {
namespace {

/// The weight grows with the square of the position, so that small ones are easy to set.
constexpr int kPositions = 100;
constexpr double kLargestWeight = 4;

QString polynomial_words(const io::Json& terms) {
  QString words;
  for (std::size_t power = 0; terms.is_array() && power < terms.size(); ++power) {
    const double weight = terms[power].is_number() ? terms[power].get<double>() : 0;
    if (weight == 0) continue;
    if (!words.isEmpty() || weight < 0) words += weight < 0 ? " − " : " + ";
    if (std::abs(weight) != 1 || power == 0) words += text("{:.3g}", std::abs(weight));
    if (power > 0) words += 'p' + QString("  ²³⁴⁵⁶⁷").mid(static_cast<int>(power), 1).trimmed();
  }
  return words;
}

}  // namespace

HardeningSlider::HardeningSlider(ScanDocument& document)
    : document_(&document),
      slider_(slider("Beam hardening", "Move it until one material is as bright inside as at its rim")),
      terms_(named(label("", "muted"), "Hardening terms", "What becomes of each line integral p")) {
  named(automatic_, "Automatic hardening", "Measures it; for a sample of one or two materials");
  slider_->setRange(0, kPositions);
  automatic_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  terms_->setAlignment(Qt::AlignRight);
  setLayout(column({field_row("Beam hardening", {slider_, automatic_}, ""), terms_}, 0, 0));

  connect(slider_, &QSlider::valueChanged, this, [this](int position) {
    const double weight = rounded(kLargestWeight * std::pow(position / double{kPositions}, 2), 4);
    commit(position == 0 ? "" : io::compact_text({0, 1, weight}));
  });
  connect(automatic_, &QCheckBox::clicked, this, [this](bool on) { commit(on ? "\"auto\"" : ""); });
  for (const auto signal : {&ScanDocument::edited, &ScanDocument::analysed})
    connect(&document, signal, this, &HardeningSlider::refresh);
}

void HardeningSlider::commit(const std::string& value) {
  document_->edit("Beam hardening", {{"corrections.beam_hardening", value}});
}

void HardeningSlider::refresh() {
  const io::Key key{.section = "corrections", .name = "beam_hardening", .help = {}};
  io::Json terms = io::setting_in(document_->settings(), key);
  if (terms == true) terms = "auto";
  automatic_->setChecked(terms == "auto");
  const auto& live = document_->live();
  const bool is_measured =
      terms == "auto" ||
      (terms.is_null() && document_->settings().contains("/corrections/auto"_json_pointer));
  if (is_measured && (!live || document_->analysing())) return;
  if (is_measured) terms = live->scan().settings.corrections.at<OrAuto<std::vector<double>>>(key.name).value;

  const double square =
      terms.is_array() && terms.size() > 2 && terms[2].is_number() ? terms[2].get<double>() : 0;
  QString words = polynomial_words(terms);
  if (is_measured &&
      live->scan().settings.corrections.at<std::optional<std::vector<double>>>("dense_hardening"))
    words += ", and terms for the dense parts";
  terms_->setText(words == "p" && !automatic_->isChecked() ? "" : words);
  const QSignalBlocker quiet(slider_);
  slider_->setValue(qRound(kPositions * std::sqrt(std::clamp(square / kLargestWeight, 0.0, 1.0))));
}

}  // namespace recon::gui
