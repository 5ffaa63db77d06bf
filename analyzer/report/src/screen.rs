//! The findings of one round, together.

use hangproof_trace::Verdict;
use hangproof_trace::event::Report;

use crate::finding::{Finding, thread_names};

/// Whoever attaches has no use for a loop that is over before they have read about it.
const BRIEF_SECONDS: f64 = 2.0;

/// One report for the threads that have the same verdict in the same loop, the worst first.
pub fn reports(findings: &[&Finding]) -> Vec<(Verdict, Report)> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for &finding in findings {
        let is_alike = |group: &&mut Vec<&Finding>| {
            finding.place.is_some() && (group[0].verdict, group[0].loop_key()) == (finding.verdict, finding.loop_key())
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups.sort_by_key(|group| Verdict::ALL.iter().position(|&verdict| verdict == group[0].verdict));
    let report = |group: &[&Finding]| Report { text: group[0].text(group), json: group[0].json(group) };
    groups.iter().map(|group| (group[0].verdict, report(group))).collect()
}

/// The same with one line for all healthy threads, at the end. The only busy thread is shown whole, unless it is meant to be.
pub fn on_one_screen(findings: &[&Finding]) -> Vec<(Verdict, Report)> {
    let is_healthy = |finding: &&Finding| {
        let is_in_no_loop = finding.verdict == Verdict::Unknown && finding.place.is_none() && finding.about.is_none();
        let is_passing = is_in_no_loop || finding.seconds.is_some_and(|seconds| seconds < BRIEF_SECONDS);
        finding.is_by_design || is_passing && findings.len() > 1
    };
    let (healthy, others): (Vec<&Finding>, Vec<&Finding>) = findings.iter().copied().partition(is_healthy);
    let mut line = format!("hangproof: at work, with no sign of a hang: {}\n", thread_names(&healthy));
    let folded =
        reports(&healthy).into_iter().map(|(verdict, it)| (verdict, Report { text: std::mem::take(&mut line), ..it }));
    reports(&others).into_iter().chain(folded).collect()
}
