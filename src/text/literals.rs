//! The literal text that every match of a regular expression must hold, for prefilters.
//! The build script uses this file too, so it imports nothing from the crate.

use regex_syntax::hir::{Hir, HirKind};

/// A match holds at least one of these.
pub type AnyOf = Vec<String>;

const MOST_ALTERNATIVES: usize = 48;

/// Conditions that all hold for every match, the most selective first. After a leading `(?i)` they hold only
/// without regard to case.
pub fn required(pattern: &str) -> Vec<AnyOf> {
    let pattern = pattern.strip_prefix("(?i)").unwrap_or(pattern);
    // Unicode classes are slow to build and hold no literals.
    let parse = |unicode| {
        regex_syntax::ParserBuilder::new()
            .unicode(unicode)
            .utf8(false)
            .build()
            .parse(pattern)
            .ok()
    };
    let mut found = parse(false)
        .or_else(|| parse(true))
        .map(|hir| conditions(&hir))
        .unwrap_or_default();
    found.sort_by_key(|any_of| std::cmp::Reverse(selectivity(any_of)));
    found
}

/// How unusual a byte is in a log, from 0 for a space.
#[allow(dead_code, reason = "the build script does not use it")]
pub fn rarity(byte: u8) -> usize {
    const COMMON: &[u8] = b" etaoirnsl/cdp.um-0g1:fh2b_345TZ6789wvy";
    COMMON
        .iter()
        .position(|&common| common == byte)
        .unwrap_or(COMMON.len())
}

fn selectivity(any_of: &AnyOf) -> usize {
    // Spaces and punctuation are everywhere in a log.
    let worth = |literal: &String| {
        literal
            .bytes()
            .map(|byte| {
                if byte.is_ascii_lowercase() || byte == b' ' {
                    2
                } else {
                    3
                }
            })
            .sum()
    };
    any_of.iter().map(worth).min().unwrap_or(0)
}

fn conditions(hir: &Hir) -> Vec<AnyOf> {
    match hir.kind() {
        HirKind::Capture(capture) => conditions(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => conditions(&repetition.sub),
        HirKind::Concat(parts) => {
            let (mut found, mut run) = (Vec::new(), vec![String::new()]);
            for part in parts {
                match exactly(part).and_then(|next| product(&run, &next)) {
                    Some(longer) => run = longer,
                    None => {
                        found.push(std::mem::replace(&mut run, vec![String::new()]));
                        found.extend(conditions(part));
                    }
                }
            }
            found.push(run);
            found.retain(|any_of| selectivity(any_of) > 0);
            found
        }
        HirKind::Alternation(branches) => {
            let best = |branch| conditions(branch).into_iter().max_by_key(selectivity);
            branches
                .iter()
                .map(best)
                .collect::<Option<Vec<_>>>()
                .map(|each| each.concat())
                .into_iter()
                .collect()
        }
        HirKind::Literal(_) => exactly(hir).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Every string that `hir` can match, if they are few.
fn exactly(hir: &Hir) -> Option<AnyOf> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(vec![String::new()]),
        HirKind::Literal(literal) => Some(vec![String::from_utf8(literal.0.to_vec()).ok()?]),
        HirKind::Capture(capture) => exactly(&capture.sub),
        HirKind::Alternation(branches) => Some(
            branches
                .iter()
                .map(exactly)
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        HirKind::Concat(parts) => parts.iter().try_fold(vec![String::new()], |run, part| {
            product(&run, &exactly(part)?)
        }),
        _ => None,
    }
}

fn product(starts: &AnyOf, ends: &AnyOf) -> Option<AnyOf> {
    let joined = || {
        starts
            .iter()
            .flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")))
            .collect()
    };
    (starts.len() * ends.len() <= MOST_ALTERNATIVES).then(joined)
}

#[cfg(test)]
mod tests {
    use super::required;

    #[test]
    fn finds_what_a_match_must_hold() {
        assert_eq!(
            required(r"^\S+: (error|warning): .*"),
            [[": error: ", ": warning: "]]
        );
        assert_eq!(
            required(r"(?i)lost \d+ connections?"),
            [[" connection"], ["lost "]]
        );
        assert!(required(r"word|\d+").is_empty());
        assert!(required(r"(optional)?").is_empty());
    }
}
