//! A busy server is checked again and again while its analyzer is mistreated. It must answer every request rightly,
//! and end up holding no more than it began with.

mod client;
mod faults;
mod rig;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use client::Connection;
use fastrand::Rng;
use hangproof_tests::{Census, Platform};
pub use rig::Loading;
use rig::Rig;

/// How many hangs are to be checked and thrown. Checks of healthy requests come on top.
const HANGS: &str = "HANGPROOF_SOAK";
const DEFAULT_HANGS: usize = 24;
const THREADS: usize = 200;
/// The JIT compilers and the allocator take memory as they warm up, whatever the number of checks.
const RESIDENT_MARGIN_KIB: usize = 48 << 10;
const ANALYZER_LIMIT_KIB: usize = 256 << 10;
const OPEN_WHILE_SAVING: usize = 2;
/// The garbage thread goes on allocating while the heap is measured.
const HEAP_MARGIN: usize = 16 << 20;

pub fn run(platform: &Platform, loading: Loading) {
    let wanted = env::var(HANGS).map_or(DEFAULT_HANGS, |count| count.parse().unwrap());
    let rig = Rig::start(platform, loading);
    let jvm = &rig.jvm;
    let port = jvm.process.wait_for("the port", || jvm.process.output().stdout.strip_suffix('\n')?.parse().ok());
    let mut connections: Vec<_> = (0..THREADS).map(|_| Connection::open(jvm, port)).collect();
    connections.iter_mut().for_each(|connection| connection.mix(1, 1));
    let before = at_rest(&rig, platform, &mut connections[0]);

    let freed = AtomicUsize::new(0);
    let (hanging, working) = connections.split_at_mut(THREADS / 2);
    let (requests, faults) = thread::scope(|scope| {
        let faults = scope.spawn(|| faults::inflict(&rig, &freed, wanted));
        let mut requests = 0;
        thread::scope(|scope| {
            let hangs = scope.spawn(|| {
                for turn in (0..).take_while(|_| !faults.is_finished()) {
                    rig.hang(&mut hanging[turn % hanging.len()], turn);
                    freed.fetch_add(1, Ordering::SeqCst);
                }
            });
            let mut random = Rng::with_seed(6);
            while !hangs.is_finished() {
                working[requests % working.len()].mix_at_random(requests, &mut random);
                requests += 1;
            }
        });
        (requests, faults.join().unwrap())
    });

    let after = at_rest(&rig, platform, &mut connections[0]);
    let freed = freed.into_inner();
    let summary = format!("{freed} hangs, {requests} other requests, {faults} faults\n  {before:?}\n  {after:?}\n");
    io::stderr().write_all(summary.as_bytes()).unwrap();
    assert!(after.jvm.descriptors <= before.jvm.descriptors, "{summary}");
    assert!(after.jvm.threads <= before.jvm.threads + 1, "a compiler thread at most may have come: {summary}");
    assert!(after.jvm.resident_kib < before.jvm.resident_kib + RESIDENT_MARGIN_KIB, "{summary}");
    assert!(after.heap < before.heap + HEAP_MARGIN || !platform.unloads_classes(), "{summary}");
    let output = jvm.process.output();
    let has_fault = ["internal error", "Exception in thread"].iter().any(|sign| output.stderr.contains(sign));
    assert!(output.status.is_none() && !has_fault, "{output}");

    let (Some(first), Some(last)) = (before.analyzer, after.analyzer) else { return };
    assert!(
        last.descriptors <= first.descriptors + OPEN_WHILE_SAVING && last.resident_kib < ANALYZER_LIMIT_KIB,
        "{summary}"
    );
    assert_eq!(output.stderr.matches("will try again").count(), 1, "{output}");
    let report = fs::read_to_string(jvm.folder().join("report.jsonl")).unwrap();
    assert!(report.lines().all(|line| line.matches("{\"format\"").count() <= 1), "a line was joined to a broken one");
}

#[derive(Debug)]
struct Holdings {
    jvm: Census,
    analyzer: Option<Census>,
    heap: usize,
}

/// With every request's class unloaded, and with one analyzer and its ring if the JVM has its own agent, or else none.
fn at_rest(rig: &Rig, platform: &Platform, connection: &mut Connection) -> Holdings {
    let (process, wanted) = (&rig.jvm.process, usize::from(rig.loading == Loading::AtStart));
    let analyzers = process.wait_for("the right number of analyzers and rings", || {
        rig.hang(connection, 0);
        Some(rig.analyzers()).filter(|analyzers| analyzers.len() == wanted && Census::of(process.id()).rings == wanted)
    });
    let heap = process.wait_for("the classes to be unloaded", || {
        let (loaders, heap) = connection.census();
        (loaders == 0 || !platform.unloads_classes()).then_some(heap)
    });
    let analyzer = analyzers.first().map(|analyzer| Census::of(analyzer.as_raw_pid() as u32));
    Holdings { jvm: Census::of(process.id()), analyzer, heap }
}
