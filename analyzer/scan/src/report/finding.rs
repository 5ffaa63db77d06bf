//! The verdict on one loop, put into words.

use std::fmt;

use hangproof_bytecode::access;
use hangproof_bytecode::arithmetic::Comparison;
use hangproof_bytecode::flow::Loop;
use hangproof_bytecode::pool::MemberName;
use serde::Serialize;
use serde_json::json;

use super::inputs::Inputs;
use super::words::Words;
use crate::check::{Assumption, Claim, Proof};
use crate::code::{Body, Routine};
use crate::machine::{Address, Cell, Machine, Origin, Witness};
use crate::prove::Doubt;
use hangproof_logic::Term;
use hangproof_words::{json_line, listed, simple_name};

const LISTED_CALLS: usize = 4;

pub struct Finding {
    pub verdict: Verdict,
    pub place: Place,
    /// Only for a loop that hangs.
    pub concern: Option<Concern>,
    /// The condition of a hang, the measures of a loop that ends, or why nothing was proved.
    pub detail: String,
    pub assumes: Vec<String>,
    pub(super) witness: Option<Inputs>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Terminates,
    NeverExits,
    HangsIf,
    Unknown,
}

/// What a hang takes, from the likeliest bug to the least likely. It is advice, not logic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    /// Nothing but reaching the loop.
    Always,
    /// Arguments that another class can pass.
    Arguments,
    /// Fields, or arguments of a method that is not public. The class's own code may rule them out.
    Internal,
    /// A bound at the very end of its type.
    Extreme,
    /// A structure that leads back to itself.
    Circular,
    /// The loop makes calls and has no exit test, as a server's does.
    Service,
}

#[derive(Serialize)]
pub struct Place {
    pub class: String,
    pub method: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub descriptor: String,
    /// The byte offset of the loop's head.
    pub offset: u16,
    pub origin: String,
}

impl Verdict {
    pub const ALL: [Verdict; 4] = [Verdict::Terminates, Verdict::NeverExits, Verdict::HangsIf, Verdict::Unknown];

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Terminates => "terminates",
            Verdict::NeverExits => "never-exits",
            Verdict::HangsIf => "hangs-if",
            Verdict::Unknown => "unknown",
        }
    }
}

impl Concern {
    pub fn is_suspect(self) -> bool {
        self < Concern::Circular
    }
}

/// As in a stack trace, so that IDEs link it.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.filter(|_| self.file.is_some()).map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}.{}({}{line})", self.class, self.method, self.file.as_deref().unwrap_or("Unknown Source"))
    }
}

impl Finding {
    pub(crate) fn unknown(routine: Routine, body: &Body, subject: &Loop, reason: String) -> Finding {
        let offset = body.code.offsets[subject.head as usize];
        let place = Place {
            class: routine.class.name.replace('/', "."),
            method: routine.method.name.clone(),
            file: routine.class.file.source_file().map(str::to_owned),
            line: routine.code().and_then(|code| code.line(offset)),
            descriptor: routine.method.descriptor.clone(),
            offset,
            origin: routine.class.origin.clone(),
        };
        Finding { verdict: Verdict::Unknown, place, concern: None, detail: reason, assumes: Vec::new(), witness: None }
    }

    pub(crate) fn of(machine: &Machine, subject: &Loop, outcome: Result<Proof, Doubt>) -> Finding {
        let unknown = |reason| Finding::unknown(machine.routine, machine.body, subject, reason);
        let proof = match outcome {
            Ok(proof) => proof,
            Err(_) if machine.allowance.is_overdue() => return unknown("the time limit ran out".to_owned()),
            Err(doubt) => return unknown(reason(doubt)),
        };
        let mut finding = unknown(String::new());
        let words = Words::at(machine, finding.place.offset);
        finding.assumes = proof.assumptions().iter().map(|assumption| assumed(&words, assumption)).collect();
        match proof.claim() {
            Claim::Terminates(measures) => {
                let measures: Vec<String> = measures.iter().map(|&measure| words.measure(measure)).collect();
                finding.verdict = Verdict::Terminates;
                finding.detail = if measures.is_empty() {
                    "no lap can be completed".to_owned()
                } else {
                    measures.join(", or else ")
                };
            }
            Claim::NeverExits => {
                let calls = proof.assumptions().iter().any(|it| matches!(it, Assumption::CallsSucceed(_)));
                let has_exit_test = machine.body.has_exit_test(subject);
                finding.verdict = Verdict::NeverExits;
                finding.concern = Some(if calls && !has_exit_test { Concern::Service } else { Concern::Always });
                finding.detail =
                    if has_exit_test { "no exit test can succeed" } else { "it has no exit test" }.to_owned();
            }
            Claim::HangsIf(cut, witness) => {
                finding.verdict = Verdict::HangsIf;
                finding.concern = Some(concern(machine, cut, witness));
                finding.detail = words.conjunction(cut);
                finding.witness = Some(Inputs::of(machine, witness));
            }
        }
        finding
    }

