//! The finding, in the user's own names.

use hangproof_trace::Verdict;
use hangproof_trace::event::{Check, Conclusion, Report};

use crate::judge::Ruling;
use crate::machine::{Context, Subject};
use crate::prove::Lookahead;
use crate::refusal::Refusal;
use crate::world::World;

/// What one check found. It holds no ids, so it outlives its check.
pub struct Finding {
    pub verdict: Verdict,
    /// From the start of the check to the verdict.
    pub millis: u64,
    /// The SMT-LIB scripts that the proof rests on.
    pub obligations: Vec<std::rc::Rc<str>>,
    check: Check,
    place: Option<(String, String, u32, u32)>,
    detail: String,
}

impl Finding {
    pub fn conclusion(&self) -> Conclusion {
        let loop_key =
            self.place.as_ref().map_or_else(String::new, |(class, method, head, _)| format!("{class}.{method}@{head}"));
        Conclusion {
            verdict: self.verdict,
            loop_key,
            loop_depth: self.place.as_ref().map_or(0, |place| place.3),
            text: self.detail.clone(),
        }
    }
}

/// One report for each loop and verdict.
pub fn reports(findings: &[&Finding]) -> Vec<Report> {
    let report = |finding: &&Finding| {
        let place =
            finding.place.as_ref().map(|(class, method, ..)| serde_json::json!({"class": class, "method": method}));
        let json = serde_json::json!({"format": 1, "verdict": finding.verdict, "thread": {"name": finding.check.thread_name},
            "loop": place, "recorder": finding.check.recorder, "assumes": [], "depends_on": [], "millis": finding.millis});
        Report {
            text: format!("{} {:?} {} ms {:?}\n", finding.verdict, finding.place, finding.millis, finding.detail),
            json: json.to_string(),
        }
    };
    findings.iter().map(report).collect()
}

/// An `unknown` without a held state to speak of.
pub fn unlocated(_: &mut World, check: &Check, subject: Option<&Subject>, reason: &Refusal) -> Finding {
    let place = subject.map(|it| (it.method.class.java_name(), it.method.name.clone(), it.head, it.depth));
    Finding {
        verdict: Verdict::Unknown,
        millis: 0,
        obligations: Vec::new(),
        check: check.clone(),
        place,
        detail: reason.to_string(),
    }
}

/// The thread is still at the hold that the ruling speaks of.
pub fn explain(context: &mut Context, check: &Check, subject: &Subject, _: &Lookahead, ruling: &Ruling) -> Finding {
    let mut detail = format!("{:?} polled {:?}", ruling.failure, ruling.polled);
    if let Some(evidence) = &ruling.evidence {
        detail += &format!(" {:?} {:?}", evidence.proposal.hypothesis, evidence.proposal.wraps);
        for (dependency, first_use) in evidence.proof.notes.dependencies.iter().take(8) {
            let method = first_use.stack.last().and_then(|place| context.world.method(place.method).ok());
            detail += &format!("; {dependency:?} in {}", method.map(|it| it.to_string()).unwrap_or_default());
        }
    }
    let obligations = ruling.evidence.iter().flat_map(|evidence| evidence.proof.obligations.iter().cloned()).collect();
    Finding {
        verdict: ruling.verdict,
        obligations,
        ..unlocated(&mut context.world, check, Some(subject), &Refusal(detail.into()))
    }
}
