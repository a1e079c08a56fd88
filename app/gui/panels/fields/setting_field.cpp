#include "app/gui/panels/fields/setting_field.hpp"

#include <QCheckBox>
#include <QCollator>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QToolButton>
#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/field_guard.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/number_edit.hpp"

namespace recon::gui {
namespace {

using io::Json;

/// Formats a value as a person would type it: text without quotes, and lists without brackets.
QString plain(const Json& value) {
  const auto one = [](const Json& item) {
    return item.is_number() ? text("{:.10g}", item.get<double>())
                            : to_qt(item.is_string() ? item.get<std::string>() : item.dump());
  };
  QStringList items;
  for (const Json& item : value)
    items << one(item);  // A single value is its own only item, and null has none.
  return items.join("; ");
}

class SwitchField final : public SettingField {
 public:
  SwitchField(const io::Key& key, ScanDocument& document) : SettingField(key, document) {
    set_editors({box_});
    connect(box_, &QCheckBox::clicked, this, [this](bool on) { commit(on); });
  }
  void show_value(const Json& given, const Json& fallback) override {
    box_->setChecked((given.is_null() ? fallback : given) == true);
  }

 private:
  QCheckBox* box_ = new QCheckBox;
};

/// Edits a setting that is off, or on with an amount. Unless one is typed, that is measured or the usual one.
class AmountField final : public SettingField {
 public:
  AmountField(const io::Key& key, ScanDocument& document, bool is_measured)
      : SettingField(key, document), is_measured_(is_measured) {
    box_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    if (!is_measured) edit_->set_default(key.usual);
    set_editors({box_, edit_});
    connect(box_, &QCheckBox::clicked, this, [this](bool on) { commit(on ? turned_on() : turned_off()); });
    connect(edit_, &NumberEdit::changed, this, [this] {
      const std::string words = edit_->text().trimmed().toStdString();
      if (const auto number = edit_->number()) {
        commit(*number);
      } else if (!words.empty() || box_->isChecked()) {
        commit(words.empty() ? turned_on() : Json(words));
      }
    });
  }
  void show_value(const Json& given, const Json& fallback) override {
    const Json& shown = given.is_null() && is_chosen_for_user() ? fallback : given;
    box_->setChecked(!shown.is_null() && shown != false && shown != 0);
    edit_->show_text(given.is_boolean() ? QString() : plain(given));
    if (is_measured_)
      edit_->set_default(fallback.is_number() ? std::optional(fallback.get<double>()) : std::nullopt);
  }

 private:
  [[nodiscard]] bool is_chosen_for_user() const {
    return io::setting_in(document().settings(), {.section = key().section, .name = "auto", .help = {}}) ==
           true;
  }
  [[nodiscard]] Json turned_on() const {
    return is_measured_ && key().usual != kTrueIsAuto ? Json("auto") : Json(true);
  }
  [[nodiscard]] Json turned_off() const { return is_chosen_for_user() ? Json(false) : Json(); }

  bool is_measured_;
  QCheckBox* box_ = new QCheckBox;
  NumberEdit* edit_ = new NumberEdit(0);
};

class ChoiceField final : public SettingField {
 public:
  ChoiceField(const io::Key& key, ScanDocument& document, Json choices)
      : SettingField(key, document), choices_(std::move(choices)) {
    for (const Json& choice : choices_)
      box_->addItem(choice.is_null() ? "none" : plain(choice).replace('_', ' '));
    set_editors({box_});
    connect(box_, &QComboBox::activated, this, [this](int index) { commit(choices_[index]); });
  }
  void show_value(const Json& given, const Json& fallback) override {
    const auto found = std::ranges::find(choices_, given.is_null() ? fallback : given);
    box_->setCurrentIndex(found == choices_.end() ? -1 : static_cast<int>(found - choices_.begin()));
  }

 private:
  Json choices_;
  QComboBox* box_ = new QComboBox;
};

class NumbersField final : public SettingField {
 public:
  NumbersField(const io::Key& key, ScanDocument& document, std::size_t count, bool whole)
      : SettingField(key, document) {
    const std::string unit = app::unit_of(key);
    const double fine_step = unit == "px" ? 0.1 : 0.05;
    const double step = whole ? 1 : fine_step;
    for (std::size_t n = 0; n < count; ++n) {
      // Lengths and levels come in any magnitude, so they step by their own digits.
      edits_.push_back(
          new NumberEdit(!whole && (key.bound == Bound::positive || unit.ends_with("mm")) ? 0 : step));
      if (count > 1) edits_.back()->setButtonSymbols(QAbstractSpinBox::NoButtons);
      connect(edits_.back(), &NumberEdit::changed, this, [this] {
        if (!unfinished()) commit(value());
      });
    }
    set_editors({edits_.begin(), edits_.end()});
  }

