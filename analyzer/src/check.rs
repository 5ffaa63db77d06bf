//! One check, from the first hold to the finding.

use hangproof_kernel::machine::Context;
use hangproof_report::{Explainer, Finding};
use hangproof_search::judge::Judged;
use hangproof_trace::event::Check;
use hangproof_words::redact;
use hangproof_world::World;

/// The judgement is put into words while the heap is still that of the proof. Only then does the thread move on.
pub fn run(world: World, check: &Check, wants_picture: bool, judge: impl FnOnce(&mut Context) -> Judged) -> Finding {
    let context = &mut hangproof_kernel::context(world, check);
    let judged = judge(context);
    let explainer = Explainer { check: &Check { recorder: judged.recorder, ..check.clone() }, wants_picture };
    let finding = explainer.explain(context, &judged.judgement);
    let fallback = judged.fallback.as_ref().map(|fallback| explainer.explain(context, fallback));
    let confirmation = judged.confirm(context);
    log::info!("{} instructions were executed", redact::count(context.executed));
    explainer.amend(&mut context.world, &judged.judgement.about, finding, fallback, confirmation)
}
