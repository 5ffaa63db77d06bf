//! A busy server is checked again and again while its analyzer is mistreated. It must answer every request rightly,
//! and end up holding no more than it began with.

mod client;
mod faults;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use client::Connection;
use hangproof_tests::{Census, Jvm, Platform, Seeded};

/// How many hangs are to be checked and thrown. Checks of healthy requests come on top.
const HANGS: &str = "HANGPROOF_SOAK";
const DEFAULT_HANGS: usize = 24;
const THREADS: usize = 200;
/// The JIT compilers and the allocator take memory as they warm up, whatever the number of checks.
const RESIDENT_MARGIN_KIB: usize = 48 << 10;
const ANALYZER_LIMIT_KIB: usize = 256 << 10;
const HEAP_MARGIN: usize = 8 << 20;
const FLAGS: [&str; 5] =
    ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:-UseDynamicNumberOfGCThreads", "-XX:-TieredCompilation"];

pub fn run(platform: &Platform) {
    let wanted = env::var(HANGS).map_or(DEFAULT_HANGS, |count| count.parse().unwrap());
    let launch = FLAGS.iter().fold(platform.launch("tests/java/production/Server.java"), |it, flag| it.flag(flag));
    let launch =
        launch.options("after=50ms,on-hang=throw,grace=0s,save=evidence").env("HANGPROOF_STALL_MILLIS", "1500");
    let jvm = launch.start();
    let port = jvm.process.wait_for("the port", || jvm.process.output().stdout.strip_suffix('\n')?.parse().ok());
    let mut connections: Vec<_> = (0..THREADS).map(|_| Connection::open(&jvm, port)).collect();
    connections.iter_mut().for_each(|connection| connection.mix(1, 1));
    let before = at_rest(&jvm, platform, &mut connections[0]);

    let freed = AtomicUsize::new(0);
    let (hanging, working) = connections.split_at_mut(THREADS / 2);
    let (requests, faults) = thread::scope(|scope| {
        let faults = scope.spawn(|| faults::inflict(&jvm, &freed, wanted));
        let mut requests = 0;
        thread::scope(|scope| {
            let hangs = scope.spawn(|| {
                for turn in (0..).take_while(|_| !faults.is_finished()) {
                    hanging[turn % hanging.len()].hang();
                    freed.fetch_add(1, Ordering::SeqCst);
                }
            });
            let mut seeded = Seeded(6);
            while !hangs.is_finished() {
                working[requests % working.len()].mix_at_random(&mut seeded);
                requests += 1;
            }
        });
        (requests, faults.join().unwrap())
    });

    let after = at_rest(&jvm, platform, &mut connections[0]);
    let freed = freed.into_inner();
    let summary = format!("{freed} hangs, {requests} other requests, {faults} faults\n  {before:?}\n  {after:?}\n");
    io::stderr().write_all(summary.as_bytes()).unwrap();
    assert!(after.jvm.descriptors <= before.jvm.descriptors && after.jvm.rings == 1, "{summary}");
    assert!(after.jvm.threads <= before.jvm.threads + 1, "a compiler thread at most may have come: {summary}");
    assert!(after.jvm.resident_kib < before.jvm.resident_kib + RESIDENT_MARGIN_KIB, "{summary}");
    assert!(after.analyzer.descriptors <= before.analyzer.descriptors, "{summary}");
    assert!(after.analyzer.resident_kib < ANALYZER_LIMIT_KIB, "{summary}");
    assert!(after.heap < before.heap + HEAP_MARGIN || !platform.unloads_classes(), "{summary}");

    let output = jvm.process.output();
    assert!(output.status.is_none() && !output.stderr.contains("internal error"), "{output}");
    assert_eq!(output.stderr.matches("will try again").count(), 1, "{output}");
    let report = fs::read_to_string(jvm.folder().join("report.jsonl")).unwrap();
    assert!(report.lines().all(|line| line.matches("{\"format\"").count() <= 1), "a line was joined to a broken one");
}

#[derive(Debug)]
struct Holdings {
    jvm: Census,
    analyzer: Census,
    heap: usize,
}

/// With one analyzer alive, and every request's class unloaded.
fn at_rest(jvm: &Jvm, platform: &Platform, connection: &mut Connection) -> Holdings {
    let analyzer = jvm.process.wait_for("one analyzer", || {
        connection.hang();
        <[_; 1]>::try_from(jvm.children()).ok()
    });
    let heap = jvm.process.wait_for("the classes to be unloaded", || {
        let (loaders, heap) = connection.census();
        (loaders == 0 || !platform.unloads_classes()).then_some(heap)
    });
    Holdings { jvm: Census::of(jvm.process.id()), analyzer: Census::of(analyzer[0].as_raw_pid() as u32), heap }
}
