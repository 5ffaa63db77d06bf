//! Small systems of linear constraints over the integers, by Fourier and Motzkin's elimination.
//!
//! Every row that is derived follows from the system, so `Impossible` is certain. A row that grows too wide or too large
//! is dropped, and integers are only rounded to, so values that are found must be tested.

/// The most variables in a row.
const WIDTH: usize = 6;
const ROW_LIMIT: usize = 160;
/// With these limits, and variables of 64 bits, no sum in this file leaves an `i128`.
const FACTOR_LIMIT: i128 = 1 << 40;
const CONSTANT_LIMIT: i128 = 1 << 80;

pub type Variable = u16;

/// A sum of variables with factors, and a constant. The variables are in order, and the unused places come last.
#[derive(Clone, Copy, Default)]
pub struct Row {
    parts: [(Variable, i64); WIDTH],
    constant: i128,
}

#[derive(Clone)]
pub struct System {
    /// The least and the greatest value of each variable.
    ranges: Vec<(i128, i128)>,
    /// Each is zero.
    equations: Vec<Row>,
    /// None is negative.
    inequalities: Vec<Row>,
}

pub enum Outcome {
    Impossible,
    Values(Vec<i128>),
    Unsure,
}

struct Contradiction;

impl Row {
    pub fn constant(constant: i128) -> Row {
        Row { constant, ..Row::default() }
    }

    pub fn variable(variable: Variable) -> Row {
        let mut row = Row::default();
        row.parts[0] = (variable, 1);
        row
    }

    /// `self * own + other * theirs`, unless that is too wide or too large.
    pub fn combine(&self, own: i128, other: &Row, theirs: i128) -> Option<Row> {
        let constant = self.constant.checked_mul(own)?.checked_add(other.constant.checked_mul(theirs)?)?;
        let (mut sum, mut count) = (Row::constant(constant), 0);
        let (mut left, mut right) = (self.parts().peekable(), other.parts().peekable());
        while let Some(variable) = left.peek().into_iter().chain(right.peek()).map(|part| part.0).min() {
            let left = left.next_if(|part| part.0 == variable).map_or(0, |part| part.1);
            let right = right.next_if(|part| part.0 == variable).map_or(0, |part| part.1);
            let factor = left.checked_mul(own)?.checked_add(right.checked_mul(theirs)?)?;
            if factor != 0 {
                *sum.parts.get_mut(count).filter(|_| factor.abs() <= FACTOR_LIMIT)? = (variable, factor as i64);
                count += 1;
            }
        }
        (constant.abs() <= CONSTANT_LIMIT).then_some(sum)
    }

    fn parts(&self) -> impl Iterator<Item = (Variable, i128)> {
        self.parts.iter().take_while(|part| part.1 != 0).map(|&(variable, factor)| (variable, factor.into()))
    }

    fn factor(&self, variable: Variable) -> i128 {
        self.parts().find(|part| part.0 == variable).map_or(0, |part| part.1)
    }

    pub fn value(&self, values: &[i128]) -> i128 {
        self.constant + self.parts().map(|(variable, factor)| factor * values[usize::from(variable)]).sum::<i128>()
    }

    /// The same inequality over the integers, with no common divisor in its factors.
    fn tightened(mut self) -> Row {
        let divisor = self.parts.iter().fold(0, |divisor, part| greatest_common_divisor(divisor, part.1.abs()));
        if divisor > 1 {
            self.parts.iter_mut().for_each(|part| part.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor.into());
        }
        self
    }
}

fn greatest_common_divisor(left: i64, right: i64) -> i64 {
    if right == 0 { left } else { greatest_common_divisor(right, left % right) }
}

impl System {
    pub fn new(ranges: Vec<(i128, i128)>) -> System {
        System { ranges, equations: Vec::new(), inequalities: Vec::new() }
    }

    pub fn require_zero(&mut self, row: Row) {
        self.equations.push(row);
    }

    pub fn require_not_negative(&mut self, row: Row) {
        self.inequalities.push(row);
    }

