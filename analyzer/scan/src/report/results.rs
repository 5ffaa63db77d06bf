//! All that one scan found.

use super::finding::Finding;
use crate::code::input::Skipped;

#[derive(Default)]
pub struct Scan {
    pub classes: usize,
    /// One for each loop, in the order of the input.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
}

/// The findings that a developer should look at, the likeliest bugs first.
pub(super) fn shown(findings: &[Finding], shows_all: bool) -> Vec<&Finding> {
    let is_shown = |finding: &&Finding| finding.concern.is_some_and(|concern| shows_all || concern.is_suspect());
    let mut shown: Vec<&Finding> = findings.iter().filter(is_shown).collect();
    shown.sort_by_key(|finding| finding.concern);
    shown
}
