//! Expressions, recovered from the straight-line code that leads up to an instruction.

use std::rc::Rc;

use hangproof_bytecode::arithmetic::Unary;
use hangproof_bytecode::pool::{Constant, Pool};
use hangproof_bytecode::slots::effect;
use hangproof_bytecode::{Dispatch, Instruction, Kind, Signature, Type};

use super::describe;
use super::names::{Locals, simple_name};
use super::redact;
use hangproof_words::symbol;
use hangproof_world::{Body, Method, World};

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    pub declared: Type,
    /// The instruction that computes it. None for a literal, or for what was computed before this code.
    pub producer: Option<u32>,
    pub literal: Option<i64>,
    /// The operands of `lcmp` and its like.
    pub compares: Vec<Expression>,
    is_compound: bool,
}

pub struct Source {
    pub locals: Locals,
    body: Rc<Body>,
    pool: Rc<Pool>,
    is_target: Vec<bool>,
}

impl Expression {
    fn new(text: String, declared: Type) -> Expression {
        Expression { text, declared, producer: None, literal: None, compares: Vec::new(), is_compound: false }
    }

    /// Fit to stand beside an operator.
    pub fn operand(&self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text.clone() }
    }
}

impl Source {
    pub fn of(world: &mut World, method: &Method) -> Option<Source> {
        let (body, loops) = (world.classes.body(method).ok()?, world.classes.loops(method).ok()?);
        let mut is_target = vec![false; body.code.instructions.len()];
        for from in 0..is_target.len() as u32 {
            loops.0.successors(from).filter(|&to| to != from + 1).for_each(|to| is_target[to as usize] = true);
        }
        Some(Source {
            locals: Locals::of(world, method),
            body,
            pool: world.classes.pool(&method.class).ok()?,
            is_target,
        })
    }

    pub fn declared(&self, slot: usize, index: u32, kind: Kind) -> Type {
        let variable = self.locals.variable(slot, self.body.code.offsets[index as usize]);
        variable
            .and_then(|variable| Type::of(&variable.descriptor))
            .filter(|it| it.kind() == kind)
            .unwrap_or(Type::from(kind))
    }

    /// What the instruction takes from the operand stack.
    pub fn operands(&self, index: u32) -> Vec<Expression> {
        let start = (0..=index).rfind(|&start| self.is_target[start as usize]).unwrap_or(0);
        let mut slots = Vec::new();
        (start..index).for_each(|earlier| self.simulate(earlier, &mut slots));
        self.take(index, &mut slots).into_iter().flatten().collect()
    }

    /// What the instruction computes.
    pub fn result(&self, index: u32) -> Option<Expression> {
        if let Instruction::Increment(local, amount) = self.body.code.instructions[index as usize] {
            let name = self.locals.name(local.into(), self.body.code.offsets[index as usize]);
            return Some(Expression::new(
                format!("{name} += {}", describe::literal(Type::Int, amount.into())),
                Type::Int,
            ));
        }
        self.compose(index, &self.operands(index))
    }

    /// What an instruction without operands pushes.
    pub fn constant(&self, index: u32) -> Option<String> {
        self.compose(index, &[]).map(|constant| constant.text)
    }

    /// The second slot of a wide value is None.
    fn take(&self, index: u32, slots: &mut Vec<Option<Expression>>) -> Vec<Option<Expression>> {
        let (count, _) = effect(self.body.code.instructions[index as usize], &self.pool).unwrap_or_default();
        let missing = count.saturating_sub(slots.len());
        slots.splice(..0, std::iter::repeat_n(Some(Expression::new("...".to_owned(), Type::Int)), missing));
        slots.split_off(slots.len() - count)
    }

    fn simulate(&self, index: u32, slots: &mut Vec<Option<Expression>>) {
        let taken = self.take(index, slots);
        match self.body.code.instructions[index as usize] {
            Instruction::Duplicate { under, .. } => {
                slots.extend(taken[usize::from(under)..].iter().chain(&taken).cloned())
            }
            Instruction::Swap => slots.extend(taken.into_iter().rev()),
            Instruction::CheckCast(_) => slots.extend(taken),
            instruction => {
                let Ok((_, Some(kind))) = effect(instruction, &self.pool) else { return };
                let result = self.compose(index, &taken.into_iter().flatten().collect::<Vec<_>>());
                slots.push(result.or_else(|| Some(Expression::new("...".to_owned(), Type::from(kind)))));
                slots.extend((kind.slots() == 2).then_some(None));
            }
        }
    }