    /// A lap ends only if each loop inside it does, so `terminates` needs all that their verdicts assume.
    pub(crate) fn account_for(&mut self, inner: &Finding) {
        if self.verdict != Verdict::Terminates {
            return;
        }
        let place = inner.place.line.map_or(format!("offset {}", inner.place.offset), |line| format!("line {line}"));
        match inner.verdict {
            Verdict::Terminates => {
                self.assumes.extend(inner.assumes.iter().map(|it| format!("for the inner loop at {place}, {it}")));
            }
            Verdict::Unknown => self.assumes.push(format!("the inner loop at {place} ends")),
            Verdict::NeverExits | Verdict::HangsIf => {
                (self.verdict, self.detail) = (Verdict::Unknown, format!("the inner loop at {place} can hang"));
                self.assumes.clear();
            }
        }
    }

    pub fn json(&self) -> String {
        let mut json =
            json!({"format": 1, "verdict": self.verdict.name(), "loop": self.place, "assumes": self.assumes});
        json[if self.verdict == Verdict::HangsIf { "condition" } else { "reason" }] = self.detail.as_str().into();
        if let Some(concern) = self.concern {
            json["concern"] = json!(concern);
        }
        if let Some(witness) = &self.witness {
            json["witness"] = witness.json.clone();
        }
        json_line(&json)
    }

    /// What is claimed of a loop that hangs, and then its example and assumptions.
    pub(super) fn sentences(&self) -> (String, Vec<String>) {
        let claim = match self.verdict {
            Verdict::HangsIf => format!("the loop never ends if {}", self.detail),
            _ => format!("the loop never ends, since {}", self.detail),
        };
        let example = self.witness.iter().filter(|witness| !witness.assignments.is_empty());
        let example = example.map(|witness| format!("for example: {}", witness.assignments.join(", ")));
        (claim, example.chain(self.assumes.iter().map(|assumption| format!("assumes: {assumption}"))).collect())
    }
}

fn reason(doubt: Doubt) -> String {
    match doubt {
        Doubt::Unreached => "no path reaches it, unless the JVM itself throws an error".to_owned(),
        Doubt::OnlyThrows => "only an exception can end it, and one may come".to_owned(),
        Doubt::OutOfWork => "the work limit ran out".to_owned(),
        Doubt::Undecided(Some(Origin::Result(name))) => format!("an exit depends on what {name}() returns"),
        Doubt::Undecided(Some(Origin::Shared(Address { cell: Cell::Field(field), .. }))) => {
            format!("an exit depends on the field {}, which is volatile or was not scanned", field.name)
        }
        Doubt::Undecided(Some(Origin::Float)) => "an exit depends on floating-point arithmetic".to_owned(),
        Doubt::Undecided(_) => "neither a ranking function nor inputs that hang were found".to_owned(),
    }
}

fn assumed(words: &Words, assumption: &Assumption) -> String {
    match assumption {
        Assumption::CallsReturn(calls) => format!("each call returns or throws: {}", names(calls)),
        Assumption::CallsSucceed(calls) => format!(
            "no call throws, and no value that the loop keeps is null: {}",
            names(calls)
        ),
        Assumption::FiniteIterator(iterator) => format!("{} is finite, and no call moves it back or adds to what it has left", words.iterator(*iterator)),
        Assumption::QuietMemory => {
            "no other thread, and no call or class initialiser that was not followed, writes the fields and elements that \
             the proof reads"
                .to_owned()
        }
    }
}

fn names(calls: &[MemberName]) -> String {
    let name = |call: &MemberName| match call.class {
        "" => call.name.to_owned(),
        class => format!("{}.{}", simple_name(class), call.name),
    };
    let mut names: Vec<String> = calls.iter().map(name).collect();
    names.sort();
    names.dedup();
    if names.len() > LISTED_CALLS + 1 {
        let more = names.drain(LISTED_CALLS..).count();
        names.push(format!("{more} more"));
    }
    listed(&names, "and")
}

fn concern(machine: &Machine, cut: &[Term], witness: &Witness) -> Concern {
    let symbols = &machine.symbols;
    let is_object = |term| symbols.is_reference(term);
    let is_link = |term| is_object(term) && matches!(symbols.origin(term), Origin::Read(..));
    let equalities = cut.iter().map(|&it| symbols.sides(it)).filter(|(how, ..)| *how == Comparison::Equal);
    let values = witness.arguments.values().chain(witness.used.iter().map(|(_, value)| value));
    let is_extreme = |&value: &i64| value.unsigned_abs() >= 1 << 30;
    if equalities.into_iter().any(|(_, left, right)| is_link(left) && is_object(right)) {
        Concern::Circular
    } else if values.into_iter().any(is_extreme) {
        Concern::Extreme
    } else if witness.used.iter().any(|(spot, _)| matches!(spot.cell, Cell::Field(_))) {
        Concern::Internal
    } else if machine.parameters().iter().all(|(_, meaning)| meaning.is_never_null) {
        Concern::Always
    } else if machine.routine.has(access::PUBLIC | access::PROTECTED) {
        Concern::Arguments
    } else {
        Concern::Internal
    }
}
