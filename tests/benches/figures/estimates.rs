//! Compares the time that `finite` foretells with the time that the loop then takes, on cases scaled down to seconds.

use std::fs;
use std::time::Instant;

use hangproof_tests::{Fixture, paths};

/// A case, a number in it, and the number that takes its place.
const CASES: [(&str, &str, &str); 9] = [
    ("finite/CountedLongLoop", "20_000_000_000_000L", "6_000_000_000L"),
    ("finite/FasterChaser", "20_000_000_000_000L", "6_000_000_000L"),
    ("finite/GapClosesFromBothEnds", "50_000_000_000_000L", "20_000_000_000L"),
    ("finite/GeometricWithSlowBody", "200_000_000;", "150_000;"),
    ("finite/IteratorOverLongRange", "20_000_000_000_000L", "6_000_000_000L"),
    ("finite/StrideHitsBound", "140_000_000_000_000L", "42_000_000_000L"),
    ("finite/TriplyNestedLoops", "50_000", "3_300"),
    ("papers/CountdownWithDoubling", "1_000_000_000_000L", "500_000_000L"),
    ("papers/LeapfrogToLimit", "20_000_000_000_000L", "6_000_000_000L"),
];
/// The estimate counts from before the time in which the rate is measured.
const MEASURING_SECONDS: f64 = 0.5;

/// Each runs once.
pub fn scaled_cases(_runs: usize) {
    for (name, large, small) in CASES {
        let (original, folder) = (paths::project(&format!("tests/cases/{name}.java")), paths::scratch());
        let scaled = folder.path().join(original.file_name().unwrap());
        fs::write(&scaled, fs::read_to_string(&original).unwrap().replace(large, small)).unwrap();
        let jvm = Fixture::load(scaled.to_str().unwrap()).launch().options("after=1s").start();
        let foretold = jvm.wait_for_verdict("finite").json["seconds"].as_f64().unwrap_or(f64::NAN);
        let start = Instant::now();
        jvm.process.wait_for_exit();
        let taken = start.elapsed().as_secs_f64() + MEASURING_SECONDS;
        println!("{name:30} foretold {foretold:5.1} s, taken {taken:5.1} s, ratio {:.2}", foretold / taken);
    }
}
