#include "app/gui/panels/manual_window.hpp"

#include <QAbstractTextDocumentLayout>
#include <QComboBox>
#include <QDialog>
#include <QDir>
#include <QImage>
#include <QLineEdit>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

/// Qt would shrink a wide picture by dropping pixels, which makes a screenshot's words illegible.
class ManualBrowser final : public QTextBrowser {
 public:
  QVariant loadResource(int type, const QUrl& name) override {
    QVariant resource = QTextBrowser::loadResource(type, name);
    if (type != QTextDocument::ImageResource) return resource;
    const QImage picture = QImage::fromData(resource.toByteArray());
    const double room = contentsRect().width() - verticalScrollBar()->sizeHint().width() -
                        2 * document()->documentMargin() - 8;
    const int pixels = qRound(room * devicePixelRatio());
    return picture.width() > pixels ? picture.scaledToWidth(pixels, Qt::SmoothTransformation) : picture;
  }
};

/// Sets the headings apart, makes the pictures fit the page, and goes to the heading that the address names.
void settle_page(QTextBrowser& browser, const QUrl& address) {
  QTextBlock target;
  for (QTextBlock block = browser.document()->begin(); block.isValid(); block = block.next()) {
    const QString anchor =
        block.text().toLower().remove(QRegularExpression("[^a-z0-9 _-]")).replace(' ', '-');
    if (QTextBlockFormat format = block.blockFormat(); format.headingLevel() > 0) {
      format.setTopMargin(18);
      format.setBottomMargin(6);
      QTextCursor(block).setBlockFormat(format);
      if (anchor == address.fragment()) target = block;
    }
    for (const QTextLayout::FormatRange& part : block.textFormats()) {
      QTextImageFormat picture = part.format.toImageFormat();
      if (!picture.isValid()) continue;
      picture.setMaximumWidth(QTextLength(QTextLength::PercentageLength, 100));
      QTextCursor cursor(block);
      cursor.setPosition(block.position() + part.start);
      cursor.setPosition(cursor.position() + part.length, QTextCursor::KeepAnchor);
      cursor.setCharFormat(picture);
    }
  }
  if (!target.isValid()) return;
  const QAbstractTextDocumentLayout* layout = browser.document()->documentLayout();
  browser.verticalScrollBar()->setMaximum(
      qRound(layout->blockBoundingRect(browser.document()->lastBlock()).bottom()));
  browser.verticalScrollBar()->setValue(qRound(layout->blockBoundingRect(target).top()));
}

}  // namespace

void show_manual(QWidget& parent, const std::filesystem::path& folder) {
  auto* window = named(new QDialog(&parent), "Manual");
  window->setToolTip({});
  window->setWindowTitle("recon's manual");
  window->setAttribute(Qt::WA_DeleteOnClose);
  auto* browser = named(new ManualBrowser, "Manual page");
  browser->setToolTip({});
  browser->setOpenExternalLinks(true);
  browser->document()->setDocumentMargin(18);
  auto* pages = named(new QComboBox, "Manual pages", "Goes to another page");
  for (const QFileInfo& page : QDir(to_qt(folder)).entryInfoList({"*.md"}))
    pages->addItem(page.baseName().replace('-', ' '), QUrl::fromLocalFile(page.filePath()));
  auto* search = named(new QLineEdit, "Find on this page");
  search->setPlaceholderText("Find on this page");
  QPushButton* back = button("Back", "Goes to the page before");
  back->setAutoDefault(false);
  window->setLayout(column({row({back, pages, {}, search}), {browser, 1}}, 8));
  window->resize(QSize(940, 760).boundedTo(parent.size()));

  QObject::connect(back, &QPushButton::clicked, browser, &QTextBrowser::backward);
  QObject::connect(pages, &QComboBox::activated, browser,
                   [=] { browser->setSource(pages->currentData().toUrl()); });
  QObject::connect(search, &QLineEdit::returnPressed, browser, [=] {
    if (browser->find(search->text())) return;
    browser->moveCursor(QTextCursor::Start);
    browser->find(search->text());
  });
  QObject::connect(browser, &QTextBrowser::sourceChanged, browser, [=](const QUrl& address) {
    pages->setCurrentText(QFileInfo(address.path()).baseName().replace('-', ' '));
    settle_page(*browser, address);
  });
  window->show();
  browser->setSource(QUrl::fromLocalFile(to_qt(folder / "app.md")));
  if (pages->count() == 0)
    browser->setPlainText("The manual is not installed. It belongs in " + to_qt(folder));
}

}  // namespace recon::gui
