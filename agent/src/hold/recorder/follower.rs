//! Turns the probes that fire into steps.
//!
//! A probe's tag usually tells which way the newest probed frame took. If it does not, and whenever a method or a
//! handler is entered, the thread's stack does. Only the steps just before an exception go unrecorded.

use std::sync::Arc;

use hangproof_bytecode::rewrite::{ProbedMethod, Route, Tag};
use rustc_hash::FxHashMap;

use super::Log;
use crate::hold::instrument::{Gate, Originals};
use crate::jvm::{Env, Frame, Method, Result};

#[derive(Default)]
pub(super) struct Follower {
    originals: Originals,
    /// The probed frames, oldest first.
    open: Vec<OpenFrame>,
    ways: FxHashMap<(Method, Option<u32>, Tag), Option<Way>>,
}

struct OpenFrame {
    method: Method,
    code: Arc<ProbedMethod>,
    depth: u32,
    /// The last instruction that it is known to have begun.
    last: Option<u32>,
}

struct Way {
    passed: Vec<u16>,
    next: u32,
}

/// Where a probe has fired.
pub(super) struct Arrival {
    /// The instruction after the probe, unless the frame has only just been entered.
    pub frame: Option<Frame>,
    pub depth: u32,
    /// The depth of the deepest frame that was there before the probe and will be after that instruction.
    pub lasting_depth: u32,
}

impl Follower {
    /// Records the steps before the probe. `None` if the probe is not in a known method of the checked thread.
    pub(super) fn follow(&mut self, env: Env, tag: Tag, log: &mut Log) -> Result<Option<Arrival>> {
        if tag != Route::ARRIVAL
            && let Some(newest) = self.open.last_mut()
            && let Some(way) = self.ways.entry((newest.method, newest.last, tag)).or_insert_with(|| newest.way_to(tag))
        {
            log.record(newest.method, newest.depth, &way.passed);
            newest.last = Some(way.next);
        } else if !self.look_at_stack(env, log)? {
            return Ok(None);
        }
        let Some(OpenFrame { method, code, depth, last }) = self.open.last() else { return Ok(None) };
        let frame = last.map(|index| Frame { method: *method, pc: code.route.offsets[index as usize] });
        let is_leaving = last.is_some_and(|index| code.route.is_return(index));
        let arrival = Arrival { frame, depth: *depth, lasting_depth: depth - u32::from(is_leaving || last.is_none()) };
        if is_leaving {
            self.open.pop();
        }
        Ok(Some(arrival))
    }

    /// For when steps have been taken that no probe has told of.
    pub(super) fn forget_frames(&mut self) {
        self.open.clear();
    }

    fn look_at_stack(&mut self, env: Env, log: &mut Log) -> Result<bool> {
        let thread = env.current_thread()?;
        let stack = env.whole_stack(&thread, self.open.last().map_or(0, |newest| newest.depth as usize))?;
        let stack = self.originals.own_frames(env, &stack);
        let Some(&newest) = stack.first().filter(|_| Gate::admits(env, &thread)) else { return Ok(false) };
        let Some(code) = self.originals.probed(env, newest.method).cloned() else { return Ok(false) };
        let (depth, is_entry) = (stack.len() as u32, newest.pc == ProbedMethod::ENTRY);
        let frame_at = |frame_depth: u32| stack[(depth - frame_depth) as usize];

        let lasting_depth = depth - u32::from(is_entry);
        let is_gone = |open: &mut OpenFrame| open.depth > lasting_depth || frame_at(open.depth).method != open.method;
        while self.open.pop_if(is_gone).is_some() {}
        if self.open.is_empty() {
            self.open.extend((1..depth).filter_map(|depth| {
                let Frame { method, pc } = frame_at(depth);
                let code = self.originals.probed(env, method)?.clone();
                Some(OpenFrame { method, depth, last: Some(code.index_at(pc)), code })
            }));
        }
        if let Some(open) = self.open.last_mut() {
            let (index, is_caller) = (open.code.index_at(frame_at(open.depth).pc), open.depth < depth);
            // One call of unprobed code can enter many probed methods.
            if !(is_caller && open.last == Some(index)) {
                let mut passed = open.code.route.between(open.last, index).unwrap_or_default();
                passed.extend(is_caller.then_some(open.code.route.offsets[index as usize]));
                log.record(open.method, open.depth, &passed);
                open.last = Some(index);
            }
            if !is_caller {
                return Ok(true);
            }
        }
        let last = (!is_entry).then(|| code.index_at(newest.pc));
        self.open.push(OpenFrame { method: newest.method, code, depth, last });
        Ok(true)
    }
}

impl OpenFrame {
    fn way_to(&self, tag: Tag) -> Option<Way> {
        let next = self.code.route.probe_after(self.last, tag)?;
        Some(Way { passed: self.code.route.between(self.last, next)?, next })
    }
}
