//! What the checked thread does at each step.

use super::tracker::Step;
use super::{CHANGED, Guard, Phase, Record, SESSION, Session, wait_while};
use crate::hold::instrument::Origin;
use crate::jdk::{frames, typed_frames};
use crate::jvm::{Argument, Env, Frame, InspectorId, Object, Result};
use crate::life::lock;

/// The thread waits rather than pile up more steps than this for a slow analyzer.
pub(super) const LONGEST_BACKLOG: usize = 1 << 20;

pub fn on_step(env: Env, inspector: InspectorId, thread: &Object, frame: Frame) {
    if let Err(failure) = take_step(env, inspector, thread, frame) {
        if let Some(session) = session_of(&mut lock(&SESSION), inspector) {
            session.phase = Phase::Lost(failure);
            // The agent's thread does this too, unless it is the one at fault.
            let _ = session.inspector.set_stepping(thread, false);
        }
        CHANGED.notify_all();
    }
}

fn take_step(env: Env, inspector: InspectorId, thread: &Object, frame: Frame) -> Result<()> {
    let mut guard = lock(&SESSION);
    let Some(session) = session_of(&mut guard, inspector) else { return Ok(()) };
    let Phase::Running(plan) = &mut session.phase else { return Ok(()) };
    session.stack_guard.note_step(env, &session.jdk, thread)?;
    let origin = session.originals.origin(env, frame.method);
    if session.probes.is_recording || matches!(origin, Origin::Runtime) {
        return Ok(());
    }
    let step = session.tracker.follow(env, thread, frame)?;
    let Some(original) = session.originals.step(env, frame) else { return Ok(()) };
    let step = Step { frame: original, ..step };
    session.probes.note_depth(step.depth);
    let (watch, is_last) = (plan.take_due_peek(), plan.ends_at(&step));
    if let Some(watch) = watch {
        session.peek(env, thread, watch, frame)?;
    }
    if is_last {
        session.phase = Phase::Held(None);
        CHANGED.notify_all();
        guard = stand_still(env, inspector, thread, guard)?;
    }

    let Some(session) = session_of(&mut guard, inspector) else { return Ok(()) };
    let Phase::Running(plan) = &mut session.phase else { return Ok(()) };
    plan.note(&step);
    session.log.record(original.method, step.depth, &[original.pc]);
    if step.may_repeat {
        // HotSpot drops a step at the same place as the one before it, so put some other steps between them.
        env.call(&session.jdk.no_operation, &[Argument::Int(0)])?;
    }
    keep_pace(inspector, guard)
}

pub(super) fn keep_pace(inspector: InspectorId, guard: Guard) -> Result<()> {
    if let Some(session) = guard.as_ref().filter(|session| session.log.backlog >= LONGEST_BACKLOG) {
        let release_at = session.release_at;
        let is_behind = |slot: &mut _| session_of(slot, inspector).is_some_and(|session| session.log.backlog > 0);
        if is_behind(&mut wait_while(guard, release_at, is_behind)) {
            return Err("the check took too long".into());
        }
    }
    Ok(())
}

/// Runs errands until the thread is resumed or let go.
fn stand_still(env: Env, inspector: InspectorId, thread: &Object, mut guard: Guard) -> Result<Guard> {
    let is_idle =
        |slot: &mut _| session_of(slot, inspector).is_some_and(|session| matches!(session.phase, Phase::Held(None)));
    while let Some(release_at) = session_of(&mut guard, inspector).map(|session| session.release_at) {
        guard = wait_while(guard, release_at, is_idle);
        let Some(Session { phase: Phase::Held(errand), inspector, jdk, .. }) = session_of(&mut guard, inspector) else {
            break;
        };
        let errand = errand.take().ok_or("the check took too long")?;
        let (inspector, jdk) = (inspector.clone(), jdk.clone());
        drop(guard);
        inspector.set_stepping(thread, false)?;
        errand(env, &jdk, thread);
        guard = lock(&SESSION);
        if session_of(&mut guard, inspector.id()).is_some_and(|session| !matches!(session.phase, Phase::Lost(_))) {
            inspector.set_stepping(thread, true)?;
        }
    }
    Ok(guard)
}

/// The session, unless this step is a straggler from an earlier check.
fn session_of(slot: &mut Option<Session>, inspector: InspectorId) -> Option<&mut Session> {
    slot.as_mut().filter(|session| session.inspector.id() == inspector)
}

impl Session {
    /// A frame that cannot be read in full gives no peek.
    fn peek(&mut self, env: Env, thread: &Object, watch: Frame, frame: Frame) -> Result<()> {
        let frames = match &self.jdk.frame_reader {
            _ if env.is_java_8() => typed_frames::read_entered(env, thread, frame),
            Ok(reader) if !frames::has_pending_arguments(env, frame).unwrap_or(true) => {
                self.inspector.set_stepping(thread, false)?;
                let frames = reader.read(env, thread, 1);
                self.inspector.set_stepping(thread, true)?;
                frames
            }
            _ => return Ok(()),
        };
        self.log.records.extend(frames.into_iter().flatten().map(|frame| Record::Peek { watch, frame }));
        Ok(())
    }
}
