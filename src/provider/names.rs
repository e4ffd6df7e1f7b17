//! What names say: a matrix cell's axes, a commit, a place in a series.

use super::pattern;
use crate::model::Axis;

pub fn is_commit(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn commit_after(text: &str, start: &str) -> Option<String> {
    let word = text.strip_prefix(start)?.split([' ', '.']).next()?;
    is_commit(word).then(|| word.to_owned())
}

/// The axes in a job's name, as GitHub, GitLab and Jenkins write them.
pub fn axes(name: &str) -> Vec<Axis> {
    let named = |name: &str, value: &str| Axis {
        name: Some(name.trim().to_owned()),
        value: value.to_owned(),
    };
    if let Some(cell) = name.strip_prefix("Matrix - ") {
        let pairs = cell.strip_suffix('\'').unwrap_or(cell).split("', ");
        return pairs
            .filter_map(|pair| pair.split_once(" = '"))
            .map(|(name, value)| named(name, value))
            .collect();
    }
    let cell = name.rsplit(" » ").next().unwrap_or(name);
    if cell.contains('=')
        && !cell.contains(['(', '['])
        && !cell.split('=').next().unwrap_or_default().contains(' ')
    {
        let pairs = cell
            .split(',')
            .map(|pair| pair.split_once('=').map(|(name, value)| named(name, value)));
        return pairs.collect::<Option<_>>().unwrap_or_default();
    }
    fn values(part: &str) -> Option<&str> {
        let gitlab = part
            .split_once(": [")
            .and_then(|(_, rest)| rest.strip_suffix(']'));
        gitlab.or_else(|| {
            part.split_once(" (")
                .and_then(|(_, rest)| rest.strip_suffix(')').or(rest.strip_suffix("...")))
        })
    }
    // A reusable workflow is `caller / callee`, and either may have values.
    let mut lists: Vec<_> = name.split(" / ").filter_map(values).collect();
    if lists.is_empty() {
        lists.extend(values(name));
    }
    lists
        .iter()
        .flat_map(|list| list.split(", "))
        .map(|value| Axis {
            name: None,
            value: value.to_owned(),
        })
        .collect()
}

/// The numbers that order `names`, if the names differ only by one whole number or one date.
pub fn series(names: &[&str]) -> Option<Vec<Vec<u64>>> {
    let token =
        pattern!(r"\d{4}-?\d\d-?\d\d(?:[T_ -]\d\d[:.-]?\d\d(?:[:.-]?\d\d)?)?\b|\d+(?:\.\d+)*");
    let frames: Vec<Vec<_>> = names
        .iter()
        .map(|name| token.split(name).collect())
        .collect();
    let tokens: Vec<Vec<_>> = names
        .iter()
        .map(|name| token.find_iter(name).map(|found| found.as_str()).collect())
        .collect();
    if names.len() < 2 || frames.iter().any(|frame| *frame != frames[0]) {
        return None;
    }
    let differing: Vec<_> = (0..tokens[0].len())
        .filter(|&at| tokens.iter().any(|own| own[at] != tokens[0][at]))
        .collect();
    let [at] = differing[..] else { return None };
    let numbers = |own: &Vec<&str>| {
        let is_version = own[at].contains('.') && own[at].find('.') < Some(8);
        let parts = own[at]
            .split(|character: char| !character.is_ascii_digit())
            .map(|part| part.parse().ok());
        if is_version { None } else { parts.collect() }
    };
    tokens.iter().map(numbers).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_read_from_each_ci_s_names() {
        let read = |name| {
            let each = axes(name)
                .into_iter()
                .map(|axis| format!("{}={}", axis.name.unwrap_or_default(), axis.value));
            each.collect::<Vec<_>>().join(" ")
        };
        assert_eq!(read("test (linux, 3.11)"), "=linux =3.11");
        assert_eq!(read("build (linux) / lint (fast)"), "=linux =fast");
        assert_eq!(read("test: [linux, 1.80]"), "=linux =1.80");
        assert_eq!(read("Matrix - OS = 'linux', JDK = '21'"), "OS=linux JDK=21");
        assert_eq!(read("jdk=21,os=linux"), "jdk=21 os=linux");
        assert_eq!(read("lint"), "");
    }

    #[test]
    fn a_series_differs_by_a_whole_number_or_a_date() {
        assert_eq!(
            series(&["try10.log", "try2.log"]),
            Some(vec![vec![10], vec![2]])
        );
        assert_eq!(
            series(&["py3.9-2026-01-31.log", "py3.9-2026-02-01.log"]),
            Some(vec![vec![2026, 1, 31], vec![2026, 2, 1]])
        );
        assert_eq!(series(&["py3.9.log", "py3.10.log"]), None);
        assert_eq!(series(&["linux1.log", "mac2.log"]), None);
        assert_eq!(series(&["a1-1.log", "a2-2.log"]), None);
    }
}
