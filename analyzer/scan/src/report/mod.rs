//! What a scan found, as text, JSON and SARIF. Nothing here can change a verdict.

mod finding;
mod inputs;
pub mod sarif;
mod sources;
pub mod text;
mod words;

pub use finding::{Concern, Finding, Verdict};
pub use sources::Sources;

/// The findings that a developer should look at, the likeliest bugs first.
fn shown(findings: &[Finding], shows_all: bool) -> Vec<&Finding> {
    let is_shown = |finding: &&Finding| finding.concern.is_some_and(|concern| shows_all || concern.is_suspect());
    let mut shown: Vec<&Finding> = findings.iter().filter(is_shown).collect();
    shown.sort_by_key(|finding| finding.concern);
    shown
}
