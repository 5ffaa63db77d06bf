//! Generated loops that use the models. `Fates.java` runs a twin of each, and no verdict may contradict its fate.
//! `HANGPROOF_MODEL_SEEDS=0..1000` runs those seeds on every JDK.

mod generator;

use std::collections::BTreeMap;
use std::ops::Range;
use std::{env, fs};

use generator::{Generated, generate};
use hangproof_tests::{Fixture, Jdk, NEWEST_TESTED, paths};

const PLACE_OF_LOOPS: &str = "    // The test puts the loops here.\n";
/// Whatever the verdict, the program is thrown on to its next loop.
const OPTIONS: &str = "after=100ms,hold=30s,ignore=main,on-hang=throw,grace=0s,\
    hang=infinite:stuck:waiting:overflow:finite:unknown";
const USUAL_SEEDS: u64 = 32;
const BATCH: u64 = 50;
const ENDLESS: [&str; 4] = ["infinite", "stuck", "waiting", "overflow"];

#[test]
fn no_loop_that_ends_is_proved_to_hang() {
    let chosen = env::var("HANGPROOF_MODEL_SEEDS").ok().map(|text| {
        let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
        range.expect("HANGPROOF_MODEL_SEEDS is a range, such as 0..1000")
    });
    let (jdks, mut tally) = (Jdk::all().into_iter().filter(|jdk| jdk.release <= NEWEST_TESTED), BTreeMap::new());
    let jdks: Vec<_> = jdks.collect();
    let share = USUAL_SEEDS / jdks.len() as u64;
    for (number, jdk) in (0..).zip(&jdks) {
        let seeds: Range<u64> = chosen.clone().unwrap_or(number * share..(number + 1) * share);
        for first in seeds.clone().step_by(BATCH as usize) {
            for outcome in judge(jdk, first..seeds.end.min(first + BATCH)) {
                *tally.entry(outcome).or_insert(0) += 1;
            }
        }
    }
    println!("by whether the twin ended, and by verdict: {tally:?}");
    // A few seeds are asked for to look into a failure, and are no fair sample.
    if chosen.is_none() {
        let ended: u64 = tally.iter().filter(|((ends, _), _)| *ends).map(|(_, count)| count).sum();
        assert!(ended >= 8, "too few loops that end were judged");
        assert!(tally.get(&(false, "infinite".to_owned())) >= Some(&1), "too few hangs are proved");
    }
}

/// Gives each finding's verdict, after whether the twin of its loop ended.
fn judge(jdk: &Jdk, seeds: Range<u64>) -> Vec<(bool, String)> {
    let folder = paths::scratch();
    let (source, template) = (folder.path().join("Fates.java"), paths::project("tests/java/generated/Fates.java"));
    let loops: String = seeds.clone().map(methods).collect();
    fs::write(&source, fs::read_to_string(template).unwrap().replace(PLACE_OF_LOOPS, &loops)).unwrap();
    let launch = Fixture::load(source.to_str().unwrap()).launch_on(jdk).options(OPTIONS);
    let mut jvm = launch.args(&[&seeds.start.to_string(), &seeds.end.to_string()]).start();
    for seed in seeds {
        let line = format!("left {seed}\n");
        jvm.process.wait_for(&line, || jvm.process.output().stdout.contains(&line).then_some(()));
    }
    let (output, mut outcomes) = (jvm.finish().expect_status(0), Vec::new());
    for finding in jvm.findings() {
        // Any other loop lies inside one of these, and ends.
        let seed = finding.place().strip_prefix("Fates.loop").map(|seed| seed.parse::<u64>().unwrap());
        let ends = seed.is_none_or(|seed| output.stdout.contains(&format!("ends {seed}\n")));
        let is_false = ends && ENDLESS.contains(&finding.verdict());
        assert!(
            !is_false,
            "it ends on JDK {}, but is {finding}\n{}",
            jdk.release,
            seed.map(methods).unwrap_or_default()
        );
        outcomes.extend(seed.map(|_| (ends, finding.verdict().to_owned())));
    }
    outcomes
}

fn methods(seed: u64) -> String {
    let Generated { setup, body } = generate(seed);
    let method = |name: &str, first: &str| {
        format!("static void {name}{seed}() {{ {setup} for (long lap = 1; ; lap++) {{ {first}\n{body} }} }}\n")
    };
    method("twin", "if (isOutOfFuel(lap)) return;") + &method("loop", "dawdle();")
}
