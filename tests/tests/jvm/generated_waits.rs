//! Seeded concurrent programs, whose fate is known by running them. No wait that ends may be called `deadlock`.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{env, thread};

use hangproof_tests::{Fixture, Jdk};
use rayon::prelude::*;

/// How many programs to run, if not the few of every test run.
const COUNT_VARIABLE: &str = "HANGPROOF_WAITING_PROGRAMS";
const PROGRAMS: usize = 240;
/// How many share a JVM, in turn.
const BATCHES: [usize; 6] = [1, 2, 7, 20, 30, 60];
const LATE: Duration = Duration::from_millis(600);

#[derive(Default)]
struct Fate {
    proved: BTreeSet<String>,
    blocked: BTreeSet<String>,
    woken: BTreeSet<String>,
}

#[test]
fn no_generated_wait_that_ends_is_a_deadlock() {
    let count = env::var(COUNT_VARIABLE).map_or(PROGRAMS, |count| count.parse().unwrap());
    let firsts = BATCHES.iter().cycle().scan(0, |next, &size| Some((std::mem::replace(next, *next + size), size)));
    let batches: Vec<_> = firsts.take_while(|&(first, _)| first < count).enumerate().collect();
    let fates: Vec<Fate> = batches.into_par_iter().map(|(number, (first, size))| run(number, first, size)).collect();

    let all = |part: fn(&Fate) -> &BTreeSet<String>| fates.iter().flat_map(part).collect::<BTreeSet<_>>();
    let (proved, blocked, woken) = (all(|it| &it.proved), all(|it| &it.blocked), all(|it| &it.woken));
    let woken_later = blocked.intersection(&woken).count();
    let left = blocked.iter().filter(|it| !woken.contains(*it) && !proved.contains(*it)).count();
    println!(
        "{count} programs: {} waits proved, {woken_later} blocked and woken later, {left} blocked to the end",
        proved.len()
    );
    assert_eq!(proved.intersection(&woken).collect::<Vec<_>>(), Vec::<&&String>::new());
    assert!(proved.len() > count / 10 && woken_later > 0, "{} proofs, {woken_later} temptations", proved.len());
}

fn run(number: usize, first: usize, size: usize) -> Fate {
    // Each size of batch comes on both JDKs, with the agent and by attach.
    let round = number / BATCHES.len() + number;
    let jdk = if round.is_multiple_of(2) { Jdk::preferred() } else { Jdk::at_least(25) };
    let is_by_attach = round % 4 >= 2;
    let arguments = [first, size, LATE.as_millis() as usize].map(|number| number.to_string());
    let launch = Fixture::load("tests/java/waits/Generated.java")
        .launch_on(&jdk)
        .args(&arguments.each_ref().map(String::as_str));
    let launch = launch.options("after=10s,blocked-after=100ms,pause=2s");
    let jvm = if is_by_attach { launch.start_without_agent() } else { launch.start() };
    jvm.process.wait_for("its start", || jvm.process.output().stdout.contains("started").then_some(()));
    // The longest chain has four late steps.
    for _ in 0..4 {
        if is_by_attach {
            // A program that is alone may have ended.
            jvm.attach(&["--after", "100ms", "--pause", "2s"]);
        }
        thread::sleep(LATE);
    }
    let (findings, output) = (jvm.findings(), jvm.process.output());
    assert!(!jvm.has_crashed() && !output.stderr.contains("internal error"), "from seed {first}: {output}");
    let named = |verdict| {
        let names = findings.iter().filter(|it| it.verdict() == verdict).flat_map(|it| it.threads());
        names.filter(|name| name.starts_with("wait ")).map(str::to_owned).collect()
    };
    Fate {
        proved: named("deadlock"),
        blocked: named("blocked"),
        woken: output.stdout.lines().map(str::to_owned).collect(),
    }
}