    fn compose(&self, index: u32, operands: &[Expression]) -> Option<Expression> {
        use Instruction as I;
        let literal = |kind, bits| {
            Some(Expression {
                literal: Some(bits),
                ..Expression::new(describe::literal(Type::from(kind), bits), Type::from(kind))
            })
        };
        let made = |text, declared| Some(Expression { producer: Some(index), ..Expression::new(text, declared) });
        let compound = |text, declared| made(text, declared).map(|it| Expression { is_compound: true, ..it });
        let qualifier = |owner: &Expression| if owner.text == "this" { String::new() } else { owner.operand() + "." };
        match (self.body.code.instructions[index as usize], operands) {
            (I::Null, _) => Some(Expression::new("null".to_owned(), Type::Reference)),
            (I::Number(kind, bits), _) => literal(kind, bits),
            (I::Constant(constant, _), _) => match self.pool.constant(constant).ok()? {
                Constant::Number(kind, bits) => literal(kind, bits),
                Constant::String(units) => Some(Expression::new(
                    format!("\"{}\"", redact::value(String::from_utf16_lossy(&units))),
                    Type::Reference,
                )),
                Constant::Class(name) => Some(Expression::new(simple_name(name) + ".class", Type::Reference)),
                Constant::Computed(_) => None,
            },
            (I::Load(kind, local), _) => {
                let name = self.locals.name(local.into(), self.body.code.offsets[index as usize]);
                made(name, self.declared(local.into(), index, kind))
            }
            (I::ArrayLoad(element), [array, position]) => {
                made(format!("{}[{}]", array.operand(), position.text), element)
            }
            (I::ArrayLength, [array]) => made(array.operand() + ".length", Type::Int),
            (I::Unary(Unary::Negate(kind)), [value]) => made(format!("-{}", value.operand()), Type::from(kind)),
            (I::Unary(Unary::Convert(Kind::Int, Kind::Long)), [value]) => Some(value.clone()),
            (I::Unary(operator), [value]) => {
                let narrowed =
                    [Type::Byte, Type::Char, Type::Short].into_iter().find(|to| to.narrowing() == Some(operator));
                let to = narrowed.unwrap_or(Type::from(operator.result()));
                compound(format!("({}) {}", to.names().1, value.operand()), to)
            }
            (I::Binary(kind, operator), [left, right]) => {
                let text = format!("{} {} {}", left.operand(), symbol(operator), right.operand());
                let compares = if operator.is_comparison() { operands.to_vec() } else { Vec::new() };
                compound(text, Type::from(operator.result(kind))).map(|it| Expression { compares, ..it })
            }
            (I::GetStatic(field) | I::GetField(field), _) => {
                let member = self.pool.member(field).ok()?;
                let owner = operands.first().map_or_else(|| simple_name(member.class) + ".", qualifier);
                made(owner + member.name, Type::of(member.descriptor)?)
            }
            (I::Invoke(dispatch, method), _) => {
                let member = self.pool.member(method).ok()?;
                let (owner, arguments) = match (dispatch, operands) {
                    (Dispatch::Static, _) => (simple_name(member.class) + ".", operands),
                    (Dispatch::Dynamic, _) | (_, []) => return None,
                    (_, [receiver, arguments @ ..]) => (qualifier(receiver), arguments),
                };
                let declared = Signature::parse(member.descriptor).ok()?.result.unwrap_or(Type::Reference);
                // Boxing is the compiler's work, and was never written.
                match (member.name, arguments) {
                    ("valueOf", [value])
                        if hangproof_bytecode::BOXES.contains(&member.class) && value.declared != Type::Reference =>
                    {
                        Some(value.clone())
                    }
                    (name, _) => {
                        let arguments: Vec<_> = arguments.iter().map(|argument| argument.text.as_str()).collect();
                        let callee =
                            if name == "<init>" { format!("new {}", simple_name(member.class)) } else { owner + name };
                        made(format!("{callee}({})", arguments.join(", ")), declared)
                    }
                }
            }
            (I::New(class), _) => {
                made(format!("new {}(...)", simple_name(self.pool.class(class).ok()?)), Type::Reference)
            }
            (I::InstanceOf(class), [value]) => compound(
                format!("{} instanceof {}", value.operand(), simple_name(self.pool.class(class).ok()?)),
                Type::Boolean,
            ),
            _ => None,
        }
    }
}