  void show_value(const Json& stated, const Json& fallback) override {
    if (stated.is_null() && unfinished()) return;
    const Json given = as_one_if_equal(stated);
    // One number may stand for all, and then the first is the default of the others.
    fallback_ = key().one_for_all && given.is_number() ? given : fallback;
    for (std::size_t n = 0; n < edits_.size(); ++n) {
      edits_[n]->show_text(plain(given.is_array() || n == 0 ? part(given, n) : Json()));
      const Json otherwise = part(fallback_, n);
      edits_[n]->set_default(otherwise.is_number() ? std::optional(otherwise.get<double>()) : std::nullopt);
    }
  }

 private:
  /// Shows equal numbers as one, so that a change of the first does not silently make pixels or voxels
  /// oblong.
  [[nodiscard]] Json as_one_if_equal(const Json& value) const {
    const bool typing =
        std::any_of(edits_.begin() + 1, edits_.end(), [](const QWidget* edit) { return edit->hasFocus(); });
    const bool equal =
        value.is_array() && !value.empty() && std::ranges::count(value, value[0]) == std::ssize(value);
    return key().one_for_all && equal && !typing ? value[0] : value;
  }

  /// Returns whether the user is still filling in numbers that have no default.
  [[nodiscard]] bool unfinished() const {
    const Json now = value();
    return now.is_array() && std::ranges::count(now, Json("")) > 0 &&
           std::ranges::any_of(edits_, &QWidget::hasFocus);
  }

  static Json part(const Json& value, std::size_t n) {
    if (!value.is_array()) return value;
    return n < value.size() ? value[n] : Json();
  }

  [[nodiscard]] Json value() const {
    Json parts = Json::array();
    for (const NumberEdit* edit : edits_) {
      const std::string words = edit->text().trimmed().toStdString();
      const auto number = edit->number();
      parts.push_back(words.empty() ? Json() : Json(words));
      if (number) parts.back() = *number;
    }
    const auto empty = std::count(parts.begin(), parts.end(), Json());
    if (empty == std::ssize(parts)) return {};
    if (parts[0] == "auto") return parts[0];
    if (parts.size() == 1 || (key().one_for_all && empty == std::ssize(parts) - 1 && !parts[0].is_null()))
      return parts[0];
    for (std::size_t n = 0; n < parts.size(); ++n) {
      if (parts[n].is_null()) parts[n] = part(fallback_, n).is_null() ? Json("") : part(fallback_, n);
    }
    return parts;
  }

  std::vector<NumberEdit*> edits_;
  Json fallback_;
};

/// Edits names of files, or a list of numbers. Items are split by semicolons, and numbers also by spaces.
class TextField final : public SettingField {
 public:
  enum class Kind : std::uint8_t { numbers, file, files };

  TextField(const io::Key& key, ScanDocument& document, Kind kind)
      : SettingField(key, document), kind_(kind) {
    edit_->setMaxLength(1 << 24);
    edit_->setPlaceholderText("none");
    connect(edit_, &QLineEdit::editingFinished, this, [this] {
      if (!edit_->isModified()) return;
      edit_->setModified(false);
      commit(value());
    });
    if (kind == Kind::numbers) {
      set_editors({edit_});
      return;
    }
    auto* browse = new QToolButton;
    browse->setText("…");
    connect(browse, &QToolButton::clicked, this, &TextField::choose);
    set_editors({edit_, browse});
  }

  void show_value(const Json& given, const Json& /*fallback*/) override {
    const bool changed = std::exchange(shown_, given) != given;
    if (edit_->text() == plain(given) || (edit_->hasFocus() && edit_->isModified() && !changed)) return;
    edit_->setText(plain(given));
    edit_->setCursorPosition(0);
  }

 private:
  [[nodiscard]] Json value() const {
    Json items = Json::array();
    const QString words =
        kind_ == Kind::numbers ? edit_->text().replace(", ", ";").replace(' ', ';') : edit_->text();
    for (const QString& word : words.split(';', Qt::SkipEmptyParts)) {
      bool is_number = false;
      const double number = word.toDouble(&is_number);
      items.push_back(kind_ == Kind::numbers && is_number ? Json(number)
                                                          : Json(to_path(word.trimmed()).string()));
    }
    if (items.empty()) return {};
    return items.size() == 1 && (kind_ != Kind::numbers || items[0] == "auto") ? items[0] : items;
  }

  void choose() {
    const QDir folder(to_qt(document().source().folder));
    const QString title = edit_->accessibleName();
    QStringList names = kind_ == Kind::files
                            ? QFileDialog::getOpenFileNames(this, title, folder.path())
                            : QStringList{QFileDialog::getOpenFileName(this, title, folder.path())};
    if (names.join("").isEmpty()) return;
    QCollator by_number;
    by_number.setNumericMode(true);
    std::ranges::sort(names, by_number);
    for (QString& name : names) name = folder.relativeFilePath(name);
    edit_->setText(names.join("; "));
    commit(value());
  }

