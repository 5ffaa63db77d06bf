//! A short look at a JVM that nobody was watching.

use std::time::{Duration, Instant};

use hangproof_trace::options::{Options, Pattern};
use rustc_hash::FxHashMap;

use super::meter::Meter;
use super::spin::{Due, Spin};
use super::spinners::awaits_collector;
use super::{SAMPLES_PER_AFTER, SHORTEST_TICK, Suspect, is_ignored};
use crate::jvm::{Env, Failure, Frame, Global, Object, Result, os};
use crate::life;

/// A thread shows its stack only once it has a processor. More than this many that compete are stopped together.
const FEW: usize = 4;
const SNAPSHOT_DEPTH: usize = 256;

struct Candidate {
    thread: Global,
    is_virtual: bool,
    spin: Spin,
    busy_ticks: u32,
    pauses: bool,
}

/// Samples for the time of `after`. Gives the threads with one of these names, or else those that spin, and those that
/// wake from one sleep and go on to the next.
pub fn glance(env: Env, options: &Options, names: &[Pattern]) -> Result<Vec<Suspect>> {
    let (mut meter, tick) = (Meter::new(env)?, SHORTEST_TICK.max(options.after / SAMPLES_PER_AFTER));
    let mut candidates = std::collections::BTreeMap::new();
    let is_named = |thread: &Object| {
        env.thread_info(thread).is_ok_and(|info| names.iter().any(|pattern| pattern.matches(&info.name)))
    };
    // The first reading covers each thread's whole life.
    meter.census(env, tick)?;
    let asleep = if names.is_empty() { sleeping_threads(env)? } else { Vec::new() };
    let began = Instant::now();
    for _ in 0..SAMPLES_PER_AFTER {
        let start = Instant::now();
        life::nap(tick);
        let carriers = if names.is_empty() { meter.census(env, tick)? } else { env.platform_threads()? };
        let mut busy = Vec::new();
        for carrier in carriers {
            let mounted = env.mounted_thread(&carrier);
            let thread = mounted.as_deref().unwrap_or(&carrier);
            if life::is_own_thread(env, thread) || !(names.is_empty() || is_named(thread)) {
                continue;
            }
            let (id, thread, spin) = (meter.thread_id(env, thread), env.global(thread)?, Spin::new(options.after));
            candidates.entry(id).or_insert(Candidate {
                thread,
                is_virtual: mounted.is_some(),
                spin,
                busy_ticks: 0,
                pauses: false,
            });
            busy.push(id);
        }
        let mut snapshot = if candidates.len() > FEW && os::crowding() > 1 {
            stacks_at_once(env, &meter)?
        } else {
            FxHashMap::default()
        };
        for (id, candidate) in &mut candidates {
            let state = env.thread_state(&candidate.thread);
            // A thread that only the collector or the scheduler keeps from running is still at work.
            candidate.busy_ticks += u32::from(busy.contains(id) || state.is_running_java());
            candidate.pauses |= state.is_waiting();
            let read_alone = || env.whole_stack(&candidate.thread, candidate.spin.depth()).unwrap_or_default();
            let stack = snapshot.remove(id).unwrap_or_else(read_alone);
            candidate.spin.note_sample(&stack, start.elapsed());
        }
    }
    if candidates.is_empty() && !names.is_empty() {
        let names: Vec<_> = names.iter().map(|name| format!("\"{}\"", name.as_str())).collect();
        return Err(Failure(format!("no thread is named {}", names.join(" or "))));
    }
    let mut suspects = Vec::new();
    for (id, Candidate { thread, is_virtual, spin, busy_ticks, pauses }) in candidates {
        let stack = spin.stack();
        let is_at_work =
            2 * busy_ticks > SAMPLES_PER_AFTER && !stack.iter().take(1).any(|it| awaits_collector(env, it));
        let spins = is_at_work && !is_ignored(env, options, &thread, &stack);
        if let Some(due) = spin.due_as_it_stands().filter(|_| spins || !names.is_empty()) {
            let name = env.thread_info(&thread)?.name;
            suspects.push(Suspect {
                thread,
                id,
                name,
                is_virtual,
                fills_heap: false,
                pauses,
                is_sleeper: false,
                stack,
                due,
            });
        }
    }
    for (thread, time_used) in asleep {
        let (id, has_woken) = (meter.thread_id(env, &thread), env.cpu_time(&thread).is_ok_and(|now| now != time_used));
        if has_woken && env.thread_state(&thread).is_sleeping() && suspects.iter().all(|suspect| suspect.id != id) {
            suspects.extend(sleeper(env, options, thread, id, began.elapsed()));
        }
    }
    Ok(suspects)
}

/// By thread id. Those that are too deep for a snapshot are left out.
fn stacks_at_once(env: Env, meter: &Meter) -> Result<FxHashMap<u64, Vec<Frame>>> {
    let whole = env.snapshot_threads(SNAPSHOT_DEPTH)?.into_iter().filter(|(_, stack)| stack.len() < SNAPSHOT_DEPTH);
    Ok(whole.map(|(thread, stack)| (meter.thread_id(env, &thread), stack)).collect())
}

/// Each with the processor time that it has used.
fn sleeping_threads(env: Env) -> Result<Vec<(Global, Duration)>> {
    let threads = env.platform_threads()?;
    let asleep = threads.iter().filter(|it| env.thread_state(it).is_sleeping() && !life::is_own_thread(env, it));
    Ok(asleep.filter_map(|thread| env.global(thread).ok().zip(env.cpu_time(thread).ok())).collect())
}

fn sleeper(env: Env, options: &Options, thread: Global, id: u64, watched: Duration) -> Option<Suspect> {
    let stack = env.whole_stack(&thread, 0).ok().filter(|stack| !is_ignored(env, options, &thread, stack))?;
    let (name, due) = (env.thread_info(&thread).ok()?.name, Due::at_once(stack.len() as u32, watched));
    Some(Suspect { thread, id, name, is_virtual: false, fills_heap: false, pauses: true, is_sleeper: true, stack, due })
}
