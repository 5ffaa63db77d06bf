//! The one definition of each instruction, over any domain of values.
//!
//! [`step`] fixes the order of operands and of the implicit checks. A [`Domain`] supplies the values and the memory,
//! and decides each test, if need be by trying both outcomes in turn.

use crate::arithmetic::{Binary, Comparison, Unary};
use crate::{Code, Dispatch, Instruction, Kind, Type};

/// An exception that an instruction throws by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    NullPointer,
    Arithmetic,
    ArrayIndex,
    ArrayStore,
    ClassCast,
    NegativeArraySize,
}

impl Fault {
    pub fn class(self) -> &'static str {
        match self {
            Fault::NullPointer => "java/lang/NullPointerException",
            Fault::Arithmetic => "java/lang/ArithmeticException",
            Fault::ArrayIndex => "java/lang/ArrayIndexOutOfBoundsException",
            Fault::ArrayStore => "java/lang/ArrayStoreException",
            Fault::ClassCast => "java/lang/ClassCastException",
            Fault::NegativeArraySize => "java/lang/NegativeArraySizeException",
        }
    }
}

/// Where control goes after an instruction. The caller of [`step`] owns the frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Following,
    Jump(u32),
    Call(Dispatch, u16),
    Return,
}

/// A `long` or `double` is one value in the first of two slots. A `u16` is an index into the constant pool.
pub trait Domain {
    type Value: Copy;
    /// A reference that is not null.
    type Object: Copy + Into<Self::Value>;
    type Field: Copy;
    /// Whatever ends an instruction early, a thrown exception included.
    type Stop;

    const NULL: Self::Value;
    /// What the second of two slots holds.
    const PADDING: Self::Value;

    fn operands(&mut self) -> &mut Vec<Self::Value>;
    fn local(&mut self, local: u16) -> &mut Self::Value;

    fn number(bits: i64) -> Self::Value;
    fn known(&mut self, value: Self::Value) -> Option<i64>;
    fn unary(&mut self, operator: Unary, value: Self::Value) -> Self::Value;
    fn binary(&mut self, kind: Kind, operator: Binary, left: Self::Value, right: Self::Value) -> Self::Value;
    fn test(&mut self, kind: Kind, how: Comparison, left: Self::Value, right: Self::Value) -> Result<bool, Self::Stop>;
    fn is_same(&mut self, left: Self::Value, right: Self::Value) -> Result<bool, Self::Stop>;
    /// None for null.
    fn object(&mut self, value: Self::Value) -> Result<Option<Self::Object>, Self::Stop>;

    fn fault(&mut self, fault: Fault) -> Self::Stop;
    fn throw(&mut self, exception: Self::Object) -> Self::Stop;
    /// A `ret` found no known return address.
    fn lost(&mut self) -> Self::Stop;

    fn constant(&mut self, index: u16) -> Result<Self::Value, Self::Stop>;
    fn field(&mut self, index: u16, is_static: bool, is_write: bool) -> Result<(Self::Field, Type), Self::Stop>;
    /// A static field has no object.
    fn get(&mut self, object: Option<Self::Object>, field: Self::Field) -> Result<Self::Value, Self::Stop>;
    fn put(&mut self, object: Option<Self::Object>, field: Self::Field, value: Self::Value) -> Result<(), Self::Stop>;

    fn length(&mut self, array: Self::Object) -> Result<Self::Value, Self::Stop>;
    fn element_type(&mut self, array: Self::Object) -> Result<Type, Self::Stop>;
    fn accepts(&mut self, array: Self::Object, element: Self::Value) -> Result<bool, Self::Stop>;
    /// The index is within bounds.
    fn load(&mut self, array: Self::Object, index: Self::Value) -> Result<Self::Value, Self::Stop>;
    fn store(&mut self, array: Self::Object, index: Self::Value, value: Self::Value) -> Result<(), Self::Stop>;

    fn new_object(&mut self, class: u16) -> Result<Self::Object, Self::Stop>;
    /// An array of this length is about to be asked for.
    fn expect_length(&mut self, _length: Self::Value) -> Result<(), Self::Stop> {
        Ok(())
    }
    /// `instruction` is the one that allocates. No length is negative.
    fn new_array(&mut self, instruction: Instruction, lengths: &[Self::Value]) -> Result<Self::Object, Self::Stop>;
    fn is_instance(&mut self, object: Self::Object, class: u16) -> Result<bool, Self::Stop>;
    fn enter_monitor(&mut self, object: Self::Object) -> Result<(), Self::Stop>;
    fn exit_monitor(&mut self, object: Self::Object) -> Result<(), Self::Stop>;
}

