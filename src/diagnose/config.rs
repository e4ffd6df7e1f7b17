//! Users' own rules. A config file is data: nothing in it is ever run.

use anyhow::{Result, bail};
use serde::Deserialize;
use toml::Spanned;

use super::rule::{Meaning, Rule};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// Patterns of lines that are never findings.
    #[serde(default)]
    mute: Vec<Spanned<String>>,
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
}

/// The rules in `text`, whose tool is `tool` unless they name one. An error names `path`, the line and the reason.
pub fn parse(path: &str, tool: &str, text: &str) -> Result<Vec<Rule>> {
    let text = text.trim_start_matches('\u{feff}');
    let line_of =
        |offset: usize| 1 + bytecount::count(&text.as_bytes()[..offset.min(text.len())], b'\n');
    let file: File = match toml::from_str(text) {
        Ok(file) => file,
        Err(error) => bail!(
            "{path}:{}: {}",
            line_of(error.span().map_or(0, |span| span.start)),
            error.message()
        ),
    };
    let mutes = file.mute.into_iter().map(|pattern| {
        let (span, source) = (pattern.span(), pattern.into_inner());
        (
            span,
            Rule {
                name: format!("mute {source}"),
                pattern: source.into(),
                role: Meaning::Noise,
                ..Rule::default()
            },
        )
    });
    let mut rules = Vec::new();
    for (span, rule) in mutes.chain(
        file.rule
            .into_iter()
            .map(|rule| (rule.span(), rule.into_inner())),
    ) {
        if let Some(fault) = rule.fault() {
            // The fault starts with the field's name, which finds its line.
            let field = fault
                .split('`')
                .nth(1)
                .filter(|_| rule.role != Meaning::Noise || !rule.name.starts_with("mute "));
            let within = field
                .and_then(|field| text.get(span.start..)?.find(&format!("\n{field}")))
                .map_or(0, |at| at + 1);
            bail!(
                "{path}:{}: rule \"{}\": {fault}",
                line_of(span.start + within),
                rule.name
            );
        }
        rules.push(Rule {
            tool: if rule.tool.is_empty() {
                tool.into()
            } else {
                rule.tool.clone()
            },
            is_users: true,
            ..rule
        });
    }
    Ok(rules)
}
