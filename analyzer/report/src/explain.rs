//! From a judgement to its finding.

use hangproof_kernel::machine::{Context, LoopInvocation, State};
use hangproof_kernel::models::NEWEST_TESTED_JDK;
use hangproof_search::judgement::{About, Confirmation, Evidence, Judgement, Outcome};
use hangproof_search::prove::Hypothesis;
use hangproof_search::trend::{Kind, Trend};
use hangproof_trace::Verdict;
use hangproof_trace::event::Check;
use hangproof_trace::options::Pattern;
use hangproof_world::World;

use crate::course::{self, Round};
use crate::finding::{Finding, UNDISTURBED};
use crate::observe::Observation;
use crate::picture::{Picture, Ring};
use crate::{advice, exits, likely, outside, proof, reason, recursion, rhino, route, scene};

pub struct Explainer<'a> {
    pub check: &'a Check,
    /// Whether the finding is to get a page, which takes more questions.
    pub wants_picture: bool,
    /// The user's own classes, if they have been named.
    pub app: &'a [Pattern],
}

impl Explainer<'_> {
    /// The thread is still at the hold that the judgement speaks of.
    pub fn explain(&self, context: &mut Context, Judgement { about, outcome }: &Judgement) -> Finding {
        let mut finding = self.located(&mut context.world, outcome.verdict(), about);
        match (about, outcome) {
            (About::Loop(invocation, Some(start)), Outcome::Proved(evidence, proof))
                if proof.verdict() == Verdict::Finite =>
            {
                self.explain_end(&mut finding, context, invocation, start.state(), evidence)
            }
            (About::Loop(invocation, Some(start)), _) => {
                self.explain_laps(&mut finding, context, invocation, start.state(), outcome)
            }
            _ => self.explain_without_state(&mut finding, &mut context.world, about, outcome),
        }
        finding
    }

    /// The last word, once the thread has moved on. `fallback` is the finding of the judgement's fallback.
    pub fn amend(
        &self,
        world: &mut World,
        about: &About,
        mut finding: Finding,
        fallback: Option<Finding>,
        confirmation: Confirmation,
    ) -> Finding {
        match confirmation {
            Confirmation::Stands => {}
            Confirmation::Ends { bound, forecast, is_enclosed } => finding.foretell(bound, forecast, is_enclosed),
            Confirmation::FallsBack => return fallback.unwrap_or(finding),
            Confirmation::Doubted(doubt) => finding.explain_unknown(reason::text(world, None, &doubt)),
            Confirmation::Withdrawn(why) => {
                finding = self.located(world, Verdict::Unknown, about);
                self.explain_without_state(&mut finding, world, about, &Outcome::Unknown(why));
            }
        }
        finding
    }

    /// The finding that takes the place of one without a proof. The thread is at its last glance.
    pub fn explain_trend(&self, world: &mut World, unproved: &Finding, trend: &Trend) -> Finding {
        let (about, place, depth) = match &trend.kind {
            Kind::Standstill(it, _) | Kind::Progress(it, _) => (About::Loop(it.clone(), None), it.place(), it.depth),
            Kind::Recursion(it, _) => (About::Recursion, it.place, it.depth),
            Kind::Backtracking(it, _) => (About::Recursion, it.place, it.depth),
        };
        let mut finding = self.located(world, trend.verdict(), &about);
        finding.locate(world, place, depth);
        finding.is_sleeper = unproved.is_sleeper;
        likely::explain(&mut finding, world, trend);
        let is_same_loop = finding.conclusion().loop_key == unproved.conclusion().loop_key;
        let calls = unproved
            .lines
            .iter()
            .filter(|(label, text)| *label == "seen" && !text.starts_with("it leaves") && !text.contains("exit test"));
        // The last of them says only for how many iterations the others hold.
        if is_same_loop && trend.verdict() == Verdict::LikelyInfinite && calls.clone().count() > 1 {
            finding.lines.extend(calls.cloned());
        }
        finding.reason = match &trend.kind {
            Kind::Recursion(_, proof) => {
                proof.as_ref().and_then(|it| it.as_ref().err()).map(|stop| reason::of_stop(world, stop))
            }
            Kind::Backtracking(_, Some(Err(stop))) => Some(reason::of_stop(world, stop)),
            Kind::Backtracking(..) => Some("the attempts that are left were counted by a rule of thumb".to_owned()),
            _ if is_same_loop => unproved.reason.clone(),
            _ => Some("one iteration is too long to follow".to_owned()),
        };
        finding.add_all("unproved", finding.reason.clone());
        if let Some(invocation) = invocation_of(&about).filter(|_| self.wants_picture) {
            finding.picture = Picture::of(world, invocation, &Observation::default(), None);
        }
        finding
    }

    /// Says where the thread is, and what to do about it.
    pub fn finish(&self, context: &mut Context, finding: &mut Finding) {
        let may_glance = !finding.is_by_design;
        scene::show(finding, context, self.app, may_glance, self.wants_picture);
        finding.finish();
    }

    /// The same for a copy of its text, at no cost to the thread.
    pub fn without_glance(&self, context: &mut Context, finding: &Finding) -> Finding {
        let mut copy = Finding::new(finding.verdict, self.check);
        (copy.about, copy.place, copy.frames) = (finding.about, finding.place.clone(), finding.frames.clone());
        (copy.lines, copy.reason) = (finding.lines.clone(), finding.reason.clone());
        scene::show(&mut copy, context, self.app, false, false);
        copy.finish();
        copy
    }

    fn located(&self, world: &mut World, verdict: Verdict, about: &About) -> Finding {
        let mut finding = Finding::new(verdict, self.check);
        finding.frames = world.held().map_or(&self.check.stack, |hold| &hold.stack).clone();
        finding.about = match about {
            About::Loop(invocation, _) if invocation.is_recursion => Some("recursion"),
            About::Loop(..) => Some("loop"),
            About::Recursion => Some("recursion"),
            About::Wait => Some("wait"),
            About::Nothing => None,
        };
        invocation_of(about).into_iter().for_each(|it| finding.locate(world, it.place(), it.depth));
        let release = self.check.java_version;
        if release > NEWEST_TESTED_JDK {
            let tested = format!("hangproof was tested up to JDK {NEWEST_TESTED_JDK}, and this is JDK {release}");
            finding.add("new JDK", format!("{tested}, so it trusts none of its models of the JDK"));
        }
        finding
    }

    fn explain_without_state(&self, finding: &mut Finding, world: &mut World, about: &About, outcome: &Outcome) {
        explain_doubt(finding, world, invocation_of(about), outcome);
        if let Some(invocation) = invocation_of(about).filter(|_| self.wants_picture) {
            finding.picture = Picture::of(world, invocation, &Observation::default(), None);
        }
    }

    fn explain_end(
        &self,
        finding: &mut Finding,
        context: &mut Context,
        invocation: &LoopInvocation,
        held: &State,
        evidence: &Evidence,
    ) {
        finding.add_all("why", exits::tests(&mut context.world, invocation));
        finding.add_all("proof", proof::fall(context, invocation, evidence));
        finding.rest_on(evidence, UNDISTURBED);
        if self.wants_picture {
            let seen = Observation::make(context, invocation, held, None, true);
            // A loop that was simply run to its end has no measures to tell of.
            let ranked = Some(evidence).filter(|evidence| !evidence.proposal.edges.is_empty());
            finding.picture = Picture::of(&mut context.world, invocation, &seen, ranked);
        }
    }

    fn explain_laps(
        &self,
        finding: &mut Finding,
        context: &mut Context,
        invocation: &LoopInvocation,
        held: &State,
        outcome: &Outcome,
    ) {
        let (evidence, is_proved) = (outcome.evidence(), matches!(outcome, Outcome::Proved(..)));
        let hypothesis = evidence.and_then(|evidence| evidence.proposal.hypothesis);
        let seen = Observation::make(context, invocation, held, hypothesis, self.wants_picture);
        let world = &mut context.world;
        finding.add_all("script", rhino::script(&seen.guest));
        explain_doubt(finding, world, Some(invocation), outcome);
        if invocation.is_recursion {
            recursion::explain_descent(finding, invocation);
        } else {
            finding
                .add_all(if is_proved { "why" } else { "seen" }, exits::describe(world, invocation, &seen, is_proved));
        }
        finding.add_all("input", course::streams(world, invocation, held));
        if self.wants_picture {
            finding.picture = Picture::of(world, invocation, &seen, evidence);
        }
        let Some(evidence) = evidence else { return };

        let cycles = course::cycles(world, invocation, &seen, hypothesis.unwrap_or(Hypothesis::EVERY_LAP));
        finding.add_all("ring", cycles.rings.iter().map(Round::text));
        if matches!(outcome.verdict(), Verdict::Infinite | Verdict::Stuck) {
            let fix = cycles.rings.first().and_then(|_| advice::on_ring(invocation));
            let fix = fix.or_else(|| advice::on_ended_input(world, invocation, &seen));
            finding.add_all("fix", fix.or_else(|| advice::on_dropped_result(world, invocation)));
        }
        finding.add_all("values", cycles.values.iter().map(Round::text));
        if let Some(picture) = &mut finding.picture {
            picture.ring =
                cycles.rings.first().or(cycles.values.first()).map(|it| Ring::of(world, &held.heap, it, &seen));
        }
        let focus = cycles.members.first().copied().or_else(|| outside::shared_object(outcome));
        finding.add_all("object", route::to(world, invocation, cycles.members.iter().copied().chain(focus).collect()));
        finding.add_all("grows", course::growth(world, &seen, evidence));
        finding.iterations = evidence.proposal.wraps.first().map(|wrap| wrap.laps);
        finding.add_all("wraps", proof::wraps(world, &evidence.proposal.wraps));
        for (label, line) in outside::dependencies(world, outcome) {
            finding.depends_on.push(line.clone());
            finding.add(label, line);
        }
        finding.add_all("others", outside::threads(world, outcome, focus));
        if let Outcome::Proved(_, proof) = outcome {
            finding.keeps_locks = proof.keeps_locks() && !invocation.is_recursion;
            finding.add_all("proof", proof::summary(context, invocation, evidence));
            finding.rest_on(evidence, "nobody stops the thread, or starts code from outside the JVM");
        }
    }
}

fn invocation_of(about: &About) -> Option<&LoopInvocation> {
    if let About::Loop(invocation, _) = about { Some(invocation) } else { None }
}

fn explain_doubt(finding: &mut Finding, world: &mut World, invocation: Option<&LoopInvocation>, outcome: &Outcome) {
    match outcome {
        Outcome::Proved(..) => {}
        Outcome::Likely(_, gap) => finding.explain_unknown(reason::of_gap(*gap).to_owned()),
        Outcome::Unknown(why) => finding.explain_unknown(reason::text(world, invocation, why)),
    }
}
