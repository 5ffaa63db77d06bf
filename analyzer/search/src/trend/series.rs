//! How a value went over the glances.

/// One change may be a step of any kind. It takes a few to show a direction.
pub const LEAST_MOVES: usize = 3;
/// And this many sightings to show that a value has none.
pub const LEAST_SIGHTINGS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Still,
    /// It keeps coming back to a few values.
    Round,
    Rising,
    Falling,
    Erratic,
}

pub fn shape<T: PartialOrd>(values: &[T]) -> Shape {
    let count = |is_step: fn(&T, &T) -> bool| values.windows(2).filter(|pair| is_step(&pair[0], &pair[1])).count();
    let distinct = (0..values.len()).filter(|&index| !values[..index].contains(&values[index])).count();
    match (count(T::lt), count(T::gt)) {
        (0, 0) => Shape::Still,
        (LEAST_MOVES.., 0) => Shape::Rising,
        (0, LEAST_MOVES..) => Shape::Falling,
        (ups, downs) if ups + downs >= distinct && 2 * distinct <= values.len() => Shape::Round,
        _ => Shape::Erratic,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_shapes_apart() {
        assert_eq!(shape(&[4, 4, 4, 4]), Shape::Still);
        assert_eq!(shape(&[1, 2, 2, 5, 9]), Shape::Rising);
        assert_eq!(shape(&[9, 5, 2, 1]), Shape::Falling);
        assert_eq!(shape(&[7, 9, 8, 7, 9, 9]), Shape::Round);
        assert_eq!(shape(&[7, 3, 8, 1, 9, 7]), Shape::Erratic);
    }

    #[test]
    fn a_value_that_moved_once_neither_stands_nor_goes_round() {
        assert_eq!(shape(&[1, 1, 1, 2, 2, 2]), Shape::Erratic);
    }
}
