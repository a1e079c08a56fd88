#pragma once

// These functions make lines of text that several commands print.

#include <string>

#include "app/core/output/report.hpp"

namespace recon::cli {

/// Returns a label, padded so that the values of several lines align, then the text and a line end.
std::string labelled(std::string_view label, std::string_view text);

std::string describe_scan(const io::OpenScan& scan, std::string_view kind);
const char* length_unit(const io::OpenScan& scan);
std::string describe_grid(const VolumeGrid& grid, const char* unit);
/// Returns an empty string for FDK.
std::string describe_method(const MethodOptions& method);
std::string describe_plan(const PlanSummary& plan);
std::string describe_inspection(const Findings& findings);
/// Returns a line for each key, and one for the method and the direction.
std::string describe_findings(const app::GeometryFindings& findings);
/// Returns a line for each correction that is on.
std::string describe_corrections(const app::Report& report);
/// Describes how many voxels differ, where, and by how much.
std::string describe_difference(const Difference& difference);

}  // namespace recon::cli
