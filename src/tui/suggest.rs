//! Suggests the name that was meant, for a mistyped action or style in a config file.

/// A name with a lower Jaro similarity (0 to 1) is not suggested.
const LEAST_SIMILARITY: f64 = 0.8;

/// The error for an unknown name in a config file, with the nearest valid name if one is close.
pub fn unknown_name_message<'a>(
    noun: &str,
    given: &str,
    names: impl Iterator<Item = &'a str>,
) -> String {
    let names: Vec<&str> = names.collect();
    let similarity = |name: &str| strsim::jaro(given, name);
    let nearest = names
        .iter()
        .max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    match nearest {
        Some(name) if similarity(name) >= LEAST_SIMILARITY => {
            format!("there is no {noun} `{given}`; did you mean `{name}`?")
        }
        _ => format!(
            "there is no {noun} `{given}`; there are: {}",
            names.join(", ")
        ),
    }
}
