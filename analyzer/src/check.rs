//! From a judgement to the finding.

use hangproof_kernel::machine::Context;
use hangproof_report::{Explainer, Finding};
use hangproof_search::judge::{self, Judged};
use hangproof_trace::event::Check;
use hangproof_words::redact;

/// The judgement is put into words while the heap is still that of the proof. Only then does the thread move on.
pub fn conclude(context: &mut Context, check: &Check, wants_picture: bool, judged: Judged) -> Finding {
    let explainer = Explainer { check: &Check { recorder: judged.recorder, ..check.clone() }, wants_picture };
    let explain = |context: &mut Context, judgement| {
        let mut finding = explainer.explain(context, judgement);
        finding.is_by_design = judge::is_by_design(&mut context.world, check, judgement);
        finding.is_sleeper = context.world.setting().is_sleeper;
        finding
    };
    let finding = explain(context, &judged.judgement);
    let fallback = judged.fallback.as_ref().map(|fallback| explain(context, fallback));
    let confirmation = judged.confirm(context);
    log::info!("{} instructions were executed", redact::count(context.executed));
    explainer.amend(&mut context.world, &judged.judgement.about, finding, fallback, confirmation)
}
