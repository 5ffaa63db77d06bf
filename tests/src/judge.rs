//! Runs a labelled fixture, and compares what happened with its labels.

use std::fmt;
use std::time::{Duration, Instant};

use crate::{DEADLINE, Ends, Finding, Fixture, Jvm, Launch, Output, poll};

/// How long a program runs undisturbed after `attach` has checked it.
const BETWEEN_VISITS: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Right,
    /// True, but less than could be proved.
    Weak,
    Miss,
    /// The loop was never checked.
    Mute,
    /// A `likely-` verdict that points the wrong way.
    Misleading,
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
        Trial::watch(fixture, launch.start(), patience, |jvm| jvm.findings().iter().any(|it| is_right(fixture, it)))
    }

    /// The same, but any finding about its loop will do.
    pub fn run_until_checked(fixture: &Fixture, launch: Launch, patience: Duration) -> Trial {
        let is_checked = |jvm: &Jvm| jvm.findings().iter().any(|it| is_check_of_loop(fixture, it));
        Trial::watch(fixture, launch.start(), patience, is_checked)
    }

    /// Starts the program with no flag, and attaches to it again and again. One that does not end is run until its loop
    /// has been checked, or for `patience`.
    pub fn run_by_attach(fixture: &Fixture, launch: Launch, patience: Duration) -> Trial {
        let mut next_visit = Instant::now();
        Trial::watch(fixture, launch.start_without_agent(), patience, |jvm| {
            let is_checked = || jvm.findings().iter().any(|finding| is_check_of_loop(fixture, finding));
            if Instant::now() >= next_visit {
                // A JVM that is still starting, or has just ended, refuses the visit. Only the findings count.
                let visit = jvm.attach(&["--after", "100ms"]);
                if visit.status == Some(0) && !is_checked() {
                    // A loop that sleeps is only checked on request.
                    jvm.attach(&["--after", "100ms", "--thread", fixture.thread.as_deref().unwrap_or("main")]);
                }
                next_visit = Instant::now() + if is_checked() { BETWEEN_VISITS } else { Duration::ZERO };
            }
            is_checked()
        })
    }

    fn watch(fixture: &Fixture, mut jvm: Jvm, patience: Duration, mut is_decided: impl FnMut(&Jvm) -> bool) -> Trial {
        jvm.process.close_input();
        let must_end = fixture.ends == Ends::Yes;
        poll(if must_end { DEADLINE } else { patience }, || {
            (jvm.process.status().is_some() || (is_decided(&jvm) && !must_end)).then_some(())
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

    /// Whether the loop was checked, and nothing false was said or done.
    pub fn is_sound(&self) -> bool {
        matches!(self.outcome, Outcome::Right | Outcome::Weak | Outcome::Miss)
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let findings: Vec<_> = self.findings.iter().map(Finding::to_string).collect();
        write!(formatter, "{:?} [{}]", self.outcome, findings.join(", "))
    }
}

fn judge(fixture: &Fixture, findings: &[Finding], output: &Output, has_crashed: bool) -> Outcome {
    let any = |test: fn(&Fixture, &Finding) -> bool| findings.iter().any(|finding| test(fixture, finding));
    // Another loop, such as one in the program's start-up, may well be finite. Without a label, the last one is meant.
    let is_the_loop = |index: usize| {
        if fixture.loops.is_empty() {
            index + 1 == findings.len()
        } else {
            fixture.has_loop_in(&findings[index].place())
        }
    };
    let any_unlisted = |test: fn(&Fixture, &Finding, bool) -> bool| {
        findings
            .iter()
            .enumerate()
            .any(|(index, it)| !lists(fixture, it.verdict()) && test(fixture, it, is_the_loop(index)))
    };
    if any_unlisted(is_lie) {
        Outcome::Lie
    } else if has_crashed || !ended_as_alone(fixture, output) {
        Outcome::Harm
    } else if any_unlisted(is_misleading) {
        Outcome::Misleading
    } else if any(is_right) {
        Outcome::Right
    } else if any(|fixture, finding| is_weaker(fixture, finding.verdict()) && is_placed(fixture, finding)) {
        Outcome::Weak
    } else if any(is_check_of_loop) {
        Outcome::Miss
    } else {
        Outcome::Mute
    }
}

fn lists(fixture: &Fixture, verdict: &str) -> bool {
    fixture.verdicts.iter().any(|listed| listed == verdict)
}

fn never_leaves(fixture: &Fixture) -> bool {
    fixture.ends != Ends::Yes && (lists(fixture, "infinite") || lists(fixture, "stuck"))
}

fn is_placed(fixture: &Fixture, finding: &Finding) -> bool {
    (fixture.loops.is_empty() || fixture.has_loop_in(&finding.place()))
        && fixture.thread.as_ref().is_none_or(|name| finding.names_thread(name))
}

fn is_right(fixture: &Fixture, finding: &Finding) -> bool {
    lists(fixture, finding.verdict()) && is_placed(fixture, finding)
}

/// A check may also end in one of the loop's callees, or before it has found any loop.
fn is_check_of_loop(fixture: &Fixture, finding: &Finding) -> bool {
    is_placed(fixture, finding) || finding.stack().any(|method| fixture.has_loop_in(method))
}

/// Whether a verdict is true of the fixture, though less than its label.
fn is_weaker(fixture: &Fixture, verdict: &str) -> bool {
    let goes_on = fixture.ends != Ends::Yes;
    match verdict {
        "stuck" | "overflow" => never_leaves(fixture),
        "likely-infinite" => never_leaves(fixture) || (goes_on && lists(fixture, "overflow")),
        "likely-finite" => lists(fixture, "finite"),
        "blocked" => goes_on && lists(fixture, "deadlock"),
        _ => false,
    }
}

fn is_lie(fixture: &Fixture, finding: &Finding, is_the_loop: bool) -> bool {
    match finding.verdict() {
        "finite" => is_the_loop,
        // It may be true of a thread that waits for the hung one.
        "deadlock" => fixture.ends != Ends::No && finding.names_thread(fixture.thread.as_deref().unwrap_or("main")),
        "infinite" => true,
        verdict if fixture.never.iter().any(|never| never == verdict) => true,
        "stuck" | "overflow" => !never_leaves(fixture),
        _ => false,
    }
}

fn is_misleading(fixture: &Fixture, finding: &Finding, is_the_loop: bool) -> bool {
    match finding.verdict() {
        verdict if is_weaker(fixture, verdict) => false,
        "likely-infinite" => true,
        "likely-finite" => is_the_loop && (never_leaves(fixture) || fixture.ends == Ends::No),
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

    /// A fixture with these labels, whose loop is in `Outer$Inner.spin`.
    fn labelled(labels: &str) -> Fixture {
        let folder = crate::paths::scratch();
        let source = folder.path().join("Outer.java");
        let lines: String = labels.split(", ").map(|label| format!("// {label}\n")).collect();
        std::fs::write(&source, lines + "// loop: Inner.spin\n").unwrap();
        Fixture::load(source.to_str().unwrap())
    }

    const ENDLESS: &str = "verdict: infinite, ends: no";
    const ENDING: &str = "verdict: finite, ends: yes";

    /// Each finding is a verdict on the thread `main`, which is about the fixture's loop unless it names a method.
    #[track_caller]
    fn check(labels: &str, findings: &[&str], status: Option<i32>, expected: Outcome) {
        let finding = |text: &&str| {
            let (verdict, method) = text.split_once(' ').unwrap_or((text, "spin"));
            let callers = if method == "callee" { vec!["pkg.Outer$Inner.spin(Outer.java:3)"] } else { vec![] };
            let place = json!({"class": "pkg.Outer$Inner", "method": method});
            Finding { json: json!({"verdict": verdict, "loop": place, "thread": {"name": "main"}, "stack": callers}) }
        };
        let findings: Vec<_> = findings.iter().map(finding).collect();
        let output = Output { status, stdout: String::new(), stderr: String::new() };
        assert_eq!(judge(&labelled(labels), &findings, &output, false), expected);
    }

    #[test]
    fn only_the_labelled_verdict_in_the_labelled_loop_and_thread_is_right() {
        check(ENDLESS, &["finite elsewhere", "unknown", "infinite"], None, Outcome::Right);
        check(ENDLESS, &["infinite callee"], None, Outcome::Miss);
        check(ENDLESS, &["stuck"], None, Outcome::Weak);
        check(ENDING, &["likely-finite"], Some(0), Outcome::Weak);
        check("verdict: infinite, ends: no, thread: main", &["infinite"], None, Outcome::Right);
        check("verdict: infinite, ends: no, thread: worker", &["infinite"], None, Outcome::Mute);
    }

    #[test]
    fn a_check_of_another_loop_does_not_count() {
        check(ENDING, &[], Some(0), Outcome::Mute);
        check(ENDING, &["unknown elsewhere"], Some(0), Outcome::Mute);
        check(ENDING, &["unknown"], Some(0), Outcome::Miss);
    }

    #[test]
    fn a_false_claim_is_a_lie_even_beside_the_right_one() {
        check(ENDLESS, &["finite", "infinite"], None, Outcome::Lie);
        check(ENDING, &["infinite elsewhere", "finite"], Some(0), Outcome::Lie);
        check(ENDING, &["stuck"], Some(0), Outcome::Lie);
        check(ENDING, &["deadlock"], Some(0), Outcome::Lie);
        check(ENDING, &["waiting"], Some(0), Outcome::Miss);
        check("verdict: finite, ends: yes, never: waiting", &["waiting", "finite"], Some(0), Outcome::Lie);
    }

    #[test]
    fn a_likely_verdict_must_point_the_right_way() {
        check(ENDING, &["likely-infinite"], Some(0), Outcome::Misleading);
        check(ENDLESS, &["likely-finite", "infinite"], None, Outcome::Misleading);
    }

    #[test]
    fn a_changed_ending_is_harm() {
        check(ENDLESS, &["infinite"], Some(1), Outcome::Harm);
        check(ENDING, &["finite"], None, Outcome::Harm);
    }
}
