//! Damaged classes, jars and traces are refused or judged, and never crash a reader.

use std::{env, fs};

use fastrand::Rng;
use hangproof_tests::{Fixture, Output, Process, hangproof, paths};

use crate::{class, folder_of, jar, scan};

fn rounds(usual: usize) -> usize {
    usual * env::var("FUZZ_FACTOR").map_or(1, |factor| factor.parse().unwrap())
}

fn damaged(random: &mut Rng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..=random.usize(..3) {
        let (position, other) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        bytes[position] = match random.usize(..4) {
            0 => bytes[position] ^ (1 << random.usize(..8)),
            1 => bytes[other],
            2 => random.choice([0, 1, 0x7f, 0xff]).unwrap(),
            _ => random.u8(..),
        };
    }
    bytes
}

#[track_caller]
fn expect_no_crash(output: &Output) {
    assert!(!output.stderr.contains("panicked") && matches!(output.status, Some(0 | 2 | 77)), "{output}");
}

/// In batches, since the harness keeps only the start of what a process prints.
fn check_scans(originals: &[Vec<u8>], extension: &str, batches: usize) {
    let mut random = Rng::with_seed(1);
    for _ in 0..batches {
        let files =
            (0..300).map(|it| (format!("{it}.{extension}"), damaged(&mut random, &originals[it % originals.len()])));
        let scanned = scan(&[folder_of(files).path()]);
        expect_no_crash(&scanned.output);
        assert!(!scanned.findings.is_empty() && scanned.output.stderr.contains("skipped"));
    }
}

#[test]
fn damaged_classes() {
    check_scans(
        &[class("LeapYearLastDay"), class("CircularListSearch"), class("scan/RunWitnesses")],
        "class",
        rounds(4),
    );
}

#[test]
fn damaged_jars() {
    let inner = jar(&[("Year.class", &class("LeapYearLastDay"))]);
    check_scans(&[jar(&[("lib/inner.jar", &inner), ("Search.class", &class("CircularListSearch"))])], "jar", rounds(3));
}

#[test]
fn damaged_traces() {
    let scratch = paths::scratch();
    let options = format!("after=200ms,on-hang=exit,save={}", scratch.path().display());
    Fixture::load("samples/CircularList.java").launch().options(&options).start().finish().expect_status(77);
    let original = fs::read(paths::entries(scratch.path()).pop().unwrap().join("trace.hpt")).unwrap();
    let (content, _) = original.split_last_chunk::<8>().unwrap();
    let (mut random, trace, mut judged) = (Rng::with_seed(2), scratch.path().join("damaged.hpt"), 0);
    for _ in 0..rounds(100) {
        // With a checksum that fits, the damage gets past the first line of defence.
        let content = damaged(&mut random, content);
        let checksum = content
            .iter()
            .fold(0xcbf2_9ce4_8422_2325_u64, |sum, &it| (sum ^ u64::from(it)).wrapping_mul(0x100_0000_01b3));
        fs::write(&trace, [&content[..], &checksum.to_le_bytes()].concat()).unwrap();
        let output = Process::run(hangproof().arg("analyze").arg(&trace));
        expect_no_crash(&output);
        judged += usize::from(output.status != Some(2));
    }
    assert!(judged > 0);
}
