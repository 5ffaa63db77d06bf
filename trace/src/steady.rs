//! Which frames stay put from one sample of a stack to the next. The agent and the analyzer must agree on that.

/// How many of the oldest frames may be the same invocations in both samples. A frame stays put while it runs the same
/// method and every older frame stands at the same instruction. A sample lists methods and offsets, oldest first.
pub fn steady_frames<M: PartialEq>(
    before: impl IntoIterator<Item = (M, u16)>,
    after: impl IntoIterator<Item = (M, u16)>,
) -> usize {
    let mut count = 0;
    for (before, after) in before.into_iter().zip(after) {
        count += usize::from(before.0 == after.0);
        if before != after {
            break;
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::steady_frames;

    #[test]
    fn a_frame_that_moves_on_stays_but_its_callees_do_not() {
        let before = [("main", 3), ("search", 7), ("next", 0)];
        assert_eq!(steady_frames(before, before), 3);
        assert_eq!(steady_frames(before, [("main", 3), ("search", 9), ("next", 0)]), 2);
        assert_eq!(steady_frames(before, [("main", 3), ("print", 7), ("next", 0)]), 1);
        assert_eq!(steady_frames(before, []), 0);
    }
}
