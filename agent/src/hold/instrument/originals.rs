//! Sees through the probes, so that the analyzer learns only of the code as it was written.

use std::sync::Arc;

use hangproof_bytecode::rewrite::ProbedMethod;
use rustc_hash::FxHashMap;

use super::{INSTRUMENTER, Instrumenter};
use crate::jvm::{Env, Frame, Method, Result};
use crate::life::lock;

/// The most frames that a probe puts on the stack.
const PROBE_FRAMES: usize = 3;

#[derive(Clone)]
pub enum Origin {
    /// The method runs as it was written, or as another agent has changed it.
    Plain,
    Probed(Arc<ProbedMethod>),
    /// Probes call it.
    Runtime,
}

/// It lasts for one check, since a class can be redefined. A check in which that happens is given up.
#[derive(Default)]
pub struct Originals(FxHashMap<Method, Origin>);

impl Originals {
    pub fn origin(&mut self, env: Env, method: Method) -> &Origin {
        let Some(instrumenter) = INSTRUMENTER.get() else { return &Origin::Plain };
        self.0.entry(method).or_insert_with(|| look_up(env, instrumenter, method).unwrap_or(Origin::Plain))
    }

    pub fn probed(&mut self, env: Env, method: Method) -> Option<&Arc<ProbedMethod>> {
        if let Origin::Probed(code) = self.origin(env, method) { Some(code) } else { None }
    }

    /// A frame that is in a probe stands at the instruction after it.
    pub fn frame(&mut self, env: Env, frame: Frame) -> Frame {
        Frame { pc: self.probed(env, frame.method).map_or(frame.pc, |code| code.original_offset(frame.pc)), ..frame }
    }

    /// `None` for a step of a probe.
    pub fn step(&mut self, env: Env, frame: Frame) -> Option<Frame> {
        match self.origin(env, frame.method) {
            Origin::Plain => Some(frame),
            Origin::Probed(code) if !code.is_inserted(frame.pc) => {
                Some(Frame { pc: code.original_offset(frame.pc), ..frame })
            }
            Origin::Probed(_) | Origin::Runtime => None,
        }
    }

    /// A stack, newest first, without the frames of a probe that is running.
    pub fn own_frames<'s>(&mut self, env: Env, stack: &'s [Frame]) -> &'s [Frame] {
        let mut newest = stack.iter().take(PROBE_FRAMES);
        let oldest = newest.rposition(|frame| matches!(self.origin(env, frame.method), Origin::Runtime));
        &stack[oldest.map_or(0, |position| position + 1)..]
    }
}

/// A method is known by its code, so one that was changed again after it got its probes is not mistaken for it.
fn look_up(env: Env, instrumenter: &Instrumenter, method: Method) -> Result<Origin> {
    let class = env.declaring_class(method)?;
    if env.is_same(&class, &instrumenter.probes_class) || env.is_same(&class, &instrumenter.hooks_class) {
        return Ok(Origin::Runtime);
    }
    let (name, bytes) = (env.class_name(&class)?, env.bytecodes(method)?);
    let library = lock(&instrumenter.library);
    let code = library.methods.get(&name).and_then(|methods| methods.iter().find(|code| code.probed == bytes));
    Ok(code.cloned().map_or(Origin::Plain, Origin::Probed))
}
