//! The labelled programs in `tests/cases`. `expected.txt` there says which ones run, and what is asked of each.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, thread};

use hangproof_tests::{Fixture, Jdk, Outcome, Trial, paths};

/// `all`, or the start of a name such as `heap/Ring`: runs those cases, listed or not.
const SELECTION: &str = "HANGPROOF_CASES";
/// How long an endless program that need not be decided is watched for a lie.
const WATCH: Duration = Duration::from_secs(15);
/// How long a right verdict may take. Many misses at once must still fit the time of a CI run.
const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Clone, Copy, PartialEq)]
enum Demand {
    Right,
    /// No lie and no harm.
    Sound,
}

#[test]
fn labelled_cases() {
    let cases = selected();
    assert!(!cases.is_empty(), "no case matches {SELECTION}");
    let queue = Mutex::new(cases.into_iter());
    let next = || queue.lock().unwrap().next();
    let work = || std::iter::from_fn(next).filter_map(|(name, demand)| check(&name, demand).err()).collect::<Vec<_>>();
    let failures = thread::scope(|scope| {
        let second = scope.spawn(work);
        [work(), second.join().unwrap()].concat()
    });
    assert!(failures.is_empty(), "{} cases failed\n\n{}", failures.len(), failures.join("\n\n"));
}

fn check(name: &str, demand: Demand) -> Result<(), String> {
    // Written past the test runner's capture, to show the progress of a long run.
    let tell = |text: &str| io::stderr().write_all(format!("{name:45} {text}\n").as_bytes()).unwrap();
    let fixture = Fixture::load(&format!("tests/cases/{name}.java"));
    let Some(jdk) = Jdk::at_least(fixture.least_java) else {
        tell(&format!("not run: it needs JDK {}", fixture.least_java));
        return Ok(());
    };
    let trial = Trial::run(&fixture, fixture.launch_on(&jdk), if demand == Demand::Right { PATIENCE } else { WATCH });
    tell(&trial.to_string());
    if trial.outcome == Outcome::Right || (demand == Demand::Sound && trial.is_sound()) {
        Ok(())
    } else {
        Err(format!("{name}: wanted {}, got {trial}\n{}", fixture.verdicts.join(" or "), trial.output))
    }
}

fn selected() -> BTreeMap<String, Demand> {
    let listed = listed();
    let Ok(selection) = env::var(SELECTION) else { return listed };
    let root = paths::project("tests/cases");
    let folders = paths::entries(&root).into_iter().filter(|entry| entry.is_dir());
    folders
        .flat_map(|folder| paths::entries(&folder))
        .map(|source| source.strip_prefix(&root).unwrap().with_extension("").display().to_string())
        .filter(|name| selection == "all" || name.starts_with(&selection))
        .map(|name| {
            let demand = listed.get(&name).copied().unwrap_or(Demand::Sound);
            (name, demand)
        })
        .collect()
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
