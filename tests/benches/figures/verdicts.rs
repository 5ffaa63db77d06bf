//! How long a check takes, and how it grows.

use std::fs;
use std::time::{Duration, Instant};

use hangproof_tests::{Finding, Fixture, Jdk, Jvm, Launch, Process, hangproof, paths, poll};

use crate::measure::{Spread, megabytes, program, usage};

const PATIENCE: Duration = Duration::from_secs(15);
/// A loop is back at full speed once it keeps this share of its rate over so many samples.
const FULL_SPEED: (f64, usize) = (0.8, 3);

fn case(name: &str) -> Fixture {
    Fixture::load(&format!("tests/cases/{name}.java"))
}

fn millis(finding: &Finding) -> f64 {
    finding.json["millis"].as_f64().unwrap()
}

fn right_finding(fixture: &Fixture, jvm: &Jvm) -> Option<Finding> {
    let is_right = |it: &Finding| fixture.verdicts.iter().any(|verdict| verdict == it.verdict());
    let is_placed = |it: &Finding| fixture.loops.is_empty() || fixture.has_loop_in(&it.place());
    let found = || jvm.findings().into_iter().find(|it| is_right(it) && is_placed(it));
    poll(PATIENCE, || found().map(Some).or(jvm.process.status().map(|_| None))).flatten()
}

/// Each case that must be right runs once.
pub fn cases(runs: usize) {
    let (list, mut checks, mut dumps) =
        (fs::read_to_string(paths::project("tests/cases/expected.txt")).unwrap(), vec![], vec![]);
    let names: Vec<_> = list.lines().filter_map(|line| line.strip_prefix("right ")).collect();
    for fixture in names.iter().map(|name| case(name)) {
        let jdk = Jdk::at_least(fixture.least_java);
        let jvm = fixture.launch_on(&jdk).start();
        match right_finding(&fixture, &jvm) {
            Some(finding) => checks.push(millis(&finding)),
            None => println!("{} was not decided in time", fixture.source.display()),
        }
        let start = Instant::now();
        let has_dumped =
            Process::start(jdk.tool("jstack").arg(jvm.process.id().to_string())).wait_for_exit().status == Some(0);
        dumps.extend(has_dumped.then(|| 1000.0 * start.elapsed().as_secs_f64()));
    }
    let count = checks.len();
    println!("{count} of {} cases right: {} ms from the start of the check", names.len(), Spread::from_iter(checks));
    println!("jstack on the same JVMs: {} ms", Spread::from_iter(dumps));
    for name in ["interpreters/RhinoRingInterpreted", "interpreters/RhinoRingCompiled"] {
        let check = |_| millis(&right_finding(&case(name), &case(name).launch().options("after=1s").start()).unwrap());
        println!("{name}: {} ms", Spread::from_iter((0..runs).map(check)));
    }
}

pub fn attach(runs: usize) {
    for name in ["papers/CircularListSearch", "library/HashMapTreeBinShared"] {
        let visit = |_| {
            let jvm = case(name).launch().start_without_agent();
            std::thread::sleep(Duration::from_secs(1));
            let start = Instant::now();
            jvm.attach(&[]).expect_status(77);
            1000.0 * start.elapsed().as_secs_f64()
        };
        println!("{name}: {} ms for the whole command", Spread::from_iter((0..runs).map(visit)));
    }
}

/// A long period takes several checks, of which this counts the one that succeeds.
pub fn sizes(runs: usize) {
    for kind in ["ring", "period"] {
        for length in ["1000", "10000", "100000", "1000000"] {
            let check = |_| {
                let jvm = program("Sized").launch().args(&[kind, length]).start();
                let finding = jvm.wait_for_verdict("infinite");
                (millis(&finding), megabytes(jvm.analyzers()[0].as_raw_nonzero().get() as u32, "VmHWM:"))
            };
            let (times, sizes): (Vec<_>, Vec<_>) = (0..runs).map(check).unzip();
            let (time, size) = (Spread::from_iter(times), Spread::from_iter(sizes));
            println!("{kind:6} {length:>7}: {time} ms, the analyzer's peak {size} MB");
        }
    }
}

pub fn replay(runs: usize) {
    let sized = |kind| program("Sized").launch().args(&[kind, "1000000"]);
    for (name, launch) in [("period", sized as fn(_) -> Launch), ("ring", sized)] {
        let jvm = launch(name).options("save=saved,on-hang=exit").start();
        jvm.process.wait_for_exit().expect_status(77);
        let trace = paths::entries(&jvm.folder().join("saved")).pop().unwrap().join("trace.hpt");
        let log = Process::run(hangproof().env("HANGPROOF_LOG", "info").arg("analyze").arg(&trace)).stderr;
        let executed = log.split_once(" instructions were executed").unwrap().0.rsplit(' ').next().unwrap();
        let words = [paths::executable().into(), "analyze".into(), "--hang=unknown".into(), trace.into()];
        let rate = |_| executed.parse::<f64>().unwrap() / 1e6 / usage(&words).cpu_seconds;
        println!(
            "{name} of a million: {} million bytecodes a second of CPU time",
            Spread::from_iter((0..runs).map(rate))
        );
    }
}

/// From the last moment at which the loop stood still.
pub fn recovery(runs: usize) {
    let recover = |_| {
        let output = program("Paced").launch().options("after=1500ms").start().finish().expect_status(0);
        assert!(output.stderr.contains("FINITE"), "{}", output.stderr);
        let samples: Vec<(f64, f64)> = output
            .stdout
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap()))
            .collect();
        let rate = |run: &[(f64, f64)]| (run[run.len() - 1].1 - run[0].1) / (run[run.len() - 1].0 - run[0].0);
        let before: Vec<_> = samples.iter().copied().filter(|(time, _)| (500.0..1300.0).contains(time)).collect();
        let (full, (share, count)) = (rate(&before), FULL_SPEED);
        let stall = samples.windows(2).rposition(|pair| rate(pair) < full / 100.0).unwrap();
        let back = samples[stall..].windows(count + 1).find(|run| rate(run) >= share * full);
        back.map_or(f64::INFINITY, |run| run[0].0 - samples[stall + 1].0)
    };
    println!("A finite loop is back at full speed after {} ms", Spread::from_iter((0..runs).map(recover)));
}
