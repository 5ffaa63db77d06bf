//! The checker refuses certificates that are not valid, and a second solver agrees with those that are.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;
use hangproof_kernel::checker::{Certificate, Claim, Gap, Rank, verify};
use hangproof_kernel::machine::{Context, Freedom, HeldState, State};
use hangproof_kernel::premises::Premises;
use hangproof_search::judge::Effort;
use hangproof_search::judgement::Evidence;
use hangproof_tests::{Process, paths};
use hangproof_trace::Verdict;
use hangproof_world::Refusal;

use crate::damage::Damage::{self, *};
use crate::generator::{FARTHEST, Generated, generate};
use crate::held::{Held, REACH, is_refuted, proved};
use crate::oracle::{Oracle, Source};
use crate::stand_in::Company;
use crate::start::{INTS, LONGS, Start, Word};

const QUERIES: u32 = 100;
const NEIGHBOURS_PER_LOOP: usize = 6;
const FORGERIES_PER_NEIGHBOUR: usize = 30;

/// A lap, where it starts, and damages that spoil its certificate wherever they are done.
type Case = (&'static str, &'static [(Word, i64)], &'static [Damage]);

const CASES: &[Case] = &[
    ("a += 2; if (a == 7) break;", &[], &[ConstraintsDropped, ConstraintsWeakened, ConstraintNegated, SymbolFixed]),
    ("a = (a + 1) % 3; if (a == 5) break;", &[(Word::A, 7)], &[NumberChanged, ExtraLap, OtherNext]),
    ("if (a != 0) break;", &[], &[NoCuts, LastCutDropped, ZeroLaps, ValueForgotten]),
    ("a += 2; b += 4; if (((a | b) & 1) != 0) break;", &[], &[SymbolReused]),
    ("p += 2; b++; if (p == 7) break;", &[], &[SymbolOfOtherWidth]),
    ("x = x.next; if (x == null) break;", &[(Word::Nodes, 4)], &[ReferenceRedirected, ExtraLap]),
    ("if (x == y) break; x = new Node(0, null); y = new Node(0, null);", &[], &[FreshObjectsMerged]),
    ("if (x != y) break; x = y = new Node(0, null);", &[(Word::Second, 0)], &[FreshObjectSplit]),
    ("if (x.n == 9) break; x.n = 5; Statics.i = 6; u[1] = 7;", &[], &[WriteDropped]),
    ("u[a++ >> 20 & 31] = b++;", &[(Word::Length, 40)], &[BlurDropped]),
];

fn verdict_of(held: &mut Held, evidence: &Evidence, state: &HeldState, certificate: &Certificate) -> Option<Verdict> {
    (held.context.fuel, held.context.solver.budget) = (20 * REACH, QUERIES);
    let (premises, rules) = (Premises::of_threads(&mut held.context, state).unwrap(), evidence.accepted.rules());
    let claim = Claim { freedom: rules.freedom, no_wrap: rules.no_wrap.clone(), summaries: Default::default() };
    Some(verify(&mut held.context, &premises, claim, certificate).ok()?.proof(&[]).ok()?.verdict())
}

#[test]
fn a_certificate_proves_no_more_than_its_premises_allow() {
    let lap = "if (u[0] == 9) break;";
    let oracle = Rc::new(RefCell::new(Oracle::start()));
    oracle.borrow_mut().compile([Source { plain: lap.into(), twin: lap.into() }].iter());
    let start = Start::with(&[]);
    let mut held = Held::new(&oracle, 0, &start, Company::ReachesStatics);
    let certificate = proved(held.judge(QUERIES)).unwrap().proposal.certificate;
    let claim = || Claim { freedom: Freedom::Frozen, no_wrap: BTreeSet::new(), summaries: Default::default() };
    let state = held.move_to(&start);
    let mut verdict = |premises: fn(&mut Context, &HeldState) -> Result<Premises, Refusal>| {
        let premises = premises(&mut held.context, &state).unwrap();
        verify(&mut held.context, &premises, claim(), &certificate).unwrap().proof(&[]).map(|proof| proof.verdict())
    };
    assert_eq!(verdict(Premises::undisturbed), Err(Gap::NoPremises));
    assert_eq!(verdict(Premises::of_threads), Ok(Verdict::Stuck));
    assert_eq!(verdict(Premises::of_walk), Ok(Verdict::Infinite));

    let walked = Premises::of_walk(&mut held.context, &state).unwrap();
    held.move_to(&start);
    assert!(verify(&mut held.context, &walked, claim(), &certificate).is_err(), "they outlived their hold");
}

#[test]
fn damaged_certificates_are_refused() {
    let oracle = Rc::new(RefCell::new(Oracle::start()));
    let sources: Vec<_> = CASES.iter().map(|&(lap, ..)| Source { plain: lap.into(), twin: lap.into() }).collect();
    oracle.borrow_mut().compile(sources.iter());
    for (number, &(lap, words, damages)) in CASES.iter().enumerate() {
        let start = Start::with(words);
        let mut held = Held::new(&oracle, number, &start, Company::Alone);
        let evidence = proved(held.judge(QUERIES)).unwrap_or_else(|| panic!("no proof of: {lap}"));
        let (state, certificate) = (held.move_to(&start), &evidence.proposal.certificate);
        assert_eq!(verdict_of(&mut held, &evidence, &state, certificate), Some(Verdict::Infinite), "{lap}");
        for damage in damages {
            let variants = damage.variants(&mut held.context.terms, certificate);
            assert!(!variants.is_empty(), "{damage:?} does not apply to: {lap}\n{certificate:?}");
            for variant in variants {
                let verdict = verdict_of(&mut held, &evidence, &state, &variant);
                assert_eq!(verdict, None, "{damage:?} of: {lap}\n{variant:?}");
            }
        }
    }
}

#[test]
fn damaged_bounds_are_refused() {
    let laps = [
        ("if (a >= 90_000_000) break; for (b = 0; b < a; b++) p++; a++;", Verdict::Finite),
        ("for (b = 0; b < (a & 0xffffff); b++) p++; a++;", Verdict::Infinite),
    ];
    let oracle = Rc::new(RefCell::new(Oracle::start()));
    let sources: Vec<_> = laps.iter().map(|&(lap, _)| Source { plain: lap.into(), twin: lap.into() }).collect();
    oracle.borrow_mut().compile(sources.iter());
    for (number, (lap, verdict)) in laps.into_iter().enumerate() {
        let start = Start::with(&[(Word::A, 1_000_000)]);
        let mut held = Held::new(&oracle, number, &start, Company::Alone);
        let evidence = proved(held.judge_with(Effort::after(0))).unwrap_or_else(|| panic!("no proof of: {lap}"));
        let (state, certificate) = (held.move_to(&start), &evidence.proposal.certificate);
        assert_eq!(verdict_of(&mut held, &evidence, &state, certificate), Some(verdict), "{lap}");
        let mut refuse = |what: &str, damage: &dyn Fn(&mut Certificate)| {
            let mut damaged = certificate.clone();
            damage(&mut damaged);
            assert_eq!(verdict_of(&mut held, &evidence, &state, &damaged), None, "{what}: {lap}");
        };
        refuse("the opposite claim", &|it| it.ends = !it.ends);
        refuse("no ranks", &|it| it.cuts.iter_mut().for_each(|cut| cut.ranks.clear()));
        let is_measure = |rank: &Rank| rank.least < rank.most;
        let last = certificate.cuts.iter().filter_map(|cut| cut.ranks.iter().rposition(is_measure)).max().unwrap();
        refuse("no rank for the inner loop", &|it| it.cuts.iter_mut().for_each(|cut| cut.ranks.truncate(last)));
        refuse("no cut for the inner loop", &|it| it.cuts.retain(|cut| cut.state.point.is_none()));
        if verdict == Verdict::Finite {
            refuse("ranks in the wrong order", &|it| it.cuts.iter_mut().for_each(|cut| cut.ranks.reverse()));
            refuse("too narrow a range", &|it| {
                it.cuts.iter_mut().flat_map(|cut| &mut cut.ranks).for_each(|rank| rank.most = rank.least)
            });
        }
    }
}

/// Hands over each generated loop that is proved, with its number in the batch.
fn for_each_proof(
    seeds: std::ops::Range<u64>,
    mut visit: impl FnMut(&RefCell<Oracle>, usize, &Generated, Held, Evidence),
) {
    let oracle = Rc::new(RefCell::new(Oracle::start()));
    let batch: Vec<Generated> = seeds.map(generate).collect();
    oracle.borrow_mut().compile(batch.iter().map(|generated| &generated.source));
    for (number, generated) in batch.iter().enumerate() {
        let mut held = Held::new(&oracle, number, &generated.start, Company::Alone);
        if let Some(evidence) = proved(held.judge(QUERIES / 3)).filter(|it| !it.proposal.certificate.ends) {
            visit(&oracle, number, generated, held, evidence);
        }
    }
}

/// Damage may leave a certificate valid. But where the loop ends, nothing at all may be accepted, so the certificate
/// of a hang is bent to fit nearby states in which the same loop ends.
#[test]
fn no_forgery_is_accepted_for_a_state_that_ends() {
    let mut refused = BTreeMap::<String, usize>::new();
    for_each_proof(1_000_000..1_000_150, |oracle, number, generated, mut held, evidence| {
        let (mut random, hanging) = (Rng::with_seed(generated.seed), held.move_to(&generated.start));
        for _ in 0..NEIGHBOURS_PER_LOOP {
            let start = neighbour(&mut random, &generated.start);
            let fate = oracle.borrow_mut().fate(number, &start, FARTHEST / 4);
            if !is_refuted(evidence.accepted.proof(&[]).unwrap().verdict(), fate) {
                continue;
            }
            let state = held.move_to(&start);
            let original = evidence.proposal.certificate.clone();
            let mut forgeries = vec![("Unchanged".to_owned(), original.clone())];
            forgeries.push(("Transplanted".to_owned(), transplant(original, hanging.state(), state.state())));
            for _ in 0..FORGERIES_PER_NEIGHBOUR {
                let (damage, (_, base)) =
                    (random.choice(Damage::ALL).unwrap(), &forgeries[1 + random.usize(..forgeries.len() - 1)]);
                let variants = damage.variants(&mut held.context.terms, base);
                if !variants.is_empty() {
                    forgeries.push((format!("{damage:?}"), random.choice(&variants).unwrap().clone()));
                }
            }
            for (name, forgery) in forgeries {
                let verdict = verdict_of(&mut held, &evidence, &state, &forgery);
                assert_eq!(verdict, None, "{generated}\nends from {start:?}\n{name}: {forgery:?}");
                *refused.entry(name).or_default() += 1;
            }
        }
    });
    println!("refused {} forgeries: {refused:?}", refused.values().sum::<usize>());
    assert!(refused.len() > Damage::ALL.len() / 2 && refused["Transplanted"] >= 20, "too few: {refused:?}");
}

/// Changes about a third of the words.
fn neighbour(random: &mut Rng, start: &Start) -> Start {
    let mut near = start.clone();
    for word in INTS.into_iter().chain(LONGS) {
        let change = random.choice([0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 1 << 21, -(1 << 16)]).unwrap();
        near.set(word, start[word].wrapping_add(change));
    }
    for (word, value) in [(Word::Link, -1), (Word::Second, 0), (Word::Odd, 1), (Word::Aliased, 1), (Word::Mark, 2)] {
        if random.usize(..4) == 0 {
            near[word] = if start[word] == value { 0 } else { value };
        }
    }
    near
}

/// Puts the new state's locals wherever a cut has those of the old.
fn transplant(mut certificate: Certificate, old: &State, new: &State) -> Certificate {
    for cut in &mut certificate.cuts {
        let slots = cut.state.slots.iter_mut().zip(old.slots.iter().zip(&new.slots));
        slots.filter(|(slot, (old, _))| slot == old).for_each(|(slot, (_, new))| *slot = *new);
    }
    certificate
}

#[test]
fn cvc5_agrees_with_every_obligation() {
    let mut obligations = BTreeSet::new();
    for_each_proof(2_000_000..2_000_120, |_, _, _, _, evidence| {
        obligations.extend(evidence.accepted.obligations().iter().cloned())
    });
    assert!(obligations.len() >= 40, "only {} obligations", obligations.len());
    let folder = paths::scratch();
    let file = folder.path().join("obligation.smt2");
    for obligation in &obligations {
        std::fs::write(&file, obligation.as_bytes()).unwrap();
        let output = Process::run(std::process::Command::new("cvc5").arg(&file));
        assert_eq!(output.stdout.trim(), "unsat", "{obligation}\n{output}");
    }
    println!("cvc5 agrees with {} obligations", obligations.len());
}
