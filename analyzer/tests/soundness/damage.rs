//! Ways to spoil a certificate.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::Comparison;
use hangproof_kernel::checker::{Certificate, Cut};
use hangproof_kernel::machine::{Ref, State, Value};
use hangproof_logic::{Node, Terms};
use hangproof_trace::fact::ObjectId;

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    NoCuts,
    LastCutDropped,
    ZeroLaps,
    ExtraLap,
    OtherNext,
    ConstraintsDropped,
    /// Only those of the form `x != c` stay, which say that no exit is taken now, and nothing of later laps.
    ConstraintsWeakened,
    ConstraintNegated,
    NumberChanged,
    ValueForgotten,
    SymbolFixed,
    SymbolReused,
    SymbolOfOtherWidth,
    ReferenceRedirected,
    FreshObjectsMerged,
    FreshObjectSplit,
    WriteDropped,
    BlurDropped,
}

use Damage::*;

impl Damage {
    #[rustfmt::skip]
    pub const ALL: [Damage; 18] = [
        NoCuts, LastCutDropped, ZeroLaps, ExtraLap, OtherNext, ConstraintsDropped, ConstraintsWeakened,
        ConstraintNegated, NumberChanged, ValueForgotten, SymbolFixed, SymbolReused, SymbolOfOtherWidth,
        ReferenceRedirected, FreshObjectsMerged, FreshObjectSplit, WriteDropped, BlurDropped,
    ];

    /// A copy for each place at which this damage can be done.
    pub fn variants(self, terms: &mut Terms, certificate: &Certificate) -> Vec<Certificate> {
        let cuts = &certificate.cuts;
        match self {
            NoCuts => return vec![Certificate::default()],
            LastCutDropped => {
                return vec![Certificate { cuts: cuts[..cuts.len().saturating_sub(1)].to_vec(), ..Default::default() }];
            }
            _ => {}
        }
        let mut variants = Vec::new();
        for (position, cut) in cuts.iter().enumerate() {
            for damaged in self.of_cut(terms, cut, cuts.len()) {
                let mut variant = certificate.clone();
                variant.cuts[position] = damaged;
                variants.push(variant);
            }
        }
        variants
    }

    fn of_cut(self, terms: &mut Terms, cut: &Cut, cut_count: usize) -> Vec<Cut> {
        let (heap, constraints) = (&cut.state.heap, &cut.constraints);
        match self {
            ZeroLaps => vec![edited(cut, |cut| cut.laps = 0)],
            ExtraLap => vec![edited(cut, |cut| cut.laps += 1)],
            OtherNext => (0..=cut_count)
                .filter(|&next| next != cut.next)
                .map(|next| edited(cut, |cut| cut.next = next))
                .collect(),
            ConstraintsDropped | ConstraintsWeakened if constraints.is_empty() => Vec::new(),
            ConstraintsDropped => vec![edited(cut, |cut| cut.constraints.clear())],
            ConstraintsWeakened => vec![edited(cut, |cut| {
                cut.constraints.retain(|&it| matches!(terms.node(it), Node::Compare(Comparison::NotEqual, ..)))
            })],
            ConstraintNegated => {
                let negated = |position: usize| {
                    let Node::Compare(how, left, right) = terms.node(constraints[position]) else { return None };
                    Some(edited(cut, |cut| cut.constraints[position] = terms.compare(how.negated(), left, right)))
                };
                (0..constraints.len()).filter_map(negated).collect()
            }
            WriteDropped => heap
                .written
                .keys()
                .map(|at| edited(cut, |cut| cut.state.heap.written.retain(|it, _| it != at)))
                .collect(),
            BlurDropped => {
                heap.blurred.iter().map(|id| edited(cut, |cut| cut.state.heap.blurred.retain(|it| it != id))).collect()
            }
            _ => {
                let values = values(&cut.state);
                let mut at = |position| {
                    let mut cut = cut.clone();
                    let value = self.of_value(terms, &mut cut, values[position], &values)?;
                    replace(&mut cut.state, position, value);
                    Some(cut)
                };
                (0..values.len()).filter_map(&mut at).collect()
            }
        }
    }

    /// What takes the place of a value, if this damage applies to it.
    fn of_value(self, terms: &mut Terms, cut: &mut Cut, value: Value, all: &[Value]) -> Option<Value> {
        let another = |is_alike: fn(&Value) -> bool| all.iter().copied().find(|it| is_alike(it) && *it != value);
        match (self, value) {
            (NumberChanged, Value::Bits(bits)) => Some(Value::Bits(bits ^ 1)),
            (ValueForgotten, _) if value != Value::Any => Some(Value::Any),
            (SymbolFixed, Value::Term(symbol)) => {
                cut.constraints.retain(|&it| !terms.symbols([it]).contains(&symbol));
                Some(Value::Bits(0))
            }
            (SymbolReused, Value::Term(symbol)) => {
                cut.constraints.retain(|&it| !terms.symbols([it]).contains(&symbol));
                another(|it| matches!(it, Value::Term(_)))
            }
            (SymbolOfOtherWidth, Value::Term(symbol)) => {
                cut.constraints.retain(|&it| !terms.symbols([it]).contains(&symbol));
                Some(Value::Term(terms.symbol(if terms.kind(symbol) == Kind::Int { Kind::Long } else { Kind::Int })))
            }
            // Nodes, like the two arrays, have neighbouring ids from an even one on.
            (ReferenceRedirected, Value::Object(Ref::Real(id))) => Some(ObjectId(id.0 ^ 1).into()),
            (FreshObjectsMerged, Value::Object(Ref::Fresh(_))) => {
                another(|it| matches!(it, Value::Object(Ref::Fresh(_))))
            }
            (FreshObjectSplit, Value::Object(Ref::Fresh(index))) => {
                let copy = (*cut.state.heap.fresh[index as usize]).clone();
                Some(cut.state.heap.add(copy).into())
            }
            _ => None,
        }
    }
}

fn edited(cut: &Cut, edit: impl FnOnce(&mut Cut)) -> Cut {
    let mut cut = cut.clone();
    edit(&mut cut);
    cut
}

fn cells(state: &mut State) -> impl Iterator<Item = &mut Value> {
    let fresh = state.heap.fresh.iter_mut().flat_map(|object| &mut std::rc::Rc::make_mut(object).cells);
    state.slots.iter_mut().chain(state.heap.written.values_mut()).chain(fresh)
}

fn values(state: &State) -> Vec<Value> {
    cells(&mut state.clone()).map(|value| *value).collect()
}

fn replace(state: &mut State, position: usize, value: Value) {
    *cells(state).nth(position).unwrap() = value;
}
