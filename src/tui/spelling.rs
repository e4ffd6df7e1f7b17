//! The message for an unknown name in a config file.

/// Below this likeness, from 0 to 1, a name is no help as a suggestion.
const ALIKE: f64 = 0.8;

pub fn unknown<'a>(noun: &str, given: &str, names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.collect();
    let likeness = |name: &str| strsim::jaro(given, name);
    let nearest = names
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(name) if likeness(name) >= ALIKE => {
            format!("there is no {noun} `{given}`; did you mean `{name}`?")
        }
        _ => format!(
            "there is no {noun} `{given}`; there are: {}",
            names.join(", ")
        ),
    }
}
