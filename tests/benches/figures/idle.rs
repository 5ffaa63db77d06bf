//! What the agent costs while it checks nothing.

use std::time::{Duration, Instant};
use std::{fs, thread};

use hangproof_tests::{Fixture, Jdk, Jvm, Launch, paths};

use crate::measure::{Spread, agent_flag, interleaved, megabytes, program};

/// The watchdog samples as often as it does by default, but nothing comes due.
const NO_CHECK: &str = "after=1h";
const USUAL_WAITS: &str = "blocked-after=10s";
const WATCHED_TIME: Duration = Duration::from_secs(3);

pub fn library_workload(jdk: &Jdk, name: &str, rounds: &str) -> Launch {
    Fixture::load("tests/java/probes/Workloads.java").launch_on(jdk).args(&[name, rounds])
}

pub fn workloads(runs: usize) {
    println!("The process's CPU time with the agent over that without, and the same for two runs without");
    for jdk in Jdk::all() {
        for name in ["rhino", "h2", "javac", "allocation", "exceptions", "yields"] {
            let launch = || match name {
                "rhino" | "h2" => library_workload(&jdk, name, "3"),
                _ => program("Busy").launch_on(&jdk).args(&[name]),
            };
            if name == "yields" && jdk.release < 21 {
                continue;
            }
            let commands = [launch(), launch().flag(&agent_flag(NO_CHECK)), launch()].map(Launch::words);
            let used = interleaved(runs, commands);
            let ratio =
                |other: usize| Spread::from_iter(used.iter().map(|it| it[other].cpu_seconds / it[0].cpu_seconds));
            println!("JDK {} {name:11} {:.3}   noise {:.3}", jdk.release, ratio(1), ratio(2));
        }
    }
}

pub fn start_up(runs: usize) {
    for jdk in Jdk::all() {
        let launch = || program("Busy").launch_on(&jdk).args(&["nothing"]);
        let used = interleaved(10 * runs, [launch(), launch().flag(&agent_flag(""))].map(Launch::words));
        let millis = Spread::from_iter(used.iter().map(|[plain, watched]| 1000.0 * (watched.seconds - plain.seconds)));
        let resident = |start: fn(Launch) -> Jvm| {
            let jvm = ready(start(program("Crowded").launch_on(&jdk).args(&["1", "sleeps"])));
            thread::sleep(Duration::from_millis(500));
            assert!(jvm.helpers().is_empty(), "an idle agent has started a process");
            megabytes(jvm.process.id(), "VmRSS:")
        };
        let more =
            Spread::from_iter((0..runs).map(|_| resident(Launch::start) - resident(Launch::start_without_agent)));
        println!("JDK {}: {millis:.1} ms more to start and exit, {more:.1} MB more when idle, no process", jdk.release);
    }
}

pub fn watchdog(runs: usize) {
    for activity in ["sleeps", "works"] {
        let jvm =
            ready(program("Crowded").launch().args(&["2000", activity]).options(NO_CHECK).options(USUAL_WAITS).start());
        let tasks = paths::entries(format!("/proc/{}/task", jvm.process.id()).as_ref());
        let own =
            tasks.iter().find(|task| fs::read_to_string(task.join("comm")).is_ok_and(|name| name == "hangproof\n"));
        let nanos = || {
            let counts = fs::read_to_string(own.unwrap().join("schedstat")).unwrap();
            counts.split(' ').next().unwrap().parse::<f64>().unwrap()
        };
        let percent = |_| {
            let (start, before) = (Instant::now(), nanos());
            thread::sleep(WATCHED_TIME);
            100.0 * (nanos() - before) / start.elapsed().as_nanos() as f64
        };
        println!(
            "2,000 parked threads and one that {activity}: {:.2}% of a core",
            Spread::from_iter((0..runs).map(percent))
        );
    }
}

fn ready(jvm: Jvm) -> Jvm {
    jvm.process.wait_for("ready", || jvm.process.output().stdout.contains("ready").then_some(()));
    jvm
}
