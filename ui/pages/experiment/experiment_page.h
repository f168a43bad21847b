#pragma once

#include "ui/pages/experiment/config_saver.h"

#include <QWidget>

class QLabel;

namespace trainyard::ui {

class ConfigEditor;
class FederationActions;
class ModelPicker;
class Navigator;
class Notifier;
class PreviewPane;
class TrainController;
class WorkspaceEditor;
class WorkspaceWatcher;

// A configuration beside what it will do, with the ways to train it.
class ExperimentPage : public QWidget {
    Q_OBJECT

public:
    struct Services {
        TrainController& trainer;
        WorkspaceWatcher& workspace;
        WorkspaceEditor& editor;
        Navigator& navigator;
        Notifier& notifier;
    };

    explicit ExperimentPage(const Services& services);

    ConfigDocument& document() { return m_document; }
    // Commits the field being typed, then does as ConfigSaver::leave.
    bool leave(const std::function<void()>& retry);

    // Reveals the form's field for this key and puts the focus on it. Call it once the page is showing.
    void showField(const std::string& key);
    // For when the data has changed, as by a correction.
    void updatePreview();

    QList<QAction*> fileActions() const { return {m_import, m_save, m_saveAs}; }
    QList<QAction*> editActions() const { return {m_undo, m_redo}; }
    QList<QAction*> trainingActions() const { return {m_train, m_queue, m_sweep, m_crossValidate}; }
    QList<QAction*> federationActions() const;

signals:
    // After each opening or edit that leaves a valid configuration.
    void configChanged(const trainyard::Config& config);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void makeActions();
    void connectPreview();
    std::optional<QString> pickBaseModel();
    void refresh();
    void save(bool underNewName);
    void train();
    void queue();
    void sweep();
    void crossValidate();

    Services m_services;
    ConfigDocument m_document;
    ConfigSaver m_saver;
    std::optional<std::string> m_textInTraining;
    QLabel* m_title;
    QLabel* m_place;
    ConfigEditor* m_editor;
    PreviewPane* m_preview = nullptr;
    ModelPicker* m_picker = nullptr;
    FederationActions* m_federation = nullptr;
    QAction* m_import = nullptr;
    QAction* m_save = nullptr;
    QAction* m_saveAs = nullptr;
    QAction* m_undo = nullptr;
    QAction* m_redo = nullptr;
    QAction* m_train = nullptr;
    QAction* m_queue = nullptr;
    QAction* m_sweep = nullptr;
    QAction* m_crossValidate = nullptr;
};

}
