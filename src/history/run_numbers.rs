//! The numbers by which a CI's runs are known.

use std::collections::HashSet;

use crate::model::Run;

/// A column's heading has at least this much of a long number.
const SHORTEST_ENDING: usize = 4;

pub struct ShownNumbers {
    /// One for each of the report's own runs.
    numbers: Vec<String>,
    /// So many characters at their ends tell them apart.
    ending: usize,
}

impl ShownNumbers {
    /// `None` unless each run has a number of its own, and some number is not its run's position.
    pub fn of(runs: &[Run]) -> Option<Self> {
        let numbers = runs.iter().map(|run| run.shown_number.clone());
        let numbers: Vec<String> = numbers.collect::<Option<_>>()?;
        let mut with_positions = numbers.iter().zip(1..);
        if with_positions.all(|(number, position)| number.parse() == Ok(position)) {
            return None;
        }
        let tells_apart = |&length: &usize| {
            let endings = numbers.iter().map(|number| ending_of(number, length));
            endings.collect::<HashSet<_>>().len() == numbers.len()
        };
        let longest = numbers.iter().map(String::len).max()?;
        let ending = (SHORTEST_ENDING..=longest.max(SHORTEST_ENDING)).find(tells_apart)?;
        Some(Self { numbers, ending })
    }

    pub fn whole(&self, own_run: usize) -> &str {
        self.numbers.get(own_run).map_or("", String::as_str)
    }

    /// Such as `41`, or `…4107` for a long one.
    pub fn short(&self, own_run: usize) -> String {
        let number = self.whole(own_run);
        if number.len() <= self.ending + 1 {
            return number.to_owned();
        }
        format!("…{}", ending_of(number, self.ending))
    }
}

fn ending_of(number: &str, length: usize) -> &str {
    &number[number.floor_char_boundary(number.len().saturating_sub(length))..]
}