/// Executes the instruction at `index`, which the JVM has verified.
#[inline(always)]
pub fn step<D: Domain>(domain: &mut D, code: &Code, index: u32) -> Result<Next, D::Stop> {
    use Instruction as I;
    let jump_if = |is_taken: bool, to: u32| Ok(if is_taken { Next::Jump(to) } else { Next::Following });
    match code.instructions[index as usize] {
        I::Nop => {}
        I::Null => push(domain, Kind::Reference, D::NULL),
        I::Number(kind, bits) => push(domain, kind, D::number(bits)),
        I::Constant(constant, is_wide) => {
            let value = domain.constant(constant)?;
            push(domain, if is_wide { Kind::Long } else { Kind::Int }, value);
        }
        I::Load(kind, local) => {
            let value = *domain.local(local);
            push(domain, kind, value);
        }
        I::Store(kind, local) => {
            *domain.local(local) = pop(domain, kind);
            if kind.slots() == 2 {
                *domain.local(local + 1) = D::PADDING;
            }
        }
        I::Increment(local, amount) => {
            let value = *domain.local(local);
            *domain.local(local) = domain.binary(Kind::Int, Binary::Add, value, D::number(amount.into()));
        }
        I::ArrayLoad(element) => {
            let position = pop(domain, Kind::Int);
            let array = pop_object(domain)?;
            check_bounds(domain, array, position)?;
            let value = domain.load(array, position)?;
            push(domain, element.kind(), value);
        }
        I::ArrayStore(element) => {
            let value = pop(domain, element.kind());
            let position = pop(domain, Kind::Int);
            let array = pop_object(domain)?;
            store_element(domain, array, position, value)?;
        }
        I::ArrayLength => {
            let array = pop_object(domain)?;
            let length = domain.length(array)?;
            push(domain, Kind::Int, length);
        }
        I::Pop(count) => {
            let operands = domain.operands();
            operands.truncate(operands.len() - usize::from(count));
        }
        I::Duplicate { count, under } => {
            let (operands, count) = (domain.operands(), usize::from(count));
            let start = operands.len() - count;
            operands.extend_from_within(start..);
            if under > 0 {
                operands[start - usize::from(under)..].rotate_right(count);
            }
        }
        I::Swap => {
            let operands = domain.operands();
            let top = operands.len() - 1;
            operands.swap(top, top - 1);
        }
        I::Unary(operator) => {
            let value = pop(domain, operator.operand());
            let result = domain.unary(operator, value);
            push(domain, operator.result(), result);
        }
        I::Binary(kind, operator) => {
            let right = pop(domain, operator.right_operand(kind));
            let left = pop(domain, kind);
            let divides = kind.is_integer() && matches!(operator, Binary::Divide | Binary::Remainder);
            if divides && domain.test(kind, Comparison::Equal, right, D::number(0))? {
                return Err(domain.fault(Fault::Arithmetic));
            }
            let result = domain.binary(kind, operator, left, right);
            push(domain, operator.result(kind), result);
        }
        I::IfZero(how, to) => {
            let value = pop(domain, Kind::Int);
            return jump_if(domain.test(Kind::Int, how, value, D::number(0))?, to);
        }
        I::IfInts(how, to) => {
            let (right, left) = (pop(domain, Kind::Int), pop(domain, Kind::Int));
            return jump_if(domain.test(Kind::Int, how, left, right)?, to);
        }
        I::IfSame(wanted, to) => {
            let (right, left) = (pop(domain, Kind::Reference), pop(domain, Kind::Reference));
            return jump_if(domain.is_same(left, right)? == wanted, to);
        }
        I::IfNull(wanted, to) => {
            let value = pop(domain, Kind::Reference);
            return jump_if(domain.is_same(value, D::NULL)? == wanted, to);
        }
        I::Goto(to) => return Ok(Next::Jump(to)),
        I::Switch(table) => return switch(domain, &code.switches[table]).map(Next::Jump),
        I::Subroutine(to) => {
            push(domain, Kind::Int, D::number(i64::from(index) + 1));
            return Ok(Next::Jump(to));
        }
        I::SubroutineReturn(local) => {
            let address = *domain.local(local);
            return domain.known(address).map(|to| Next::Jump(to as u32)).ok_or_else(|| domain.lost());
        }
        I::Return(_) => return Ok(Next::Return),
        I::Invoke(dispatch, method) => return Ok(Next::Call(dispatch, method)),
        I::GetStatic(field) => get_field(domain, field, true)?,
        I::GetField(field) => get_field(domain, field, false)?,
        I::PutStatic(field) => put_field(domain, field, true)?,
        I::PutField(field) => put_field(domain, field, false)?,
        I::New(class) => {
            let object = domain.new_object(class)?;
            push(domain, Kind::Reference, object.into());
        }
        instruction @ (I::NewArray(_) | I::NewReferenceArray(_)) => new_array(domain, instruction, 1)?,
        instruction @ I::NewMultiArray(_, dimensions) => new_array(domain, instruction, dimensions.into())?,
        I::Throw => {
            let exception = pop_object(domain)?;
            return Err(domain.throw(exception));
        }
        I::CheckCast(class) => {
            let value = pop(domain, Kind::Reference);
            if let Some(object) = domain.object(value)?
                && !domain.is_instance(object, class)?
            {
                return Err(domain.fault(Fault::ClassCast));
            }
            push(domain, Kind::Reference, value);
        }
        I::InstanceOf(class) => {
            let value = pop(domain, Kind::Reference);
            let is_instance = domain.object(value)?.map_or(Ok(false), |object| domain.is_instance(object, class))?;
            push(domain, Kind::Int, D::number(is_instance.into()));
        }
        I::MonitorEnter => pop_object(domain).and_then(|object| domain.enter_monitor(object))?,
        I::MonitorExit => pop_object(domain).and_then(|object| domain.exit_monitor(object))?,
    }
    Ok(Next::Following)
}

