//! What the agent, at its defaults, costs a busy and healthy program.

use std::thread;
use std::time::Duration;

use hangproof_tests::{Fixture, Jdk, Launch};

use crate::measure::{Spread, agent_flag, interleaved, megabytes, program};

const DEFAULTS: &str = "after=2s,show=hangs";
/// Long enough for two checks.
const WATCHED_TIME: Duration = Duration::from_secs(9);

fn launch(name: &str, jdk: &Jdk, arguments: &[&str]) -> Launch {
    Fixture::load(&format!("tests/java/programs/{name}.java")).launch_on(jdk).args(arguments).options(DEFAULTS)
}

pub fn work(runs: usize) {
    println!("The time with the agent over that without");
    let (jdk, mut sums) = (Jdk::preferred(), vec![[0.0; 2]; runs]);
    for name in ["numbers", "words", "grid", "map", "deflate", "parallel"] {
        let launch = || program("Working").launch_on(&jdk).flag("-Xmx2g").args(&[name]);
        let used = interleaved(runs, [launch(), launch().flag(&agent_flag(""))].map(Launch::words));
        for (sum, [plain, watched]) in sums.iter_mut().zip(&used) {
            *sum = [sum[0] + plain.seconds, sum[1] + watched.seconds];
        }
        println!(
            "{name:9} {:.2}",
            Spread::from_iter(used.iter().map(|[plain, watched]| watched.seconds / plain.seconds))
        );
    }
    println!("all six   {:.2}", Spread::from_iter(sums.iter().map(|[plain, watched]| watched / plain)));
}

pub fn neighbours(runs: usize) {
    let jdk = Jdk::preferred();
    let wait = |_| {
        let mut jvm = program("Working").launch_on(&jdk).args(&["locks"]).options(DEFAULTS).start();
        jvm.finish().stdout.trim().parse::<f64>().unwrap()
    };
    println!("The longest wait for a working thread's lock: {:.1} ms", Spread::from_iter((0..runs).map(wait)));

    let beside_stacks = |_| {
        let jvm = launch("Obstacles", &jdk, &["frames", "2000"]).start();
        jvm.process.wait_for("ready", || jvm.process.output().stdout.contains("ready").then_some(()));
        let before = megabytes(jvm.process.id(), "VmHWM:");
        let finding = jvm.wait_for_finding(|finding| finding.names_thread("ring") && finding.is_proof());
        [
            finding.json["pauses"]["all_micros"].as_f64().unwrap() / 1000.0,
            megabytes(jvm.process.id(), "VmHWM:") - before,
        ]
    };
    let costs: Vec<_> = (0..runs).map(beside_stacks).collect();
    let [stopped, grown] = [0, 1].map(|index| Spread::from_iter(costs.iter().map(|cost| cost[index])));
    println!("A proof beside 2,000 parked threads of 200 frames: all stop for {stopped:.1} ms, {grown} MB more");

    let peak = |_| {
        let jvm = launch("Service", &jdk, &["buffers"]).start();
        thread::sleep(WATCHED_TIME);
        megabytes(jvm.analyzers()[0].as_raw_pid() as u32, "VmHWM:")
    };
    println!("The analyzer's peak on a loop that allocates buffers: {} MB", Spread::from_iter((0..runs).map(peak)));
}
