//! From a judgement to the finding.

use hangproof_kernel::machine::Context;
use hangproof_report::{Explainer, Finding, explain_waits, idle_threads};
use hangproof_search::judge::{self, Judged};
use hangproof_search::judgement::Confirmation;
use hangproof_search::trend::{self, Burden, Seen};
use hangproof_search::waits;
use hangproof_trace::Verdict;
use hangproof_trace::event::Check;
use hangproof_trace::options::Options;
use hangproof_trace::wait::WaitCheck;
use hangproof_words::redact;
use hangproof_world::{Refusal, World};

/// What follows a search that has proved nothing.
pub enum Sequel<'a> {
    None,
    /// They take a second, so the finding as it stands is first given to this.
    Glances(&'a dyn Fn(&Finding)),
}

/// The judgement is put into words while the heap is still that of the proof. Only then does the thread move on.
/// None if a long hold has been earned.
pub fn conclude(
    context: &mut Context,
    check: &Check,
    options: &Options,
    judged: Judged,
    sequel: Sequel,
) -> Option<Finding> {
    if judged.judgement.outcome.needs_long_hold() {
        return None;
    }
    let explained = &Check { recorder: judged.recorder, ..check.clone() };
    let explainer = Explainer { check: explained, wants_picture: options.save.is_some(), app: &options.app };
    let explain = |context: &mut Context, judgement| {
        let mut finding = explainer.explain(context, judgement);
        finding.is_by_design = judge::is_by_design(&mut context.world, check, judgement, false);
        finding.is_sleeper = context.world.setting().is_sleeper;
        finding
    };
    let finding = explain(context, &judged.judgement);
    let fallback = judged.fallback.as_ref().map(|fallback| explain(context, fallback));
    let mut confirmation = judged.confirm(context);
    if let Confirmation::Ends { forecast, .. } = &mut confirmation {
        forecast.seconds = trend::measured_seconds(context, check, &judged.judgement).or(forecast.seconds);
    }
    let may_stand = matches!(confirmation, Confirmation::Stands);
    log::info!("{} instructions were executed", redact::count(context.executed));
    let has_passed = matches!(confirmation, Confirmation::FallsBack);
    let mut finding = explainer.amend(&mut context.world, &judged.judgement.about, finding, fallback, confirmation);
    finding.is_by_design |= has_passed && judge::is_by_design(&mut context.world, check, &judged.judgement, true);
    // Whoever acts on `unknown`, and on no `likely-` verdict, means all that has no proof.
    let acts_on = |verdict| options.hang.contains(&verdict);
    let is_last_word =
        acts_on(Verdict::Unknown) && !acts_on(Verdict::LikelyInfinite) && !acts_on(Verdict::LikelyFinite);
    if let Sequel::Glances(reserve) = sequel
        && finding.verdict == Verdict::Unknown
        && !finding.is_by_design
        && !is_last_word
    {
        reserve(&explainer.without_glance(context, &finding));
        let burden =
            if may_stand { Burden::after(&mut context.world, &judged.judgement.outcome) } else { Burden::Impossible };
        match trend::watch(context, check, burden) {
            Some(Seen::Trend(trend)) => finding = explainer.explain_trend(&mut context.world, &finding, &trend),
            Some(Seen::Descent(method)) => {
                if let Some(judged) = judge::descent(context, check, method) {
                    return conclude(context, check, options, judged, Sequel::None);
                }
            }
            Some(Seen::ByDesign) => finding.is_by_design = !context.world.setting().is_awaited,
            None => {}
        }
    }
    explainer.finish(context, &mut finding);
    Some(finding)
}

/// The findings about waits, and if `wants_idle` and there are none, lines about what the threads do instead.
pub fn waits(
    mut world: World,
    check: &WaitCheck,
    options: &Options,
    wants_idle: bool,
) -> Result<(Vec<Finding>, String), Refusal> {
    let survey = waits::judge(&mut world, check)?;
    let findings = explain_waits(&mut world, check, &survey, &options.app, options.save.is_some());
    let idle = (wants_idle && findings.is_empty()).then(|| idle_threads(&mut world, check, &survey, &options.app));
    Ok((findings, idle.unwrap_or_default()))
}
