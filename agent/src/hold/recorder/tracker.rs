//! Knows the depth of each step. Counting frames takes time in proportion to the stack, so it is done only when a
//! step does not plainly follow from the one before it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::steps::{Flow, Site, Sites};
use crate::jvm::{Env, Frame, Method, Object, Result};

#[derive(Default)]
pub(super) struct Tracker {
    codes: FxHashMap<Method, Arc<Sites>>,
    /// The newest frames, as far as they have been seen to call each other, each at its last step.
    known: Vec<KnownFrame>,
    depth: u32,
    /// The calls that were seen to enter this method with no native frame between.
    direct_calls: FxHashSet<(Frame, Method)>,
}

struct KnownFrame {
    frame: Frame,
    code: Arc<Sites>,
}

pub(super) struct Step {
    pub frame: Frame,
    pub depth: u32,
    pub is_call: bool,
    /// Whether the next step may be at the same place: a `goto` to itself, or a return to a return in a recursion.
    pub may_repeat: bool,
}

impl KnownFrame {
    fn site(&self) -> Site {
        self.code.at(self.frame.pc)
    }

    fn flow(&self) -> Flow {
        self.site().flow
    }

    fn continues_at(&self, next: Frame) -> bool {
        self.frame.method == next.method
            && match self.flow() {
                Flow::Jump => true,
                Flow::Straight | Flow::Call => self.site().next.contains(&Some(next.pc)),
                Flow::Return | Flow::Unknown => false,
            }
    }
}

impl Tracker {
    pub(super) fn has_begun(&self) -> bool {
        self.depth > 0
    }

    /// For when steps have been taken that it has not seen.
    pub(super) fn forget_frames(&mut self) {
        self.known.clear();
        self.depth = 0;
    }

    pub(super) fn follow(&mut self, env: Env, thread: &Object, frame: Frame) -> Result<Step> {
        match &mut self.known[..] {
            [.., newest] if newest.continues_at(frame) => newest.frame = frame,
            [.., caller, newest] if newest.flow() == Flow::Return && caller.continues_at(frame) => {
                caller.frame = frame;
                self.known.pop();
                self.depth -= 1;
            }
            [.., newest]
                if newest.flow() == Flow::Call && is_direct(&mut self.direct_calls, env, newest.frame, frame) =>
            {
                self.enter(env, frame)?;
                self.depth += 1;
            }
            _ => {
                self.known.clear();
                self.enter(env, frame)?;
                self.depth = env.frame_count(thread)?;
            }
        }
        let (newest, older) = self.known.split_last().ok_or("the thread has no frame")?;
        let Site { flow, jumps_to_itself, follows_call, .. } = newest.site();
        let may_repeat = match flow {
            Flow::Jump => jumps_to_itself,
            Flow::Return => follows_call && older.last().is_none_or(|caller| caller.frame.method == frame.method),
            _ => false,
        };
        Ok(Step { frame, depth: self.depth, is_call: flow == Flow::Call, may_repeat })
    }

    fn enter(&mut self, env: Env, frame: Frame) -> Result<()> {
        let code = match self.codes.get(&frame.method) {
            Some(code) => code.clone(),
            None => self.codes.entry(frame.method).or_insert(Sites::of(&env.bytecodes(frame.method)?).into()).clone(),
        };
        self.known.push(KnownFrame { frame, code });
        Ok(())
    }
}

fn is_direct(direct_calls: &mut FxHashSet<(Frame, Method)>, env: Env, call: Frame, next: Frame) -> bool {
    let key = (call, next.method);
    next.pc == 0 && (direct_calls.contains(&key) || (env.calling_frame() == Some(call) && direct_calls.insert(key)))
}
