//! Takes the loops of a class through the provers.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use hangproof_bytecode::{Code, Malformed};

use crate::code::input::Skipped;
use crate::code::{Class, Routine, Survey};
use crate::machine::{Allowance, Machine, Oracle};
use crate::prove;
use crate::report::Finding;

/// The instructions that may be executed for one loop.
const STEPS: u32 = 150_000;

/// One for each thread.
pub struct Judge<'a> {
    survey: &'a Survey,
    time_limit: Duration,
    oracle: Oracle,
}

impl<'a> Judge<'a> {
    pub fn new(survey: &'a Survey, time_limit: Duration) -> Judge<'a> {
        Judge { survey, time_limit, oracle: Oracle::default() }
    }

    pub fn class(&mut self, class: &'a Class) -> (Vec<Finding>, Vec<Skipped>) {
        let (mut findings, mut skipped) = (Vec::new(), Vec::new());
        for routine in class.routines() {
            let judged = panic::catch_unwind(AssertUnwindSafe(|| self.method(routine)));
            match judged.unwrap_or_else(|_| Err(Malformed("hangproof failed on it, which is a bug".into()))) {
                Ok(found) => findings.extend(found),
                Err(reason) => {
                    let origin = format!("{}, method {}", class.origin, routine.method.name);
                    skipped.push(Skipped { origin, reason: reason.0 });
                }
            }
        }
        (findings, skipped)
    }

    fn method(&mut self, routine: Routine<'a>) -> Result<Vec<Finding>, Malformed> {
        let Some(body) = may_loop(routine)?.then(|| routine.body()).transpose()?.flatten() else {
            return Ok(Vec::new());
        };
        if let Some(obstacle) = body.obstacle {
            return Ok(body.loops.iter().map(|it| Finding::unknown(routine, &body, it, obstacle.to_owned())).collect());
        }
        let mut machine = Machine::new(self.survey, routine, &body, mem::take(&mut self.oracle));
        // Inner loops come first, since what is known of them serves the loops around them.
        if body.loops.len() > 1 {
            for subject in body.loops.iter().rev() {
                machine.allowance = self.allowance();
                // A loop without drifts is only summarised more coarsely.
                let _ = prove::note_drifts(&mut machine, subject);
            }
        }
        let mut findings: Vec<Finding> = Vec::new();
        for subject in body.loops.iter().rev() {
            machine.allowance = self.allowance();
            let started = Instant::now();
            let outcome = prove::prove(&mut machine, subject);
            let finding = Finding::of(&machine, subject, outcome);
            log::debug!("{} took {:?}: {}", finding.place, started.elapsed(), finding.verdict.name());
            findings.push(finding);
        }
        // Outer loops go first, so that each takes over only what the inner ones assume for themselves.
        for (position, outer) in body.loops.iter().rev().enumerate().rev() {
            let (earlier, rest) = findings.split_at_mut(position);
            let inner = body.loops.iter().rev().zip(earlier).filter(|(inner, _)| outer.contains(inner.head));
            inner.for_each(|(_, finding)| rest[0].account_for(finding));
        }
        self.oracle = machine.oracle;
        findings.sort_by_key(|finding| finding.place.offset);
        Ok(findings)
    }

    fn allowance(&self) -> Allowance {
        Allowance { steps: STEPS, queries: 0, deadline: Instant::now() + self.time_limit }
    }
}

/// Most methods never go backwards, and need no flow graph.
fn may_loop(routine: Routine) -> Result<bool, Malformed> {
    let Some(attribute) = routine.code() else { return Ok(false) };
    let code = Code::decode(attribute.bytes())?;
    let mut jumps =
        (0..).zip(&code.instructions).filter_map(|(index, instruction)| Some((index, instruction.target()?)));
    Ok(jumps.any(|(from, to)| to <= from)
        || !code.switches.is_empty()
        || attribute.handlers(&code)?.iter().any(|handler| handler.target < handler.end))
}
