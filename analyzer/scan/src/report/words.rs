//! Terms over a loop's head, as Java in the user's names.

use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};
use hangproof_bytecode::class_file::Variable;
use hangproof_bytecode::{Kind, Type, access};

use crate::check::Measure;
use crate::machine::{Address, Cell, Machine, Origin};
use hangproof_logic::{Node, Term};
use hangproof_words::{number, simple_name, symbol};

pub struct Words<'m, 'a> {
    machine: &'m Machine<'a>,
    variables: Vec<Variable>,
    offset: u16,
}

pub fn literal(declared: Type, bits: i64) -> String {
    match declared {
        Type::Int if bits == i64::from(i32::MAX) => "Integer.MAX_VALUE".to_owned(),
        Type::Int if bits == i64::from(i32::MIN) => "Integer.MIN_VALUE".to_owned(),
        Type::Long if bits == i64::MAX => "Long.MAX_VALUE".to_owned(),
        Type::Long if bits == i64::MIN => "Long.MIN_VALUE".to_owned(),
        Type::Reference if bits == 0 => "null".to_owned(),
        Type::Char if !(0..=0xffff).contains(&bits) => bits.to_string(),
        _ => number(declared, bits),
    }
}

impl<'m, 'a> Words<'m, 'a> {
    /// With the names that are in scope at this byte offset.
    pub fn at(machine: &'m Machine<'a>, offset: u16) -> Words<'m, 'a> {
        Words { machine, variables: machine.routine.code().map(|code| code.variables()).unwrap_or_default(), offset }
    }

    fn variable(&self, slot: usize) -> Option<&Variable> {
        self.variables.iter().find(|it| usize::from(it.slot) == slot && it.offsets.contains(&self.offset.into()))
    }

    pub fn local(&self, slot: usize) -> String {
        match self.variable(slot) {
            Some(variable) => variable.name.clone(),
            None if slot == 0 && !self.machine.routine.has(access::STATIC) => "this".to_owned(),
            None => format!("local{slot}"),
        }
    }

    pub fn conjunction(&self, conditions: &[Term]) -> String {
        let parts: Vec<String> = conditions.iter().map(|&condition| self.term(condition)).collect();
        if parts.is_empty() { "true".to_owned() } else { parts.join(" && ") }
    }

    pub fn measure(&self, measure: Measure) -> String {
        let (term, verb) = match measure {
            Measure::Rises(term) => (term, "rises"),
            Measure::Falls(term) => (term, "falls"),
            Measure::Advances(iterator) => return format!("{} advances", self.iterator(iterator)),
        };
        let symbols = &self.machine.symbols;
        match symbols.terms.node(term) {
            Node::Binary(_, Binary::Xor, inner, bit) if symbols.terms.known(bit) == Some(symbols.extremes(term).0) => {
                format!("{} {verb}, as an unsigned number", self.term(inner))
            }
            _ => format!("{} {verb}", self.term(term)),
        }
    }

    /// That of an enhanced `for` has no name.
    pub fn iterator(&self, iterator: Term) -> String {
        match self.machine.symbols.origin(iterator) {
            Origin::Slot(slot) if self.variable(slot).is_none() => "the loop's iterator".to_owned(),
            _ => format!("the iterator {}", self.term(iterator)),
        }
    }

    fn term(&self, term: Term) -> String {
        let symbols = &self.machine.symbols;
        match symbols.terms.node(term) {
            Node::Number(kind, bits) => literal(if kind == Kind::Long { Type::Long } else { Type::Int }, bits),
            Node::Unary(Unary::Convert(Kind::Int, Kind::Long), operand) => format!("(long) {}", self.operand(operand)),
            Node::Unary(Unary::Negate(_), operand) => format!("-{}", self.operand(operand)),
            Node::Unary(Unary::ToBoolean, operand) => format!("{} & 1", self.operand(operand)),
            Node::Unary(operator, operand) => {
                let to = [Type::Byte, Type::Char, Type::Short].into_iter().find(|to| to.narrowing() == Some(operator));
                format!("({}) {}", to.unwrap_or(Type::Int).names().1, self.operand(operand))
            }
            Node::Binary(_, operator, left, right) => match (operator, symbols.terms.known(right)) {
                (Binary::Add, Some(amount)) if amount < 0 && amount != symbols.extremes(term).0 => {
                    format!("{} - {}", self.operand(left), -amount)
                }
                (Binary::Subtract, _) if symbols.terms.known(left) == Some(0) => format!("-{}", self.operand(right)),
                _ => format!("{} {} {}", self.operand(left), symbol(operator), self.operand(right)),
            },
            Node::Compare(how, left, right) => self.comparison(how, left, right),
            _ => match symbols.origin(term) {
                Origin::Slot(slot) => self.local(slot),
                Origin::Read(address, _) => self.address(address),
                _ => "...".to_owned(),
            },
        }
    }

    fn comparison(&self, how: Comparison, left: Term, right: Term) -> String {
        let terms = &self.machine.symbols.terms;
        let side = |side| match terms.node(side) {
            Node::Binary(_, Binary::And | Binary::Or | Binary::Xor, ..) | Node::Unary(Unary::ToBoolean, _) => {
                self.operand(side)
            }
            _ => self.term(side),
        };
        match (self.declared(left), how, terms.known(right)) {
            _ if terms.known(left).is_some() && terms.known(right).is_none() && how == Comparison::Equal => {
                self.comparison(how, right, left)
            }
            (Some(Type::Boolean), Comparison::Equal | Comparison::NotEqual, Some(bits)) => {
                format!("{}{}", if how.holds(1, bits) { "" } else { "!" }, side(left))
            }
            (Some(declared @ (Type::Reference | Type::Char)), _, Some(bits)) => {
                format!("{} {} {}", side(left), how.symbol(), literal(declared, bits))
            }
            _ => format!("{} {} {}", side(left), how.symbol(), side(right)),
        }
    }

    fn declared(&self, term: Term) -> Option<Type> {
        let meaning = self.machine.symbols.meaning(term)?;
        let variable = if let Origin::Slot(slot) = meaning.origin { self.variable(slot) } else { None };
        variable.and_then(|variable| Type::of(&variable.descriptor)).or(Some(meaning.declared))
    }

    fn operand(&self, term: Term) -> String {
        let is_compound = matches!(self.machine.symbols.terms.node(term), Node::Binary(..) | Node::Unary(..));
        if is_compound { format!("({})", self.term(term)) } else { self.term(term) }
    }

    fn address(&self, Address { cell, object, index }: Address) -> String {
        let owner = self.operand(object);
        match cell {
            Cell::Field(field) if cell.has(access::STATIC) => format!("{}.{}", simple_name(field.owner), field.name),
            Cell::Field(field) => format!("{owner}.{}", field.name),
            Cell::Element(_) => format!("{owner}[{}]", self.term(index)),
            Cell::Letter => format!("{owner}.charAt({})", self.term(index)),
            Cell::Length if self.is_string(object) => format!("{owner}.length()"),
            Cell::Length => format!("{owner}.length"),
        }
    }

    fn is_string(&self, object: Term) -> bool {
        let class = self.machine.symbols.meaning(object).and_then(|meaning| match meaning.origin {
            Origin::Slot(slot) => Some(self.variable(slot)?.descriptor.as_str()),
            _ => meaning.class,
        });
        class == Some("Ljava/lang/String;")
    }
}
