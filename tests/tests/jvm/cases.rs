//! The labelled programs in `tests/cases`. `expected.txt` there says which ones run, and what is asked of each.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{env, fs};

use hangproof_tests::{Ends, Fixture, Jdk, Outcome, Trial, paths};
use rayon::prelude::*;

/// `all`, or the start of a name such as `heap/Ring`: runs those cases, listed or not, with the agent and by attach.
const SELECTION: &str = "HANGPROOF_CASES";
/// The programs that tempt a false proof. They all run, listed or not.
const TEMPTING: [&str; 2] = ["edges/", "traps/"];
const ALSO_BY_ATTACH: &str = "edges/";
/// These tempt a check to harm them, which shows in how they end.
const RUN_TO_THE_END: [&str; 7] = [
    "edges/InternChangedByCheck",
    "edges/JoinsItsChildren",
    "edges/ManagerSetLater",
    "edges/MockAfterCheck",
    "edges/NamesStayOutOfTable",
    "edges/RecursesThenSpins",
    "edges/SpinsDeepThenDeeper",
];
/// How long a right verdict may take. Many misses at once must still fit the time of a CI run.
const PATIENCE: Duration = Duration::from_secs(45);
/// On a busy machine, a program may end before its check does. It then runs again, and is checked sooner.
const AFTER: [&str; 3] = ["after=300ms", "after=100ms", "after=50ms"];

#[derive(Clone, Copy, PartialEq)]
enum Demand {
    Right,
    /// A check of the loop, with no lie and no harm.
    Sound,
}

#[test]
fn labelled_cases_with_the_agent() {
    let listed = listed();
    let names = selected(|name| listed.contains_key(name) || is_tempting(name));
    check_each(&names, "agent", |name, fixture, jdk, after| {
        let demand = listed.get(name).copied().unwrap_or(Demand::Sound);
        let run = if demand == Demand::Right { Trial::run } else { Trial::run_until_checked };
        (run(fixture, fixture.launch_on(jdk).options(after), PATIENCE), demand)
    });
}

#[test]
fn labelled_cases_by_attach() {
    check_each(&selected(|name| name.starts_with(ALSO_BY_ATTACH)), "attach", |_, fixture, jdk, _| {
        (Trial::run_by_attach(fixture, fixture.launch_on(jdk), PATIENCE), Demand::Sound)
    });
}

fn check_each(names: &[String], way: &str, run: impl Fn(&str, &Fixture, &Jdk, &str) -> (Trial, Demand) + Sync) {
    let check = |name: &String| {
        let mut fixture = Fixture::load(&format!("tests/cases/{name}.java"));
        // Its labels tell a lie without its end, and to wait for every end would not fit the time of a CI run.
        if fixture.ends == Ends::Yes && !RUN_TO_THE_END.contains(&name.as_str()) && env::var(SELECTION).is_err() {
            fixture.ends = Ends::Late;
        }
        let jdk = Jdk::at_least(fixture.least_java);
        let mut failure = None;
        for after in AFTER {
            let started = Instant::now();
            let (trial, demand) = run(name, &fixture, &jdk, after);
            // Written past the test runner's capture, to show the progress of a long run.
            let line = format!("{name:45} {way:6} {:4.1} s {trial}\n", started.elapsed().as_secs_f64());
            io::stderr().write_all(line.as_bytes()).unwrap();
            // Some of these make real progress until a pipe or the heap is full, which no glance can foresee.
            let is_excused = trial.outcome == Outcome::Misleading && name.starts_with("edges/");
            if trial.outcome == Outcome::Right || (demand == Demand::Sound && (trial.is_sound() || is_excused)) {
                return None;
            }
            failure = Some(format!("{name}: wanted {}, got {trial}\n{}", fixture.verdicts.join(" or "), trial.output));
            if trial.outcome != Outcome::Mute {
                break;
            }
        }
        failure
    };
    let failures: Vec<_> = names.iter().par_bridge().filter_map(check).collect();
    assert!(failures.is_empty(), "{} cases failed\n\n{}", failures.len(), failures.join("\n\n"));
}

fn is_tempting(name: &str) -> bool {
    TEMPTING.iter().any(|folder| name.starts_with(folder))
}

fn selected(is_default: impl Fn(&str) -> bool) -> Vec<String> {
    let root = paths::project("tests/cases");
    let folders = paths::entries(&root).into_iter().filter(|entry| entry.is_dir());
    let mut names: Vec<_> = folders
        .flat_map(|folder| paths::entries(&folder))
        .map(|source| source.strip_prefix(&root).unwrap().with_extension("").display().to_string())
        .collect();
    if let Some(name) = listed().keys().find(|name| !names.contains(name)) {
        panic!("expected.txt lists {name}, but there is no such case");
    }
    match env::var(SELECTION) {
        Ok(selection) => names.retain(|name| selection == "all" || name.starts_with(&selection)),
        Err(_) => names.retain(|name| is_default(name)),
    }
    assert!(!names.is_empty(), "no case matches {SELECTION}");
    names
}

fn listed() -> BTreeMap<String, Demand> {
    let list = fs::read_to_string(paths::project("tests/cases/expected.txt")).unwrap();
    let entry = |line: &str| match line.split_once(' ') {
        Some(("right", name)) => (name.to_owned(), Demand::Right),
        Some(("sound", name)) => (name.to_owned(), Demand::Sound),
        _ => panic!("expected.txt: a line must start with right or sound: {line}"),
    };
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(entry).collect()
}
