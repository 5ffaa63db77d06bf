//! Takes the loops of a class through the provers.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use hangproof_bytecode::{Code, Malformed};

use super::Skipped;
use super::code::{Body, Class, Program, Routine};
use super::machine::{Allowance, Machine, Oracle};
use super::prove;
use super::report::{Finding, Verdict};

/// The instructions that may be executed for one loop.
const STEPS: u32 = 150_000;

/// One for each thread.
pub struct Judge<'a> {
    program: &'a Program,
    time_limit: Duration,
    oracle: Oracle,
}

impl<'a> Judge<'a> {
    pub fn new(program: &'a Program, time_limit: Duration) -> Judge<'a> {
        Judge { program, time_limit, oracle: Oracle::default() }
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
        let Some(body) = may_loop(routine)?.then(|| Body::of(routine)).transpose()?.flatten() else {
            return Ok(Vec::new());
        };
        if let Some(obstacle) = body.obstacle {
            return Ok(body.loops.iter().map(|it| Finding::unknown(routine, &body, it, obstacle.to_owned())).collect());
        }
        let mut machine = Machine::new(self.program, routine, &body, mem::take(&mut self.oracle));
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
            let mut finding = Finding::of(&machine, subject, outcome);
            if finding.verdict == Verdict::Terminates {
                let inner = body.loops.iter().rev().zip(&findings).filter(|(inner, _)| subject.contains(inner.head));
                let open = inner.map(|(_, finding)| finding).filter(|inner| inner.verdict != Verdict::Terminates);
                open.for_each(|inner| finding.assume_end_of(inner));
            }
            log::debug!("{} took {:?}: {}", finding.place, started.elapsed(), finding.verdict.name());
            findings.push(finding);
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