    /// The values are as near to zero as the order of elimination allows.
    pub fn solve(&self) -> Outcome {
        let mut rest = System { ranges: self.ranges.clone(), equations: self.equations.clone(), inequalities: vec![] };
        let mut steps = Vec::new();
        match self.inequalities.iter().try_for_each(|&row| rest.add(row)).and_then(|()| rest.eliminate(&mut steps)) {
            Err(Contradiction) => return Outcome::Impossible,
            Ok(false) => return Outcome::Unsure,
            Ok(true) => {}
        }
        let mut values: Vec<i128> = rest.ranges.iter().map(|&(least, most)| 0.clamp(least, most)).collect();
        for (variable, rows) in steps.iter().rev() {
            let (mut least, mut most) = rest.ranges[usize::from(*variable)];
            values[usize::from(*variable)] = 0;
            for row in rows {
                match (row.factor(*variable), row.value(&values)) {
                    (factor @ 1.., others) => least = least.max(-others.div_euclid(factor)),
                    (factor, others) => most = most.min(others.div_euclid(-factor)),
                }
            }
            if least > most {
                return Outcome::Unsure;
            }
            values[usize::from(*variable)] = 0.clamp(least, most);
        }
        Outcome::Values(values)
    }

    /// Each step is a variable and the inequalities that held it. False if there got to be too many rows.
    fn eliminate(&mut self, steps: &mut Vec<(Variable, Vec<Row>)>) -> Result<bool, Contradiction> {
        while let Some(equation) = self.equations.pop() {
            let both_ways: Vec<Row> = [1, -1].iter().filter_map(|&sign| equation.combine(sign, &equation, 0)).collect();
            let Some((variable, factor)) = equation.parts().filter(|part| part.1.abs() == 1).last() else {
                both_ways.into_iter().try_for_each(|row| self.add(row))?;
                continue;
            };
            let substituted = |row: &Row| match row.factor(variable) {
                0 => Some(*row),
                own => row.combine(1, &equation, -own * factor),
            };
            self.equations = self.equations.iter().filter_map(substituted).collect();
            self.take_rows(variable).iter().filter_map(substituted).try_for_each(|row| self.add(row))?;
            steps.push((variable, both_ways));
        }
        while let Some(variable) = self.cheapest_variable() {
            let rows = self.take_rows(variable);
            for lower in rows.iter().filter(|row| row.factor(variable) > 0) {
                for upper in rows.iter().filter(|row| row.factor(variable) < 0) {
                    let joined = lower.combine(-upper.factor(variable), upper, lower.factor(variable));
                    joined.into_iter().try_for_each(|row| self.add(row))?;
                }
            }
            steps.push((variable, rows));
            if self.inequalities.len() > ROW_LIMIT {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Those of its range too.
    fn take_rows(&mut self, variable: Variable) -> Vec<Row> {
        let ((least, most), own) = (self.ranges[usize::from(variable)], Row::variable(variable));
        let range = [own.combine(1, &Row::constant(least), -1), own.combine(-1, &Row::constant(most), 1)];
        self.inequalities.extract_if(.., |row| row.factor(variable) != 0).chain(range.into_iter().flatten()).collect()
    }

    fn cheapest_variable(&self) -> Option<Variable> {
        let mut signs = vec![[0usize; 2]; self.ranges.len()];
        for (variable, factor) in self.inequalities.iter().flat_map(Row::parts) {
            signs[usize::from(variable)][usize::from(factor > 0)] += 1;
        }
        let used = (0..).zip(signs).filter(|(_, counts)| *counts != [0, 0]);
        used.min_by_key(|(_, [negative, positive])| (negative + 1) * (positive + 1)).map(|(variable, _)| variable)
    }

    /// A row of one variable becomes its range, and one that says nothing new is left out.
    fn add(&mut self, row: Row) -> Result<(), Contradiction> {
        let (row, mut least, mut most) = (row.tightened(), 0, 0);
        for (variable, factor) in row.parts() {
            let (low, high) = self.ranges[usize::from(variable)];
            least += (factor * low).min(factor * high);
            most += (factor * low).max(factor * high);
        }
        match row.parts {
            _ if row.constant + most < 0 => return Err(Contradiction),
            _ if row.constant + least >= 0 => {}
            [(variable, 1), (_, 0), ..] => self.ranges[usize::from(variable)].0 = -row.constant,
            [(variable, -1), (_, 0), ..] => self.ranges[usize::from(variable)].1 = row.constant,
            _ => match self.inequalities.iter_mut().find(|other| other.parts == row.parts) {
                Some(other) => other.constant = other.constant.min(row.constant),
                None => self.inequalities.push(row),
            },
        }
        Ok(())
    }
}
