//! Sorts runs into groups that tell the same story.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hangproof_trace::Verdict;

use super::findings::Finding;
use super::inputs::Input;
use super::runner::{End, Outcome};
use super::text::without_numbers;

/// In the order of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Hang,
    /// It spun and then ended, or had no verdict in `hang` at the time limit.
    Slow,
    Crash,
    Ran,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Hang, Kind::Slow, Kind::Crash, Kind::Ran];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Hang => "hang",
            Kind::Slow => "slow",
            Kind::Crash => "crash",
            Kind::Ran => "ran",
        }
    }

    pub fn count(self, groups: &[Group]) -> usize {
        groups.iter().filter(|group| group.kind == self).map(|group| group.runs.len()).sum()
    }
}

pub struct Run<'a> {
    pub input: &'a Input,
    pub kind: Kind,
    pub outcome: Outcome,
}

impl<'a> Run<'a> {
    pub fn new(input: &'a Input, outcome: Outcome, hang: &[Verdict]) -> Run<'a> {
        let kind = match (outcome.end, &outcome.finding) {
            (End::Settled | End::Timeout, Some(finding)) if hang.contains(&finding.verdict) => Kind::Hang,
            (End::Settled | End::Timeout, _) | (End::Status(0), Some(_)) => Kind::Slow,
            (End::Status(0), None) => Kind::Ran,
            (End::Status(_) | End::Signal(_) | End::Unreadable, _) => Kind::Crash,
        };
        Run { input, kind, outcome }
    }

    /// The finding by which it is grouped. A crash goes by its status and message instead.
    pub fn finding(&self) -> Option<&Finding> {
        self.outcome.finding.as_ref().filter(|_| self.kind != Kind::Crash)
    }

    pub fn message(&self) -> Option<&str> {
        match self.kind {
            Kind::Crash => self.outcome.clues.crash_line(),
            _ => self.outcome.clues.warning.as_deref().filter(|_| self.outcome.finding.is_none()),
        }
    }
}

pub struct Group<'a> {
    pub kind: Kind,
    /// Never empty. The smallest input comes first.
    pub runs: Vec<Run<'a>>,
}

impl Group<'_> {
    pub fn example(&self) -> &Run<'_> {
        &self.runs[0]
    }
}

/// Within a kind, the largest group comes first.
pub fn sort(mut runs: Vec<Run>) -> Vec<Group> {
    runs.sort_by_key(|run| (run.input.bytes, &run.input.path));
    let mut groups = BTreeMap::new();
    for run in runs {
        let place = run.finding().map(|finding| (finding.verdict.name(), finding.loop_key()));
        let crash = (run.kind == Kind::Crash).then_some(run.outcome.end);
        let key = (run.kind, place, crash, run.message().map(without_numbers));
        groups.entry(key).or_insert_with(|| Group { kind: run.kind, runs: Vec::new() }).runs.push(run);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (group.kind, Reverse(group.runs.len())));
    groups
}
