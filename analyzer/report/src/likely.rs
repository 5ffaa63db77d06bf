//! What the glances have shown, in words.

use hangproof_bytecode::arithmetic::from_double;
use hangproof_bytecode::{Instruction, Type};
use hangproof_kernel::machine::{Heap, LoopInvocation};
use hangproof_search::trend::{Course, Kind, Mover, Progress, Sign, Standstill, Trend};
use hangproof_world::World;

use crate::describe::{Viewer, number};
use crate::finding::Finding;
use crate::names::{Frame, count, duration, is_nameless, listed};
use crate::source::Source;
use crate::{advice, exits, recursion, regex};

const SHOWN_COURSES: usize = 4;

pub fn explain(finding: &mut Finding, world: &mut World, trend: &Trend) {
    let watch = format!("in {} glances over {:.1} s", trend.glances, trend.seconds);
    match &trend.kind {
        Kind::Standstill(invocation, standstill) => {
            finding.add_all("why", exits::tests(world, invocation));
            if exits::exits(invocation).next().is_none() && !matches!(standstill.sign, Sign::Retries(_)) {
                finding.add("why", "the loop has no exit test".to_owned());
            }
            finding.add_all("why", of_standstill(world, invocation, standstill, &watch));
            finding.add_all("fix", advice::on_dropped_result(world, invocation));
        }
        Kind::Progress(invocation, progress) => {
            finding.add_all("why", exits::tests(world, invocation));
            finding.add_all("why", movement(world, invocation, progress).map(|text| format!("{text}, {watch}")));
            finding.add_all("ends", time_left(progress));
            finding
                .add_all("ends", progress.is_enclosed.then(|| "a loop around this one may go on after it".to_owned()));
            finding.seconds = progress.expected_seconds().filter(|_| !progress.is_enclosed);
        }
        Kind::Recursion(it, proof) => {
            recursion::explain(finding, world, it, proof.as_ref().and_then(|it| it.as_ref().ok()), &watch)
        }
        Kind::Backtracking(backtracking, left) => {
            if let Some(Ok(left)) = left {
                finding.seconds = left.seconds;
                finding.add("ends", recursion::work_left(left.attempts, "attempts", left.seconds));
            }
            regex::lines(world, backtracking.matcher)
                .into_iter()
                .flatten()
                .for_each(|(label, it)| finding.add(label, it));
        }
    }
}

fn time_left(progress: &Progress) -> Option<String> {
    let [least, most] = progress.seconds?.map(duration);
    Some(if least == most { format!("in about {least}") } else { format!("in {least} to {most}") })
}

fn movement(world: &mut World, invocation: &LoopInvocation, progress: &Progress) -> Option<String> {
    let (what, declared) = match &progress.mover {
        Mover::Read(read, path) => {
            let name = Source::of(world, &invocation.method)?.result(*read)?;
            let what = match &**path {
                "" => name.text.clone(),
                path if path.ends_with(".fd.offset") => format!("the position of {} in its file", name.text),
                _ if is_nameless(&name.text) && progress.limit.is_some() => "its position".to_owned(),
                path => name.operand() + path,
            };
            (what, name.declared)
        }
        Mover::Side(place, side) => {
            let (method, body, index) = world.classes.instruction_at(*place).ok()?;
            let is_divisor =
                matches!(body.code.instructions[index as usize], Instruction::Binary(_, it) if !it.is_comparison());
            let name = Source::of(world, &method)?.operands(index).into_iter().nth(side + usize::from(is_divisor))?;
            (format!("at {}, {}", Frame::at(world, *place)?, name.text), name.declared)
        }
    };
    let amount = |value: f64| match declared {
        Type::Float | Type::Double => number(Type::Double, from_double(value)),
        _ => number(Type::Long, value as i64),
    };
    let [first, last] = progress.values.map(amount);
    let goal = progress.limit.map(|limit| format!(" on its way to {}", amount(limit))).unwrap_or_default();
    Some(format!("{what} went from {first} to {last}{goal}"))
}

fn of_standstill(world: &mut World, invocation: &LoopInvocation, standstill: &Standstill, watch: &str) -> Vec<String> {
    let Some(source) = Source::of(world, &invocation.method) else { return Vec::new() };
    let named = |calls: &[u32]| {
        let calls: Vec<String> =
            calls.iter().filter_map(|&it| Some(source.result(it)?.text)).take(SHOWN_COURSES).collect();
        Some(listed(&calls, "or")).filter(|_| !calls.is_empty())
    };
    let sign = match &standstill.sign {
        Sign::None => None,
        Sign::Retries(calls) => named(calls).map(|calls| format!("it tries again each time that {calls} throws")),
        Sign::OnlyByException(calls) => {
            named(calls).map(|calls| format!("only an exception from {calls} could end it"))
        }
        Sign::KeptMatch(kept) => named(&[kept.search])
            .map(|call| format!("{call} always finds the match at index {}", count(kept.position as u64))),
        Sign::Rehearsed(laps) => {
            Some(format!("no test comes nearer to an exit in {} iterations that were run ahead", count(*laps as u64)))
        }
    };
    let mut viewer = Viewer { world, heap: &Heap::default() };
    let course = |Course { read, values }: &Course| {
        let name = source.result(*read)?;
        let plain: Option<Vec<String>> = values
            .iter()
            .map(|&value| {
                // The number may have been read outside its box.
                let is_unboxed = name.declared == Type::Reference && value.bits().is_some();
                viewer.plain(if is_unboxed { Type::Long } else { name.declared }, value)
            })
            .collect();
        Some(match plain.as_deref() {
            Some([value]) => format!("{} stays {value}", name.text),
            Some(values) => format!("{} is always {}", name.text, listed(values, "or")),
            None if values.len() == 1 => format!("{} does not change", name.text),
            None => format!("{} keeps coming back to the same", name.text),
        })
    };
    let courses = standstill.courses.iter().filter_map(course).filter(|text| !text.starts_with("this "));
    let courses: Vec<String> = courses.take(SHOWN_COURSES).collect();
    let facts = match (courses.is_empty(), &sign) {
        (true, Some(_)) => None,
        (true, None) => Some("nothing that decides this changes".to_owned()),
        (false, _) => Some(listed(&courses, "and")),
    };
    let laps = match standstill.laps {
        ..2 => format!("(so it was {watch})"),
        laps => format!("(so it was {watch}, while the loop came round at least {laps} times)"),
    };
    facts.into_iter().chain(sign).chain([laps]).collect()
}
