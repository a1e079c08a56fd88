#pragma once

#include <QUndoStack>
#include <functional>

namespace recon::gui {

/// Quick steps of one name that are a `gesture` are undone together.
enum class Step : std::uint8_t { single, gesture };

/// Calls `redo`, and adds it to the history with its inverse.
void take_step(QUndoStack& history, const QString& name, Step kind, std::function<void()> redo,
               std::function<void()> undo);

}  // namespace recon::gui
