//! What the soak test does to the analyzer and the disk.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use fastrand::Rng;
use hangproof_tests::poll;
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};

use super::rig::Rig;

const FAULTS: [fn(&Rig, &AtomicUsize); 4] = [kill, fill_disk, starve, stop];
const LONGEST_CALM: usize = 25;
/// A lasting fault ends after this many hangs have been checked under it, or after this long.
const LASTING_HANGS: usize = 2;
const LASTING_TIME: Duration = Duration::from_secs(3);

/// Takes turns with the faults until so many hangs have been freed, and at least once each. Says how many there were.
pub fn inflict(rig: &Rig, freed: &AtomicUsize, wanted: usize) -> usize {
    let (mut random, mut count) = (Rng::with_seed(6), 0);
    let calm = (wanted / (2 * FAULTS.len())).clamp(1, LONGEST_CALM);
    loop {
        for _ in 0..calm {
            let so_far = freed.load(Ordering::SeqCst);
            rig.jvm.process.wait_for("a hang to be freed", || (freed.load(Ordering::SeqCst) > so_far).then_some(()));
        }
        if count >= FAULTS.len() && freed.load(Ordering::SeqCst) >= wanted {
            return count;
        }
        // So that faults strike in every phase of a check.
        thread::sleep(Duration::from_millis(random.u64(..150)));
        FAULTS[count % FAULTS.len()](rig, freed);
        count += 1;
    }
}

fn await_analyzers(rig: &Rig) -> Vec<Pid> {
    rig.jvm.process.wait_for("an analyzer", || Some(rig.analyzers()).filter(|analyzers| !analyzers.is_empty()))
}

/// The agent may have ended the analyzer meanwhile.
fn signal(analyzers: &[Pid], signal: Signal) {
    analyzers.iter().for_each(|&analyzer| _ = kill_process(analyzer, signal));
}

fn lasting(freed: &AtomicUsize, mut meanwhile: impl FnMut()) {
    let goal = freed.load(Ordering::SeqCst) + LASTING_HANGS;
    poll(LASTING_TIME, || {
        meanwhile();
        (freed.load(Ordering::SeqCst) >= goal).then_some(())
    });
}

fn kill(rig: &Rig, _: &AtomicUsize) {
    signal(&await_analyzers(rig), Signal::KILL);
}

fn stop(rig: &Rig, _: &AtomicUsize) {
    signal(&await_analyzers(rig), Signal::STOP);
}

/// Lets it run for a tenth of the time.
fn starve(rig: &Rig, freed: &AtomicUsize) {
    lasting(freed, || {
        let analyzers = rig.analyzers();
        signal(&analyzers, Signal::STOP);
        thread::sleep(Duration::from_millis(180));
        signal(&analyzers, Signal::CONT);
    });
}

/// The report fills up in the middle of a line. The analyzer can write nothing, not even to standard error.
fn fill_disk(rig: &Rig, freed: &AtomicUsize) {
    let usual = getrlimit(Resource::Fsize);
    let limit = |of_jvm, of_analyzer| {
        prlimit(Pid::from_raw(rig.jvm.process.id() as i32), Resource::Fsize, Rlimit { current: of_jvm, ..usual })
            .unwrap();
        for analyzer in rig.analyzers() {
            let _ = prlimit(Some(analyzer), Resource::Fsize, Rlimit { current: of_analyzer, ..usual });
        }
    };
    limit(Some(fs::metadata(rig.jvm.folder().join("report.jsonl")).unwrap().len() + 40), Some(0));
    lasting(freed, || {});
    limit(usual.current, usual.current);
}
