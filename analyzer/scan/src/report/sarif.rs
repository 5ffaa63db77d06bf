//! The report in SARIF 2.1.0, for code-scanning services and IDEs.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde_json::{Value, json};

use super::finding::{Concern, Finding, Verdict};
use super::results::{Scan, shown};
use super::sources::{Sources, relative_path};
use hangproof_words::json_line;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const WEAKNESS: &str = "835";

pub fn report(scan: &Scan, sources: &Sources, shows_all: bool) -> String {
    let results: Vec<Value> = shown(&scan.findings, shows_all).into_iter().map(|it| result(it, sources)).collect();
    let skipped = scan
        .skipped
        .iter()
        .map(|it| json!({"level": "warning", "message": message(&format!("Skipped {}: {}", it.origin, it.reason))}));
    let rules = [
        rule(Verdict::NeverExits, "Once this loop is entered, it is never left."),
        rule(Verdict::HangsIf, "This loop never ends on some inputs."),
    ];
    let run = json!({
        "tool": {"driver": {"name": "hangproof", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "taxonomies": [{
            "name": "CWE",
            "organization": "MITRE",
            "taxa": [{"id": WEAKNESS, "name": "Loop with Unreachable Exit Condition ('Infinite Loop')"}],
        }],
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": skipped.collect::<Vec<_>>()}],
        "results": results,
    });
    json_line(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})) + "\n"
}

fn rule(verdict: Verdict, description: &str) -> Value {
    json!({
        "id": verdict.name(),
        "shortDescription": {"text": description},
        "relationships": [{"target": {"id": WEAKNESS, "toolComponent": {"name": "CWE"}}, "kinds": ["superset"]}],
        "properties": {"tags": ["correctness", format!("external/cwe/cwe-{WEAKNESS}")]},
    })
}

fn result(finding: &Finding, sources: &Sources) -> Value {
    let place = &finding.place;
    let name = format!("{}.{}", place.class, place.method);
    let mut location = json!({"logicalLocations": [{"fullyQualifiedName": name, "kind": "function"}]});
    if let Some(path) = sources.find(place).or_else(|| relative_path(place)) {
        location["physicalLocation"] = json!({"artifactLocation": {"uri": uri(&path)}});
        if let Some(line) = place.line.filter(|&line| line > 0) {
            location["physicalLocation"]["region"] = json!({"startLine": line});
        }
    }
    let level = match finding.concern {
        Some(Concern::Always | Concern::Arguments) => "error",
        Some(Concern::Internal | Concern::Extreme) => "warning",
        _ => "note",
    };
    let (claim, notes) = finding.sentences();
    json!({
        "ruleId": finding.verdict.name(),
        "level": level,
        "message": message(&[vec![format!("In {name}, {claim}.")], notes].concat().join("\n")),
        "locations": [location],
        "properties": {"concern": finding.concern},
    })
}

/// Square brackets would start a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn uri(path: &Path) -> String {
    let encode = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/-._~$".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let encoded: String = path.as_os_str().as_bytes().iter().map(encode).collect();
    if path.is_absolute() { format!("file://{encoded}") } else { encoded }
}
