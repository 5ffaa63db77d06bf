//! Evidence that a loop ends: something that an exit depends on keeps moving one way.

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_trace::event::{Check, Place};
use hangproof_world::World;

use super::approach::Approach;
use super::near::Near;
use super::series::{Shape, shape};
use super::subject::{Bound, Input, Subject};
use crate::glance::Glance;

/// Where the JDK's iterators, streams and buffers keep their position, and its end.
const POSITIONS: [(&str, &str); 13] = [
    (".offset", ".length"),
    (".cursor", ".this$0.size"),
    (".cursor", ".size"),
    (".cursor", ".a.length"),
    (".cursor", ".this$0.a.length"),
    (".nextIndex", ".this$0.size"),
    (".index", ".this$0.table.length"),
    (".baseIndex", ".baseLimit"),
    (".pos", ".count"),
    (".next", ".length"),
    (".position", ".limit"),
    (".currentPosition", ".maxPosition"),
    (".last", ".to"),
];
/// A call of one of these takes the next of something.
const TAKERS: [&str; 6] = ["hasNext", "hasNextLine", "next", "hasMoreElements", "readLine", "read"];
/// If the rates of the two halves of the watch differ by more than this, they say nothing about the rest.
const STEADY_RATES: f64 = 4.0;
/// The JIT is still at work while they differ by more than this.
const SETTLED_RATES: f64 = 1.3;
/// The rate is taken from this many of the last glances, since the first may have slowed the thread.
const TIMED_GLANCES: usize = 7;
/// No rate is measured better than this.
const LEAST_DOUBT: f64 = 1.25;
/// A loop that used to be faster by less than this may only have had more of the processor.
const LEAST_SLOWDOWN: f64 = 1.4;

pub struct Progress {
    pub mover: Mover,
    /// At the first glance and at the last.
    pub values: [f64; 2],
    pub limit: Option<f64>,
    /// The least and the most time left.
    pub seconds: Option<[f64; 2]>,
    /// A loop around this one may go on after it.
    pub is_enclosed: bool,
    /// The rate was nearly the same throughout the last glances, so that more would say nothing new.
    pub(super) is_settled: bool,
}

#[derive(Clone)]
pub enum Mover {
    /// The instruction of the loop that gives it, and the fields that lead on from there, such as `.cursor`.
    Read(u32, String),
    /// One side of a test, perhaps deep in the loop's calls.
    Side(Place, usize),
}

impl Progress {
    pub(super) fn untimed(mover: Mover, values: [f64; 2], limit: Option<f64>) -> Progress {
        Progress { mover, values, limit, seconds: None, is_enclosed: false, is_settled: false }
    }

    /// As far from one end of the range as from the other, by ratio.
    pub fn expected_seconds(&self) -> Option<f64> {
        self.seconds.map(|[least, most]| (least * most).sqrt())
    }
}

/// By glance, a position and its limit.
type Gauge = Vec<Option<[f64; 2]>>;

/// `approach` is what a rehearsal has found.
pub fn of(
    world: &World,
    subject: &Subject,
    approach: Option<&Approach>,
    glances: &[Glance],
    check: &Check,
) -> Option<Progress> {
    let spun = (!world.setting().is_by_attach).then_some(check.spun_millis as f64 / 1000.0);
    let of_bounds = subject.bounds.iter().filter_map(bound_gauge);
    let inputs = || subject.inputs.iter().filter(|input| input.lasts);
    let of_approach = approach.map(|it| {
        let unseen = vec![None; glances.len() - it.positions.len()];
        let gauge = unseen.iter().chain(&it.positions).map(|position| Some([(*position)?, it.limit]));
        (Mover::Side(it.place, it.side), gauge.collect())
    });
    let gauges: Vec<_> = of_bounds.chain(inputs().flat_map(position_gauges)).chain(of_approach).collect();
    let measured = gauges.iter().filter_map(|(mover, gauge)| measure(mover, gauge, glances, spun));
    // The first exit that is reached ends the loop.
    let left = |progress: &Progress| progress.seconds.map_or(f64::INFINITY, |[least, _]| least);
    let soonest = measured.min_by(|first, second| left(first).total_cmp(&left(second)));
    let has_limit_that_moves = gauges.iter().any(|(_, gauge)| column_shape(gauge, 1) != Shape::Still);
    soonest.or_else(|| inputs().filter(|_| !has_limit_that_moves).find_map(|input| without_limit(subject, input)))
}

fn column_shape(gauge: &Gauge, column: usize) -> Shape {
    shape(&gauge.iter().flatten().map(|pair| pair[column]).collect::<Vec<_>>())
}

/// The side that moves comes first. There is none unless that side is still short of the exit.
fn bound_gauge(bound: &Bound) -> Option<(Mover, Gauge)> {
    let moving = usize::from(column_shape(&bound.values, 0) == Shape::Still);
    let is_short = |&[left, right]: &[f64; 2]| match bound.how {
        Comparison::Less | Comparison::LessOrEqual => left >= right,
        Comparison::Greater | Comparison::GreaterOrEqual => left <= right,
        Comparison::Equal => true,
        Comparison::NotEqual => false,
    };
    let gauge = bound.values.iter().map(|pair| pair.filter(is_short).map(|pair| [pair[moving], pair[1 - moving]]));
    Some((Mover::Read(bound.sides[moving]?, String::new()), gauge.collect()))
}

fn nears(input: &Input) -> impl Iterator<Item = Option<&Near>> {
    input.values.iter().map(|seen| seen.as_ref().map(|(_, near)| near))
}