  Kind kind_;
  QLineEdit* edit_ = new QLineEdit;
  Json shown_;
};

/// Shows a row of numbers for each view, which is too much to type. It can only be removed.
class TableField final : public SettingField {
 public:
  TableField(const io::Key& key, ScanDocument& document) : SettingField(key, document) {
    remove_->setText("Remove");
    set_editors({size_, remove_});
    connect(remove_, &QToolButton::clicked, this, [this] { commit({}); });
  }
  void show_value(const Json& given, const Json& /*fallback*/) override {
    size_->setText(given.is_null() ? "none" : text("{} views", given.size()));
    remove_->setEnabled(!given.is_null());
  }

 private:
  QLabel* size_ = label();
  QToolButton* remove_ = new QToolButton;
};

template <class Value>
SettingField* field_for(const io::Key& key, ScanDocument& document, bool optional = false) {
  if constexpr (requires(Value value) { value.has_value(); }) {
    return field_for<typename Value::value_type>(key, document, true);
  } else if constexpr (requires(Value value) { value.automatic; }) {
    if (std::is_same_v<Value, OrAuto<double>> && key.usual > 0) return new AmountField(key, document, true);
    return field_for<decltype(Value::value)>(key, document);
  } else if constexpr (std::is_same_v<Value, bool>) {
    return new SwitchField(key, document);
  } else if constexpr (std::is_enum_v<Value>) {
    using io::words_for;
    Json choices = words_for(Value{});
    if (optional) choices.insert(choices.begin(), Json());
    return new ChoiceField(key, document, std::move(choices));
  } else if constexpr (std::is_arithmetic_v<Value>) {
    if (key.usual > 0) return new AmountField(key, document, false);
    if (key.name == "rotate_deg") return new ChoiceField(key, document, {0, 90, 180, 270});
    return new NumbersField(key, document, 1, std::is_integral_v<Value>);
  } else if constexpr (std::is_same_v<Value, io::FileSet> || std::is_same_v<Value, std::string>) {
    return new TextField(key, document,
                         std::is_same_v<Value, std::string> ? TextField::Kind::file : TextField::Kind::files);
  } else if constexpr (requires(Value value) { value.front().front(); }) {
    return new TableField(key, document);
  } else if constexpr (requires(Value value) { value.clear(); }) {
    return new TextField(key, document, TextField::Kind::numbers);
  } else {
    return new NumbersField(key, document, Value{}.size(), std::is_integral_v<typename Value::value_type>);
  }
}

}  // namespace

QLayout* field_row(const QString& name, const std::vector<QWidget*>& editors, const QString& unit) {
  QLabel* title = label(name);
  QLabel* after = label(unit, "muted");
  title->setFixedWidth(title->fontMetrics().horizontalAdvance("Source to detector") + 4);
  title->setBuddy(editors.front());
  after->setFixedWidth(after->fontMetrics().horizontalAdvance("/mm") + 2);
  QBoxLayout* line = row({title}, 0, 3);
  for (QWidget* editor : editors) {
    const bool stretches = editor->sizePolicy().horizontalPolicy() != QSizePolicy::Fixed;
    if (stretches) editor->setMinimumWidth(24);
    guard_field(*editor);
    line->addWidget(editor, stretches ? 1 : 0);
  }
  const auto as_number = [](QWidget* editor) { return qobject_cast<NumberEdit*>(editor); };
  if (std::ranges::count_if(editors, as_number) == 1)
    as_number(*std::ranges::find_if(editors, as_number))->step_by_dragging(*title);
  line->addWidget(after);
  return line;
}

SettingField::SettingField(const io::Key& key, ScanDocument& document)
    : key_(key),
      document_(&document),
      problem_(paragraph("", "bad")),
      help_(paragraph(to_qt(app::with_labels(std::string(key.help))), "muted")) {
  problem_->setObjectName(to_qt(key.path() + ":problem"));
}

std::vector<SettingField*> SettingField::make_all(ScanDocument& document) {
  std::vector<SettingField*> fields;
  const io::ScanSettings types;
  io::for_each_setting(types, [&]<class Value>(const io::Key& key, const Value&) {
    if (!key.is_record) fields.push_back(field_for<Value>(key, document));
  });
  return fields;
}

void SettingField::set_editors(const std::vector<QWidget*>& editors) {
  const QString name = to_qt(app::label_of(key_));
  setToolTip(help_->text() + "\nIn the scan file: " + to_qt(key_.path()));
  setStatusTip(name + ": " + help_->text());
  for (int n = 0; QWidget* editor : editors) {
    editor->setObjectName(to_qt(key_.path()) + (n > 0 ? QString(":%1").arg(n) : QString()));
    editor->setAccessibleName(editors.size() > 1 ? QString("%1 %2").arg(name).arg(n + 1) : name);
    ++n;
  }
  setLayout(column({field_row(name, editors, to_qt(app::unit_of(key_))), help_, problem_}, 0, 2));
  help_->hide();
  problem_->hide();
}

void SettingField::show_problem(const QString& problem) {
  problem_->setText(problem);
  problem_->setVisible(!problem.isEmpty());
}

void SettingField::commit(const Json& value) {
  document_->edit(to_qt(app::label_of(key_)),
                  {{key_.path(), value.is_null() ? "" : io::compact_text(value)}});
}

}  // namespace recon::gui
