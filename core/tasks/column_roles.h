#pragma once

#include "core/data/table.h"

namespace trainyard {

// The columns that each of columnKeys names, by their places in a table and in the setting's order.
class ColumnRoles {
public:
    ColumnRoles() = default;
    // Passes over the columns that the table lacks.
    ColumnRoles(const Table& table, const DataConfig& data, const Strings& keys);

    // The key that names the column, or an empty text.
    std::string keyOf(std::size_t column) const;
    std::vector<std::size_t> columnsOf(const std::string& key) const;
    bool empty() const { return m_roles.empty(); }
    bool hasAnswers() const;

    // Takes the column's role away, and gives it this one unless that is empty. Without `joinsOthers`, any other column
    // loses that role. A column of labels and one of targets exclude each other.
    void give(std::size_t column, const std::string& key, bool joinsOthers = false);
    // The setting's YAML value, with `references` for the columns.
    std::string yamlOf(const std::string& key, const std::vector<Column>& references) const;
    bool operator==(const ColumnRoles&) const = default;

private:
    std::vector<std::pair<std::size_t, std::string>> m_roles;
};

// What a key of columnKeys holds.
std::vector<Column> columnsNamedBy(const std::string& key, const DataConfig& data);
bool namesAnswers(const std::string& key);

}
