//! What the checked thread does at each probe, and when probes record in place of single steps.
//!
//! Every leg begins and ends with stepping, since only an interpreted frame can be read exactly. The first probe that
//! fires takes over, as long as the loop in question has probes, and the last one hands back.

use hangproof_bytecode::Code;
use hangproof_bytecode::rewrite::{self, Tag};
use rustc_hash::FxHashSet;

use super::follower::Follower;
use super::{CHANGED, Guard, Phase, SESSION, Session, callback};
use crate::hold::instrument::Originals;
use crate::jvm::{Env, Frame, Method, Object, Result};
use crate::life::lock;

/// Older frames than these are not looked at for loops.
const NEWEST_FRAMES: usize = 256;

#[derive(Default)]
pub(super) struct Probes {
    pub is_recording: bool,
    /// The methods in whose frames a probe has recorded.
    pub recorded: FxHashSet<Method>,
    /// The frames that are inside a loop and have been there since the leg began, oldest first.
    loops: Vec<LoopFrame>,
    follower: Follower,
    last_method: Option<Method>,
}

struct LoopFrame {
    depth: u32,
    has_probes: bool,
}

impl Probes {
    /// Finds the loops that a held thread is in, and says whether any has probes. `stack` is newest first.
    pub(super) fn begin_leg(&mut self, env: Env, originals: &mut Originals, stack: &[Frame]) -> bool {
        let is_in_loop = |frame: &Frame| {
            let code = env.bytecodes(frame.method).ok().and_then(|bytes| Code::decode(&bytes).ok());
            code.is_some_and(|code| rewrite::backward_jumps(&code).any(|span| span.contains(&frame.pc)))
        };
        let frames = (1..=stack.len() as u32).rev().zip(stack).take(NEWEST_FRAMES);
        self.loops = frames
            .filter(|(_, frame)| is_in_loop(frame))
            .map(|(depth, frame)| LoopFrame { depth, has_probes: originals.probed(env, frame.method).is_some() })
            .collect();
        self.loops.reverse();
        self.loops.iter().any(|frame| frame.has_probes)
    }

    /// Notes that every deeper frame has returned.
    pub(super) fn note_depth(&mut self, depth: u32) {
        while self.loops.pop_if(|frame| frame.depth > depth).is_some() {}
    }

    /// Whether the innermost loop that the thread may be caught in has probes.
    fn see_the_loop(&self) -> bool {
        self.loops.last().is_some_and(|frame| frame.has_probes)
    }
}

pub fn on_probe(env: Env, tag: Tag) {
    if let Err(failure) = take_probe(env, tag, lock(&SESSION)) {
        if let Some(session) = lock(&SESSION).as_mut() {
            session.phase = Phase::Lost(failure);
        }
        CHANGED.notify_all();
    }
}

fn take_probe(env: Env, tag: Tag, mut guard: Guard) -> Result<()> {
    let Some(session) = guard.as_mut() else { return Ok(()) };
    let Session { phase: Phase::Running(plan), probes, log, .. } = session else { return Ok(()) };
    if !plan.may_use_probes() || !probes.see_the_loop() {
        return Ok(());
    }
    let steps_before = log.backlog;
    let Some(arrival) = probes.follower.follow(env, tag, log)? else { return Ok(()) };
    probes.note_depth(arrival.lasting_depth);
    plan.note_probe(log.backlog - steps_before, arrival.frame, arrival.depth);
    let goes_on = plan.may_use_probes() && probes.see_the_loop();
    if let Some(Frame { method, pc }) = arrival.frame.filter(|_| goes_on) {
        log.record(method, arrival.depth, &[pc]);
        if probes.last_method.replace(method) != Some(method) {
            probes.recorded.insert(method);
        }
    }
    if !(goes_on && probes.is_recording) {
        session.record_by_probes(&*env.current_thread()?, goes_on)?;
    }
    let id = session.inspector.id();
    callback::keep_pace(id, guard)
}

impl Session {
    /// Hands the recording to the probes, or back to stepping.
    pub(super) fn record_by_probes(&mut self, thread: &Object, is_on: bool) -> Result<()> {
        if !is_on {
            self.probes.follower.forget_frames();
        }
        if std::mem::replace(&mut self.probes.is_recording, is_on) == is_on {
            return Ok(());
        }
        self.tracker.forget_frames();
        self.stack_guard.forget_steps();
        self.inspector.set_stepping(thread, !is_on)
    }
}
