//! Whether a run of equal results is more than chance would explain.

/// Passes that would come by chance more seldom than this show that a failure is fixed.
pub const RARE: f64 = 0.01;
/// The same for failures that show a regression. That blames a commit, and each run is a new try at a streak.
pub const VERY_RARE: f64 = 0.001;

/// The chance that the last `streak` of `trials` results are all of a kind that `of_kind` of them are of, if the order
/// of the results is random. This is Fisher's exact test, so it needs no estimate of a rate.
pub fn of_streak(streak: usize, of_kind: usize, trials: usize) -> f64 {
    let draws = (0..streak).map(|drawn| (of_kind - drawn) as f64 / (trials - drawn) as f64);
    draws.product()
}

#[cfg(test)]
mod tests {
    use super::of_streak;

    #[test]
    fn it_is_the_share_of_the_orders_that_end_so() {
        // Of the 10 orders of three passes and two failures, 3 end in two passes and 1 in three.
        assert!((of_streak(2, 3, 5) - 0.3).abs() < 1e-9);
        assert!((of_streak(3, 3, 5) - 0.1).abs() < 1e-9);
        assert_eq!(of_streak(0, 3, 5), 1.0);
        assert_eq!(of_streak(4, 4, 4), 1.0);
    }
}
