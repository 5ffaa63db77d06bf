//! Runs a call to its end with a table of the calls that are done, so that an exponential recursion takes few steps.
//!
//! The machine is deterministic. What it does in a call depends only on the arguments and on what has been written
//! since the hold, provided that the call can get at no fresh object, no monitor is held, no model looks at the callers,
//! and no caller awaits an error. A call that has ended under these conditions, and has left the writes as they were,
//! would do just the same again. So its result is taken from the table, and the run is the one that the machine would
//! have made without it.

use hangproof_bytecode::step::push;
use hangproof_bytecode::{Instruction, Kind};
use hangproof_trace::fact::{MethodId, ObjectId};
use hangproof_world::{Location, refuse};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Machine, Ref, Stop, Value};

/// What a run has counted.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// The calls that the real thread has yet to make. One that a model stands in for counts as one.
    pub calls: u128,
    /// By method, how often the table gave the result of a call from within itself.
    pub repeats: FxHashMap<MethodId, u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Argument {
    Bits(i64),
    Null,
    Real(ObjectId),
    Any,
}

type Key = (MethodId, Vec<Argument>);

#[derive(Default)]
struct Table {
    /// Each with its result, and the calls that it made.
    done: FxHashMap<Key, (Option<(Kind, Value)>, u128)>,
    /// The writes under which those hold.
    written: FxHashMap<Location, Value>,
    blurred: FxHashSet<ObjectId>,
    /// The calls that began under those writes and have not ended, oldest first.
    open: Vec<OpenCall>,
}

struct OpenCall {
    key: Key,
    depth: usize,
    calls_before: u128,
    modelled_before: u64,
}

impl Machine<'_> {
    /// Follows the one path by which the oldest frame returns or throws.
    pub(crate) fn run_to_end(&mut self) -> Result<Work, Stop> {
        self.begin_run()?;
        let (mut table, mut work) = (Table::default(), Work::default());
        loop {
            let (body, depth) = (self.frame.body.clone(), self.callers.len());
            let result = match body.code.instructions[self.frame.index as usize] {
                Instruction::Return(kind) => Some(kind.map(|kind| (kind, self.stack[self.stack.len() - kind.slots()]))),
                _ => None,
            };
            let outcome = self.advance(&body, 0);
            if self.path.has_forked() {
                refuse!("the way through {} depends on a value that is not known", self.frame.method);
            }
            match outcome {
                Err(Stop::Exit(..)) => {
                    return Ok(Work { calls: work.calls.saturating_add(self.modelled_calls.into()), ..work });
                }
                outcome => outcome?,
            }
            if self.callers.len() > depth {
                work.calls = work.calls.saturating_add(1);
                self.look_up(&mut table, &mut work)?;
            } else if self.callers.len() < depth {
                self.drop_if_outdated(&mut table)?;
                let returned = table.open.pop_if(|call| call.depth == depth);
                table.open.retain(|call| call.depth <= self.callers.len());
                if let Some((call, result)) = returned.zip(result)
                    && call.modelled_before == self.modelled_calls
                    && result.is_none_or(|(_, value)| argument(value).is_some())
                {
                    table.done.insert(call.key, (result, work.calls - call.calls_before));
                }
            }
        }
    }

    /// The newest frame has just been called.
    fn look_up(&mut self, table: &mut Table, work: &mut Work) -> Result<(), Stop> {
        self.spend(self.callers.len() as u64 / 8)?;
        if self.frame.may_expect_shortage || self.error_handler()?.is_some() {
            refuse!("it is ready for memory or stack to run out");
        }
        self.drop_if_outdated(table)?;
        let method = self.frame.method.clone();
        let arguments: Option<Vec<_>> = self.slots()[..method.argument_slots].iter().copied().map(argument).collect();
        let is_closed = self.monitors.is_empty()
            && !self.frame.is_muted
            && self.heap.written.values().all(|&value| argument(value).is_some());
        let Some(key) = arguments.filter(|_| is_closed).map(|arguments| (method.id, arguments)) else { return Ok(()) };
        let Some(&(result, calls)) = table.done.get(&key) else {
            let (depth, calls_before, modelled_before) = (self.callers.len(), work.calls, self.modelled_calls);
            table.open.push(OpenCall { key, depth, calls_before, modelled_before });
            return Ok(());
        };
        work.calls = work.calls.saturating_add(calls);
        if calls > 0 && self.callers.iter().any(|caller| caller.method.id == method.id) {
            *work.repeats.entry(method.id).or_default() += 1;
        }
        result.into_iter().for_each(|(kind, value)| push(self, kind, value));
        self.finish_call()
    }

    fn drop_if_outdated(&mut self, table: &mut Table) -> Result<(), Stop> {
        self.spend((self.heap.written.len() + self.heap.blurred.len()) as u64 / 4)?;
        if (&table.written, &table.blurred) != (&self.heap.written, &self.heap.blurred) {
            *table =
                Table { written: self.heap.written.clone(), blurred: self.heap.blurred.clone(), ..Table::default() };
        }
        Ok(())
    }
}

/// None for a value that means something else in each call.
fn argument(value: Value) -> Option<Argument> {
    match value {
        Value::Bits(bits) => Some(Argument::Bits(bits)),
        Value::Null => Some(Argument::Null),
        Value::Object(Ref::Real(id)) => Some(Argument::Real(id)),
        Value::Any => Some(Argument::Any),
        Value::Object(Ref::Fresh(_)) | Value::Term(_) | Value::Grown | Value::Text(_) | Value::GrownText(_) => None,
    }
}
