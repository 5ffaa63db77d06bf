//! What the locals and operands hold at an instruction. The JVM's own slots are untyped.

use crate::flow::Flow;
use crate::pool::{Constant, Pool};
use crate::{Code, Instruction, Kind, Malformed, Signature, Type};

/// None is a slot without a value of one kind: unset, the second half of a wide value, or a return address.
pub type Slot = Option<Kind>;

/// The locals and then the operands, before the instruction `at`. A local that nothing reads any more is None.
pub fn live_kinds(
    code: &Code,
    flow: &Flow,
    pool: &Pool,
    arguments: &[Kind],
    max_locals: usize,
    at: u32,
) -> Result<Vec<Slot>, Malformed> {
    let mut entry = Vec::new();
    arguments.iter().for_each(|&kind| push(&mut entry, kind));
    entry.resize(max_locals, None);
    let mut before: Vec<Option<Vec<Slot>>> = vec![None; code.instructions.len()];
    before[0] = Some(entry);
    let mut pending = std::collections::BTreeSet::from([0]);
    while let Some(index) = pending.pop_first() {
        let mut after = before[index].clone().unwrap_or_default();
        let caught = [&after[..max_locals], &[Some(Kind::Reference)]].concat();
        apply(code.instructions[index], pool, max_locals, &mut after)?;
        let normal = flow.normal[index].iter().map(|&to| (to, &after));
        for (to, slots) in normal.chain(flow.exceptional[index].iter().map(|&to| (to, &caught))) {
            if merge(&mut before[to as usize], slots)? {
                pending.insert(to as usize);
            }
        }
    }
    let mut slots = before.swap_remove(at as usize).ok_or_else(|| Malformed("unreachable code runs".into()))?;
    for (local, slot) in slots.iter_mut().enumerate().take(max_locals) {
        *slot = slot.filter(|_| is_read_later(code, flow, at, local as u16));
    }
    Ok(slots)
}

fn is_read_later(code: &Code, flow: &Flow, from: u32, local: u16) -> bool {
    let mut is_seen = vec![false; code.instructions.len()];
    let mut pending = vec![from as usize];
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_seen[index], true) {
            continue;
        }
        match code.instructions[index] {
            Instruction::Load(_, read) | Instruction::Increment(read, _) if read == local => return true,
            Instruction::Store(_, written) if written == local => {}
            _ => pending.extend(flow.normal[index].iter().map(|&to| to as usize)),
        }
        pending.extend(flow.exceptional[index].iter().map(|&to| to as usize));
    }
    false
}

fn merge(known: &mut Option<Vec<Slot>>, incoming: &[Slot]) -> Result<bool, Malformed> {
    let Some(known) = known else {
        *known = Some(incoming.to_vec());
        return Ok(true);
    };
    if known.len() != incoming.len() {
        return Err(Malformed("two paths meet with operand stacks of different heights".into()));
    }
    let conflicts = known.iter_mut().zip(incoming).filter(|(known, incoming)| known.is_some() && known != incoming);
    Ok(conflicts.map(|(known, _)| *known = None).count() > 0)
}

fn push(slots: &mut Vec<Slot>, kind: Kind) {
    slots.extend(&[Some(kind), None][..kind.slots()]);
}

fn apply(instruction: Instruction, pool: &Pool, max_locals: usize, slots: &mut Vec<Slot>) -> Result<(), Malformed> {
    let (popped, pushed) = effect(instruction, pool)?;
    let Some(base) = slots.len().checked_sub(popped).filter(|&base| base >= max_locals) else {
        return Err(Malformed("the operand stack underflows".into()));
    };
    let taken = slots.split_off(base);
    match instruction {
        Instruction::Store(_, local) => slots[..max_locals]
            .get_mut(usize::from(local)..usize::from(local) + popped)
            .ok_or_else(|| Malformed(format!("there is no local {local}")))?
            .copy_from_slice(&taken),
        Instruction::Duplicate { under, .. } => slots.extend(taken[usize::from(under)..].iter().chain(&taken)),
        Instruction::Swap => slots.extend(taken.iter().rev()),
        Instruction::Subroutine(_) => slots.push(None),
        _ => pushed.into_iter().for_each(|kind| push(slots, kind)),
    }
    Ok(())
}

/// How many slots an instruction takes from the operand stack, and the new value that it leaves. `Duplicate` and
/// `Swap` put back what they take, and `Subroutine` leaves a return address.
pub fn effect(instruction: Instruction, pool: &Pool) -> Result<(usize, Option<Kind>), Malformed> {
    use Instruction as I;
    let field = |index| {
        let declared = Type::of(pool.member(index)?.descriptor);
        declared.map(Type::kind).ok_or_else(|| Malformed(format!("field {index} has no type")))
    };
    Ok(match instruction {
        I::Nop | I::Increment(..) | I::Goto(_) | I::Subroutine(_) | I::SubroutineReturn(_) => (0, None),
        I::Null | I::New(_) => (0, Some(Kind::Reference)),
        I::Number(kind, _) | I::Load(kind, _) => (0, Some(kind)),
        I::Constant(index, _) => match pool.constant(index)? {
            Constant::Number(kind, _) | Constant::Computed(kind) => (0, Some(kind)),
            Constant::String(_) | Constant::Class(_) => (0, Some(Kind::Reference)),
        },
        I::Store(kind, _) => (kind.slots(), None),
        I::ArrayLoad(element) => (2, Some(element.kind())),
        I::ArrayStore(element) => (2 + element.kind().slots(), None),
        I::ArrayLength | I::InstanceOf(_) => (1, Some(Kind::Int)),
        I::Pop(count) => (count.into(), None),
        I::Duplicate { count, under } => ((count + under).into(), None),
        I::Unary(operator) => (operator.operand().slots(), Some(operator.result())),
        I::Binary(kind, operator) => (kind.slots() + operator.right_operand(kind).slots(), Some(operator.result(kind))),
        I::IfZero(..) | I::IfNull(..) | I::Switch(_) | I::Throw | I::MonitorEnter | I::MonitorExit => (1, None),
        I::IfInts(..) | I::IfSame(..) | I::Swap => (2, None),
        I::Return(kind) => (kind.map_or(0, Kind::slots), None),
        I::GetStatic(index) => (0, Some(field(index)?)),
        I::PutStatic(index) => (field(index)?.slots(), None),
        I::GetField(index) => (1, Some(field(index)?)),
        I::PutField(index) => (1 + field(index)?.slots(), None),
        I::Invoke(dispatch, index) => {
            let signature = Signature::parse(pool.member(index)?.descriptor)?;
            (usize::from(dispatch.has_receiver()) + signature.slots(), signature.result.map(Type::kind))
        }
        I::NewArray(_) | I::NewReferenceArray(_) | I::CheckCast(_) => (1, Some(Kind::Reference)),
        I::NewMultiArray(_, dimensions) => (dimensions.into(), Some(Kind::Reference)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_operands_and_drops_dead_locals() {
        // lload_1; head: aload_0; ifnonnull head; lreturn
        let code = Code::decode(&[31, 42, 199, 255, 255, 173]).unwrap();
        let pool = Pool::parse(&[0, 1]).unwrap();
        let slots = live_kinds(&code, &Flow::new(&code, &[]), &pool, &[Kind::Reference, Kind::Long], 3, 1);
        assert_eq!(slots, Ok(vec![Some(Kind::Reference), None, None, Some(Kind::Long), None]));
    }
}