fn position_gauges(input: &Input) -> Vec<(Mover, Gauge)> {
    let Some(first) = nears(input).flatten().next() else { return Vec::new() };
    // The position in a buffer says nothing about the source that fills it.
    let is_source = |holder: &str, position: &str| match first.readings.keys().any(|path| path.ends_with(".fd")) {
        true => holder.ends_with(".fd") && position == ".offset",
        false => !first.readings.contains_key(&format!("{holder}.in")) && !holder.ends_with(".bb"),
    };
    let mut gauges = Vec::new();
    for path in first.readings.keys() {
        for (position, end) in POSITIONS {
            let Some(holder) = path.strip_suffix(position).filter(|holder| is_source(holder, position)) else {
                continue;
            };
            let pair = |near: &Near| Some([near.count(path)? as f64, near.count(&format!("{holder}{end}"))? as f64]);
            gauges.push((Mover::Read(input.read, path.clone()), nears(input).map(|near| pair(near?)).collect()));
        }
    }
    let size = nears(input).map(|near| Some([near?.count(".size")? as f64, 0.0]));
    gauges.push((Mover::Read(input.read, ".size".to_owned()), size.collect()));
    gauges
}

fn measure(mover: &Mover, gauge: &Gauge, glances: &[Glance], spun: Option<f64>) -> Option<Progress> {
    let seen: Vec<(f64, [f64; 2])> =
        glances.iter().zip(gauge).filter_map(|(at, it)| Some((at.seconds(), (*it)?))).collect();
    let gaps: Vec<f64> = seen.iter().map(|(_, [position, limit])| (limit - position).abs()).collect();
    // Two numbers that chase each other may come a little nearer by chance.
    let is_one_way = matches!(column_shape(gauge, 0), Shape::Rising | Shape::Falling);
    if shape(&gaps) != Shape::Falling || !is_one_way {
        return None;
    }
    let (first, last) = (seen.len().saturating_sub(TIMED_GLANCES), seen.len() - 1);
    let middle = (first + last) / 2;
    let rate = |from: usize, to: usize| (gaps[from] - gaps[to]) / (seen[to].0 - seen[from].0);
    let agree_within = |factor: f64| (1.0 / factor..factor).contains(&(rate(first, middle) / rate(middle, last)));
    let (now, [position, limit]) = seen[last];
    let start = spun.filter(|_| (0.0..limit).contains(&position)).map(|spun| (spun + now, position));
    Some(Progress {
        seconds: agree_within(STEADY_RATES).then(|| time_left(gaps[last], rate(first, last), start)),
        is_settled: glances.len() > TIMED_GLANCES && agree_within(SETTLED_RATES),
        ..Progress::untimed(mover.clone(), [seen[0].1[0], position], Some(limit))
    })
}

/// `start` is for how long the loop has run, and how far it has come if it began at 0. If it used to be faster, its laps
/// are taken to go on growing as they have, though no more than in a loop whose time is quadratic.
fn time_left(gap: f64, rate: f64, start: Option<(f64, f64)>) -> [f64; 2] {
    let at_this_rate = gap / rate;
    let on_this_curve = start.map_or(0.0, |(spun, done)| {
        let power = Some(done / (rate * spun)).filter(|&it| it > LEAST_SLOWDOWN).map_or(1.0, |it| it.min(2.0));
        done / (rate * power) * (((done + gap) / done).powf(power) - 1.0)
    });
    // The glances themselves may have slowed it, by throwing its compiled code away.
    let at_best = start.map_or(at_this_rate, |(spun, done)| gap / rate.max(done / spun));
    [at_best / LEAST_DOUBT, at_this_rate.max(on_this_curve) * LEAST_DOUBT]
}

/// A number that an exit depends on, or a count inside the source that the loop takes from.
fn without_limit(subject: &Subject, input: &Input) -> Option<Progress> {
    let exits = &subject.exits;
    let is_taken_from = exits.slice.iter().any(|&index| {
        let is_receiver =
            exits.producer(index, 0).is_some_and(|it| exits.instruction(it) == exits.instruction(input.read));
        is_receiver && exits.call(index).is_some_and(|call| exits.expects_exception || TAKERS.contains(&call.name))
    });
    let mut paths: Vec<&String> = nears(input).flatten().next()?.readings.keys().collect();
    paths.sort_by_key(|path| path.matches('.').count());
    paths.into_iter().filter(|path| path.is_empty() || is_taken_from).find_map(|path| {
        let counts: Vec<i64> = nears(input).filter_map(|near| near?.count(path)).collect();
        let values = [*counts.first()? as f64, *counts.last()? as f64];
        let progress = Progress::untimed(Mover::Read(input.read, path.clone()), values, None);
        Some(progress).filter(|_| matches!(shape(&counts), Shape::Rising | Shape::Falling))
    })
}

#[cfg(test)]
mod tests {
    use super::time_left;

    #[test]
    fn a_steady_loop_needs_its_gap_over_its_rate() {
        assert_eq!(time_left(900.0, 100.0, Some((1.0, 100.0))), [7.2, 11.25]);
        assert_eq!(time_left(900.0, 100.0, None), [7.2, 11.25]);
        assert_eq!(time_left(900.0, 100.0, Some((1.0, 120.0))), [6.0, 11.25]);
    }

    #[test]
    fn a_loop_that_has_slowed_down_is_taken_to_go_on_slowing() {
        // The time to come to n is (n / 100)², so 99 s are left.
        let [least, most] = time_left(900.0, 50.0, Some((1.0, 100.0)));
        assert!(least < 18.0 && (99.0..130.0).contains(&most), "{least} to {most}");
    }
}
