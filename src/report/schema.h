#pragma once

#include "diagnose/result.h"

// The fields of the JSON report, stated once for the writer and the reader. `io(key, member)` is a field that is always
// there, and `io.derived(key, value)` one that only scripts read. A reader leaves a member alone if its key is absent.
namespace tileprobe::schema {

inline constexpr std::int64_t kVersion = 1;

void fields(auto& io, Location& location) {
  io.path("file", location.file);
  io("line", location.line);
}

void fields(auto& io, Related& related) {
  fields(io, related.location);
  io("role", related.role);
}

void fields(auto& io, Finding& finding) {
  io("cause", finding.cause);
  io("location", finding.location);
  if (finding.cause == Cause::compiler_pass) io.repeated_in("location", "pass", finding.evidence);
  io("label", finding.label);
  io("callers", finding.callers);
  io("related", finding.related);
  io("message", finding.message);
  io("seen", finding.seen);
  io("fix", finding.fix);
  io("confirmed", finding.confirmed);
  io("experiment", finding.experiment);
  io("evidence", finding.evidence);
  io.unless_empty("patch", finding.patch);
}

void fields(auto& io, Obstacle& obstacle) {
  io("kind", obstacle.kind);
  io("message", obstacle.message);
  io("location", obstacle.location);
}

void fields(auto& io, Pattern& pattern) {
  io("kind", pattern.kind);
  if (pattern.kind == PatternKind::periodic) io("period", pattern.period);
  if (pattern.kind == PatternKind::shifted) io("shift", pattern.shift);
  if (pattern.kind == PatternKind::scaled) io("factor", pattern.factor);
  if (pattern.kind == PatternKind::rounding) io("precision", pattern.precision);
  if (pattern.kind == PatternKind::tail) io("per_row", pattern.per_row);
  if (pattern.kind == PatternKind::tail || pattern.kind == PatternKind::block) {
    io("begin", pattern.begin);
    io("end", pattern.end);
  }
  io("description", pattern.description);
}

void fields(auto& io, Mismatch& mismatch) {
  io("index", mismatch.index);
  io("flat", mismatch.flat);
  io("actual", mismatch.actual);
  io("golden", mismatch.golden);
  io("actual_text", mismatch.actual_text);
  io("golden_text", mismatch.golden_text);
}

void fields(auto& io, SpecialValues& values) {
  io("zeros", values.zeros);
  io("nans", values.nans);
  io("infinities", values.infinities);
}

void fields(auto& io, ErrorMap& map) {
  io("by_rows", map.by_rows);
  io("line_length", map.line_length);
  io("cell_height", map.cell_height);
  io("cell_width", map.cell_width);
  io("wrong", map.wrong);
}

void fields(auto& io, Provenance& provenance) {
  io("sentence", provenance.sentence);
  io("store", provenance.store);
  io("evidence", provenance.evidence);
}

void fields(auto& io, Suspect& suspect) {
  io("cause", suspect.cause);
  io("symptom", suspect.symptom);
  io("check", suspect.check);
}

void fields(auto& io, cause::OpError& op) {
  io("call", op.call);
  io("location", op.location);
  io("error", op.error);
}

void fields(auto& io, Criterion& criterion) {
  io("name", criterion.name);
  io("value", criterion.value);
  io("relation", criterion.relation);
  io("limit", criterion.limit);
  io("met", criterion.met);
  io("advisory", criterion.advisory);
}

void fields(auto& io, Acceptance& acceptance) {
  io("name", acceptance.standard);
  io("passed", acceptance.passed);
  io("rule", acceptance.rule);
  io("criteria", acceptance.criteria);
  io("hidden", acceptance.hidden);
}

void fields(auto& io, Comparison& comparison) {
  const auto share = static_cast<double>(comparison.mismatches) / static_cast<double>(comparison.count);
  io("name", comparison.name);
  io.derived("passed", comparison.mismatches == 0);
  io("shape", comparison.shape);
  io("actual_dtype", comparison.actual_dtype);
  io("golden_dtype", comparison.golden_dtype);
  io("rtol", comparison.tolerance.rtol);
  io("atol", comparison.tolerance.atol);
  io("equal_nan", comparison.tolerance.equal_nan);
  io("count", comparison.count);
  io("mismatches", comparison.mismatches);
  io.derived("share", comparison.count == 0 ? 0.0 : share);
  io("runs", comparison.runs);
  io("max_abs", comparison.max_abs);
  io("mean_abs", comparison.mean_abs);
  io("max_rel", comparison.max_rel);
  io("cosine", comparison.cosine);
  io("first_mismatch", comparison.first_mismatch);
  io("last_mismatch", comparison.last_mismatch);
  io("worst_mismatch", comparison.worst_mismatch);
  io("actual_values", comparison.actual_values);
  io("golden_values", comparison.golden_values);
  io("patterns", comparison.patterns);
  io("map", comparison.map);
}

void fields(auto& io, ComparisonResult& result) {
  fields(io, result.comparison);
  io("location", result.location);
  io("golden_source", result.golden_source);
  io("provenance", result.provenance);
  io("suspects", result.suspects);
  io.if_present("growth", result.growth);
  io.if_present("standard", result.acceptance);
  if (result.acceptance) io.derived("passed", result.passed());
}

void fields(auto& io, Experiment& experiment) {
  io("name", experiment.name);
  io("change", experiment.change);
  io("result", experiment.result);
  io("conclusion", experiment.conclusion);
}

void fields(auto& io, Glimpse& glimpse) {
  io("dtype", glimpse.dtype);
  io("count", glimpse.count);
  io("least", glimpse.least);
  io("greatest", glimpse.greatest);
  io("nonfinite", glimpse.nonfinite);
  io("values", glimpse.values);
}

void fields(auto& io, Sighting& sighting) {
  io("location", sighting.location);
  io("call", sighting.call);
  io("launch", sighting.launch);
  io("core", sighting.core);
  io("tile", sighting.tile);
  io("operands", sighting.operands);
  io("result", sighting.result);
}

void fields(auto& io, Replayed::Output& output) {
  io("name", output.name);
  io("saved_hash", output.saved_hash);
  io("hash", output.hash);
}

void fields(auto& io, Replayed& replay) {
  io("kernel", replay.kernel);
  io("same_bits", replay.same_bits);
  io("outputs", replay.outputs);
}

void fields(auto& io, Reduced::Change& change) {
  io("name", change.name);
  io("before", change.before);
  io("after", change.after);
}

void fields(auto& io, Reduced& reduction) {
  io("changes", reduction.changes);
  io("extent", reduction.extent);
  io("command", reduction.command);
  io("bundle", reduction.bundle);
  io("verified", reduction.is_verified);
  io("cut_bundle", reduction.cut_bundle);
  io("cut", reduction.cut);
}

void fields(auto& io, Swept::Run& run) {
  io("value", run.value);
  io("why", run.why);
  io("result", run.result);
  io("detail", run.detail);
}

void fields(auto& io, Swept::Axis& axis) {
  io("name", axis.name);
  io("runs", axis.runs);
  io("begins", axis.begins);
  io("in_common", axis.in_common);
}

void fields(auto& io, Swept& sweep) {
  io("axes", sweep.axes);
  io("diagnosed", sweep.diagnosed);
}

void fields(auto& io, StageResult& stage) {
  io("kernel", stage.kernel);
  io("name", stage.name);
  io("result", stage.result);
  io("detail", stage.detail);
}

void fields(auto& io, Aligned::Row& row) {
  io("part", row.part);
  io("actual", row.actual);
  io("golden", row.golden);
  io("result", row.result);
  io("input_error", row.input_error);
  io("output_error", row.output_error);
  io("from_statistics", row.from_statistics);
  io("detail", row.detail);
}

void fields(auto& io, Aligned& network) {
  io("first_wrong", network.first_wrong);
  io("first_nan", network.first_nan);
  io("first_infinity", network.first_infinity);
  io("first_unmet", network.first_unmet);
  io("operators", network.operators);
}

void fields(auto& io, Report& report) {
  io.derived("schema", kVersion);
  io("verdict", report.verdict);
  io("summary", report.summary);
  io("findings", report.findings);
  io("notes", report.notes);
  io("suppressed", report.suppressed);
  io("obstacles", report.obstacles);
  io("launches", report.launches);
  io("comparisons", report.comparisons);
  io("assumptions", report.assumptions);
  io("experiments", report.experiments);
  io("watched", report.watched);
  io.if_present("replay", report.replay);
  io.if_present("reduction", report.reduction);
  io.if_present("sweep", report.sweep);
  io.if_present("stages", report.stages);
  io.if_present("network", report.network);
  io.if_present("chain", report.chain);
  if (!report.chain || report.findings.empty()) return;
  for (const auto& [key, value] : report.findings.front().evidence) {
    if (key == "counterexample") std::visit([&](const auto& held) { io.derived("counterexample", held); }, value);
  }
}

}  // namespace tileprobe::schema
