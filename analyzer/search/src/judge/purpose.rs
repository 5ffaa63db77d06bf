//! Loops that are endless by design: those of workers that wait for work or hand it on, and those that sleep between
//! laps until a flag tells them to stop. This decides only what is printed and acted on, so it goes by a loop's shape.

use std::rc::Rc;

use hangproof_bytecode::Instruction;
use hangproof_bytecode::flow::{Flow, Loop};
use hangproof_bytecode::pool::MemberName;
use hangproof_kernel::machine::LoopInvocation;
use hangproof_trace::Verdict;
use hangproof_trace::event::Check;
use hangproof_world::{Method, Refusal, World};

use super::locate::{self, Level};
use super::sampling::FRAME_LIMIT;
use crate::judgement::{About, Judgement, Outcome, Reason};

/// Those of the JDK's classes whose loops take one task after another.
const POOLS: [&str; 4] = [
    "java/util/concurrent/ThreadPoolExecutor",
    "java/util/concurrent/ForkJoinPool",
    "java/util/concurrent/ForkJoinPool$WorkQueue",
    "java/util/TimerThread",
];
/// While the thread is held for long, only so many frames are looked at.
const NEAR_FRAMES: usize = 12;
const STOP_WORDS: [&str; 9] =
    ["interrupted", "running", "stop", "shutdown", "closed", "cancel", "terminat", "alive", "active"];

/// The loop that is meant to be endless, where the watchdog's samples leave no doubt of that.
pub fn evident(world: &mut World, check: &Check) -> Option<Rc<LoopInvocation>> {
    let setting = Some(world.setting()).filter(|setting| setting.is_brief && !setting.is_awaited)?;
    let levels = locate::loops_in(world, &check.stack, check.steady_depth, FRAME_LIMIT).ok()?;
    let level = levels.iter().find(|level| !(setting.pauses && is_in_synchroniser(level)))?;
    // The frames above it have come and gone, or are only the JDK's waiting.
    let above = check.stack.frames.iter().rev().take(check.steady_depth as usize).skip(level.depth as usize);
    let is_between_tasks = above
        .copied()
        .collect::<Vec<_>>()
        .into_iter()
        .all(|place| world.classes.method(place.method).is_ok_and(|method| method.class.is_jdk()));
    let is_evident = match setting.is_sleeper {
        true => is_pool(level) || is_meant_to_be_endless(world, level).ok()?,
        false => setting.pauses && is_between_tasks && (is_pool(level) || hands_over(world, level).ok()?),
    };
    level.invocation(world).ok().filter(|_| is_evident)
}

/// The same for the loop of a judgement. One that is about to end, or has passed, speaks for the loop around it.
pub fn is_by_design(
    world: &mut World,
    check: &Check,
    Judgement { about, outcome }: &Judgement,
    has_passed: bool,
) -> bool {
    let invocation = if let About::Loop(invocation, _) = about { Some(&**invocation) } else { None };
    excuses(world, check, invocation, outcome, has_passed || outcome.laps_to_exit().is_some())
}

pub(super) fn excuses(
    world: &mut World,
    check: &Check,
    invocation: Option<&LoopInvocation>,
    outcome: &Outcome,
    is_passing: bool,
) -> bool {
    let is_hang = matches!(outcome.verdict(), Verdict::Infinite | Verdict::Stuck | Verdict::Overflow);
    let pauses = outcome.evidence().is_some_and(|evidence| evidence.accepted.notes().pauses);
    if matches!(outcome, Outcome::Unknown(Reason::ByDesign)) {
        return true;
    }
    // A call that should wait may throw in each lap instead.
    let never_pauses = !pauses && (is_hang || outcome.verdict() == Verdict::Waiting);
    if never_pauses || (is_hang && world.setting().is_awaited) {
        return false;
    }
    let frames = if world.setting().is_brief { FRAME_LIMIT } else { NEAR_FRAMES };
    let Ok(levels) = locate::loops_in(world, &check.stack, check.steady_depth, frames) else { return false };
    let judged = |level: &Level| invocation.is_some_and(|it| (it.depth, it.head) == (level.depth, level.head));
    let start = levels.iter().position(judged);
    if start.is_none() && !is_passing {
        return false;
    }
    let mut outwards = levels.iter().skip(start.map_or(0, |start| start + usize::from(is_passing)));
    outwards.find(|level| !(pauses && is_in_synchroniser(level))).is_some_and(|level| {
        is_meant_to_be_endless(world, level).unwrap_or(false) || (is_pool(level) && (is_passing || judged(level)))
    })
}

