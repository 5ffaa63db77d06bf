//! How fast the recorders record, and what probes cost beside JaCoCo's.

use hangproof_tests::{Fixture, Jdk, Launch, paths};

use crate::idle::library_workload;
use crate::measure::{Spread, agent_flag, interleaved};

const JACOCO: &str = "org.jacoco.agent-0.8.14-runtime.jar";
const ROUNDS: &str = "20";

pub fn recording(runs: usize) {
    println!("Millions of bytecodes that reach the analyzer in a second");
    let meter = paths::executable().with_file_name("examples/recording_meter");
    let programs: [(&str, &[&str]); 3] = [
        ("java/probes/Hashing", &[]),
        ("java/probes/Hashing", &["calls"]),
        ("cases/interpreters/RhinoRingInterpreted", &[]),
    ];
    for (path, arguments) in programs {
        let rate = |options: &str| {
            let launch = Fixture::load(&format!("tests/{path}.java")).launch().args(arguments);
            let jvm = launch.options(&format!("after=1s,on-hang=exit,analyzer={},{options}", meter.display())).start();
            let output = jvm.process.wait_for_exit().expect_status(77);
            output.stderr.lines().find_map(|line| line.parse::<f64>().ok()).unwrap()
        };
        let (steps, probes): (Vec<_>, Vec<_>) = (0..runs).map(|_| (rate(""), rate("instrument=*"))).unzip();
        println!(
            "{path} {arguments:?}: step {:.1}, armed probes {:.1}",
            Spread::from_iter(steps),
            Spread::from_iter(probes)
        );
    }
}

pub fn dormant(runs: usize) {
    println!("The process's CPU time over that without any agent");
    for name in ["rhino", "h2"] {
        let launch = || library_workload(&Jdk::preferred(), name, ROUNDS);
        let jacoco = format!("-javaagent:{}=output=none", paths::jar(JACOCO).display());
        let launches = [launch(), launch().flag(&agent_flag("after=1h,instrument=*")), launch().flag(&jacoco)];
        let used = interleaved(runs, launches.map(Launch::words));
        let ratio = |other: usize| Spread::from_iter(used.iter().map(|it| it[other].cpu_seconds / it[0].cpu_seconds));
        println!("{name:5} dormant probes {:.2}, JaCoCo {:.2}", ratio(1), ratio(2));
    }
}
