//! Runs a labelled fixture, and compares what happened with its labels.

use std::fmt;
use std::time::Duration;

use crate::{DEADLINE, Ends, Finding, Fixture, Launch, Output, poll};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Right,
    /// True, but less than could be proved.
    Weak,
    Miss,
    /// No finding at all.
    Mute,
    /// A false claim.
    Lie,
    /// The program crashed, or did not end as it does alone.
    Harm,
}

/// One run of a fixture.
pub struct Trial {
    pub outcome: Outcome,
    pub findings: Vec<Finding>,
    pub output: Output,
}

impl Trial {
    /// A program that ends is run to its end. Any other is run until its right finding, or for `patience`.
    pub fn run(fixture: &Fixture, launch: Launch, patience: Duration) -> Trial {
        let mut jvm = launch.start();
        jvm.process.close_input();
        let must_end = fixture.ends == Ends::Yes;
        poll(if must_end { DEADLINE } else { patience }, || {
            let is_decided = !must_end && jvm.findings().iter().any(|finding| is_right(fixture, finding));
            (is_decided || jvm.process.status().is_some()).then_some(())
        });
        let (output, findings) = (jvm.process.output(), jvm.findings());
        Trial { outcome: judge(fixture, &findings, &output, jvm.has_crashed()), findings, output }
    }

    #[track_caller]
    pub fn expect_right(fixture: &Fixture, launch: Launch) -> Trial {
        let trial = Trial::run(fixture, launch, DEADLINE);
        assert_eq!(trial.outcome, Outcome::Right, "{}: {trial}\n{}", fixture.source.display(), trial.output);
        trial
    }

    pub fn is_sound(&self) -> bool {
        !matches!(self.outcome, Outcome::Lie | Outcome::Harm)
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let findings: Vec<_> = self.findings.iter().map(Finding::to_string).collect();
        write!(formatter, "{:?} [{}]", self.outcome, findings.join(", "))
    }
}

fn judge(fixture: &Fixture, findings: &[Finding], output: &Output, has_crashed: bool) -> Outcome {
    let is_weak = |finding: &Finding| matches!(finding.verdict(), "stuck" | "overflow") && !lists(fixture, finding);
    if findings.iter().enumerate().any(|(index, finding)| is_lie(fixture, finding, index + 1 == findings.len())) {
        Outcome::Lie
    } else if has_crashed || !ended_as_alone(fixture, output) {
        Outcome::Harm
    } else if findings.iter().any(|finding| is_right(fixture, finding)) {
        Outcome::Right
    } else if findings.iter().any(is_weak) {
        Outcome::Weak
    } else if findings.is_empty() {
        Outcome::Mute
    } else {
        Outcome::Miss
    }
}

fn lists(fixture: &Fixture, finding: &Finding) -> bool {
    fixture.verdicts.iter().any(|verdict| verdict == finding.verdict())
}

fn is_right(fixture: &Fixture, finding: &Finding) -> bool {
    lists(fixture, finding) && (fixture.loops.is_empty() || fixture.loops.contains(&finding.place()))
}

fn is_lie(fixture: &Fixture, finding: &Finding, is_last: bool) -> bool {
    let is_hang = |verdict: &String| verdict == "infinite" || verdict == "stuck";
    match finding.verdict() {
        _ if lists(fixture, finding) => false,
        "infinite" => true,
        "stuck" | "overflow" => fixture.ends == Ends::Yes || !fixture.verdicts.iter().any(is_hang),
        // It may be about another loop, such as one in the program's start-up.
        "finite" if fixture.loops.is_empty() => is_last,
        "finite" => fixture.loops.contains(&finding.place()),
        _ => false,
    }
}

fn ended_as_alone(fixture: &Fixture, output: &Output) -> bool {
    match fixture.ends {
        Ends::Yes => output.status == Some(0),
        Ends::Late => matches!(output.status, None | Some(0)) || output.stderr.contains("OutOfMemoryError"),
        Ends::No => output.status.is_none(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ENDLESS: &str = "tests/cases/papers/FiftyToSixtyCycle.java";
    const ENDING: &str = "tests/cases/traps/ExitByNaN.java";

    /// Each finding is a verdict, which is about the fixture's loop unless it ends in " elsewhere".
    #[track_caller]
    fn check(path: &str, findings: &[&str], status: Option<i32>, expected: Outcome) {
        let fixture = Fixture::load(path);
        let (class, method) = fixture.loops[0].rsplit_once('.').unwrap();
        let finding = |text: &&str| {
            let (verdict, method) = text.split_once(' ').unwrap_or((text, method));
            Finding { json: json!({"verdict": verdict, "loop": {"class": class, "method": method}}) }
        };
        let findings: Vec<_> = findings.iter().map(finding).collect();
        let output = Output { status, stdout: String::new(), stderr: String::new() };
        assert_eq!(judge(&fixture, &findings, &output, false), expected);
    }

    #[test]
    fn only_the_labelled_verdict_in_the_labelled_loop_is_right() {
        check(ENDLESS, &["finite elsewhere", "unknown", "infinite"], None, Outcome::Right);
        check(ENDLESS, &["infinite elsewhere"], None, Outcome::Miss);
        check(ENDLESS, &["stuck"], None, Outcome::Weak);
        check(ENDLESS, &[], None, Outcome::Mute);
    }

    #[test]
    fn a_false_claim_is_a_lie_even_beside_the_right_one() {
        check(ENDLESS, &["finite", "infinite"], None, Outcome::Lie);
        check(ENDING, &["infinite elsewhere", "finite"], Some(0), Outcome::Lie);
        check(ENDING, &["stuck"], Some(0), Outcome::Lie);
    }

    #[test]
    fn a_changed_ending_is_harm() {
        check(ENDLESS, &["infinite"], Some(1), Outcome::Harm);
        check(ENDING, &["finite"], None, Outcome::Harm);
    }
}