#[inline(always)]
pub fn push<D: Domain>(domain: &mut D, kind: Kind, value: D::Value) {
    let operands = domain.operands();
    operands.push(value);
    if kind.slots() == 2 {
        operands.push(D::PADDING);
    }
}

#[inline(always)]
pub fn pop<D: Domain>(domain: &mut D, kind: Kind) -> D::Value {
    let operands = domain.operands();
    let start = operands.len() - kind.slots();
    let value = operands[start];
    operands.truncate(start);
    value
}

#[inline]
pub fn narrow<D: Domain>(domain: &mut D, to: Type, value: D::Value) -> D::Value {
    to.narrowing().map_or(value, |operator| domain.unary(operator, value))
}

#[inline]
pub fn not_null<D: Domain>(domain: &mut D, value: D::Value) -> Result<D::Object, D::Stop> {
    domain.object(value)?.ok_or_else(|| domain.fault(Fault::NullPointer))
}

#[inline]
pub fn check_bounds<D: Domain>(domain: &mut D, array: D::Object, index: D::Value) -> Result<(), D::Stop> {
    let length = domain.length(array)?;
    if domain.test(Kind::Int, Comparison::Less, index, D::number(0))?
        || domain.test(Kind::Int, Comparison::GreaterOrEqual, index, length)?
    {
        return Err(domain.fault(Fault::ArrayIndex));
    }
    Ok(())
}

pub fn check_length<D: Domain>(domain: &mut D, length: D::Value) -> Result<(), D::Stop> {
    domain.expect_length(length)?;
    if domain.test(Kind::Int, Comparison::Less, length, D::number(0))? {
        return Err(domain.fault(Fault::NegativeArraySize));
    }
    Ok(())
}

pub fn store_element<D: Domain>(
    domain: &mut D,
    array: D::Object,
    index: D::Value,
    value: D::Value,
) -> Result<(), D::Stop> {
    check_bounds(domain, array, index)?;
    let element = domain.element_type(array)?;
    if element == Type::Reference && !domain.accepts(array, value)? {
        return Err(domain.fault(Fault::ArrayStore));
    }
    let value = narrow(domain, element, value);
    domain.store(array, index, value)
}

#[inline]
fn pop_object<D: Domain>(domain: &mut D) -> Result<D::Object, D::Stop> {
    let value = pop(domain, Kind::Reference);
    not_null(domain, value)
}

#[inline]
fn get_field<D: Domain>(domain: &mut D, index: u16, is_static: bool) -> Result<(), D::Stop> {
    let (field, declared) = domain.field(index, is_static, false)?;
    let object = if is_static { None } else { Some(pop_object(domain)?) };
    let value = domain.get(object, field)?;
    push(domain, declared.kind(), value);
    Ok(())
}

fn put_field<D: Domain>(domain: &mut D, index: u16, is_static: bool) -> Result<(), D::Stop> {
    let (field, declared) = domain.field(index, is_static, true)?;
    let value = pop(domain, declared.kind());
    let object = if is_static { None } else { Some(pop_object(domain)?) };
    let value = narrow(domain, declared, value);
    domain.put(object, field, value)
}

fn new_array<D: Domain>(domain: &mut D, instruction: Instruction, dimensions: usize) -> Result<(), D::Stop> {
    let operands = domain.operands();
    let lengths = operands.split_off(operands.len() - dimensions);
    lengths.iter().try_for_each(|&length| check_length(domain, length))?;
    let array = domain.new_array(instruction, &lengths)?;
    push(domain, Kind::Reference, array.into());
    Ok(())
}

fn switch<D: Domain>(domain: &mut D, switch: &crate::Switch) -> Result<u32, D::Stop> {
    let value = pop(domain, Kind::Int);
    if let Some(known) = domain.known(value) {
        let case = switch.cases.binary_search_by_key(&known, |&(key, _)| key.into());
        return Ok(case.map_or(switch.default, |case| switch.cases[case].1));
    }
    for &(key, to) in switch.cases.iter().filter(|&&(_, to)| to != switch.default) {
        if domain.test(Kind::Int, Comparison::Equal, value, D::number(key.into()))? {
            return Ok(to);
        }
    }
    Ok(switch.default)
}