pub fn is_pool(level: &Level) -> bool {
    POOLS.iter().any(|name| level.method.class.is(name))
}

fn is_in_synchroniser(level: &Level) -> bool {
    let class = &level.method.class;
    let is_of_queue = class.package() == "java/util/concurrent" && class.name.contains("Queue");
    !is_pool(level) && (is_of_queue || class.package() == "java/util/concurrent/locks")
}

pub fn is_meant_to_be_endless(world: &mut World, level: &Level) -> Result<bool, Refusal> {
    Ok(hands_over(world, level)? || (calls_in_each_lap(world, level, is_sleep)? && has_only_stop_flags(world, level)?))
}

fn hands_over(world: &mut World, level: &Level) -> Result<bool, Refusal> {
    calls_in_each_lap(world, level, |call| {
        let has_time_limit = call.descriptor.contains("TimeUnit;");
        match call.name {
            "take" | "takeFirst" | "takeLast" | "transfer" | "exchange" | "submit" | "execute" => {
                call.class.starts_with("java/util/concurrent/")
            }
            "put" | "putFirst" | "putLast" => call.class.contains("Queue") || call.class.contains("Deque"),
            "poll" | "pollFirst" | "pollLast" | "offer" | "offerFirst" | "offerLast" => has_time_limit,
            "accept" => call.class.contains("ServerSocket"),
            "receive" => call.class.contains("Datagram"),
            "select" => call.class == "java/nio/channels/Selector",
            _ => false,
        }
    })
}

fn is_sleep(call: MemberName) -> bool {
    call.name == "sleep" || (call.class, call.name) == ("java/util/concurrent/locks/LockSupport", "parkNanos")
}

pub fn shape_of(world: &mut World, method: &Method, head: u32) -> Result<Loop, Refusal> {
    let loops = world.classes.loops(method)?;
    Ok(loops.1.iter().find(|shape| shape.head == head).cloned().unwrap_or(Loop { head, members: Vec::new() }))
}

/// Whether no lap that is free of exceptions gets round without such a call.
fn calls_in_each_lap(world: &mut World, level: &Level, is_wanted: fn(MemberName) -> bool) -> Result<bool, Refusal> {
    let (method, classes) = (&level.method, &mut world.classes);
    let (body, pool) = (classes.body(method)?, classes.pool(&method.class)?);
    let shape = shape_of(world, method, level.head)?;
    let is_call = |index: u32| matches!(body.code.instructions[index as usize], Instruction::Invoke(_, it) if pool.member(it).is_ok_and(is_wanted));
    let without_exceptions = Flow::new(&body.code, &[]);
    Ok(shape.members.iter().copied().any(is_call) && without_exceptions.each_lap_passes(&shape, is_call))
}

pub fn has_only_stop_flags(world: &mut World, level: &Level) -> Result<bool, Refusal> {
    let (method, classes) = (&level.method, &mut world.classes);
    let (body, pool, loops) = (classes.body(method)?, classes.pool(&method.class)?, classes.loops(method)?);
    let shape = shape_of(world, method, level.head)?;
    let is_exit = |&index: &u32| loops.0.normal[index as usize].iter().any(|&next| !shape.contains(next));
    let tests_flag = |index: u32| match body.code.instructions[..=index as usize] {
        [.., Instruction::GetStatic(field) | Instruction::GetField(field), Instruction::IfZero(..)] => {
            pool.member(field).is_ok_and(|field| field.descriptor == "Z")
        }
        [.., Instruction::Invoke(_, call), Instruction::IfZero(..)] => pool.member(call).is_ok_and(|call| {
            let is_about_stopping = STOP_WORDS.iter().any(|word| call.name.to_lowercase().contains(word));
            call.descriptor == "()Z" && (is_about_stopping || call.class.ends_with("/AtomicBoolean"))
        }),
        _ => false,
    };
    Ok(shape.members.iter().copied().filter(is_exit).all(tests_flag))
}
