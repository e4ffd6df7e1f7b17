//! Finds settings whose name marks the value as secret, such as `DB_PASSWORD=…`, but not similar code or prose.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Captures;

use super::patterns::SecretPattern;
use super::{MASK, is_placeholder, looks_like_secret, starts_prose, without_closers};
use crate::text::pattern;

/// Matches a name, a separator and a value, as in `"apiKey": "abc"`. Of an unquoted value it takes only the first
/// character.
const ASSIGNMENT_SOURCE: &str = r"(?x)
    (?<name>
        \b[A-Z0-9_]*(?:TOKEN|SECRET|PASSWORD|PASSWD|API_KEY|ACCESS_KEY)[A-Z0-9_]*
      | [\w.-]*(?:{{name}}|(?i:credentials?))
      | [\w.-]*(?:[_.-](?i:pass|pwd)|[a-z]Pass) | \b(?:pass|_auth|(?i:pwd)) )
    (?<separator>{{quote}}?\]?(?:[\x20\t]*(?:=>|:=|=)[\x20\t]*|:[\x20\t]+) | {{quote}}\x20*:\x20* | :\[? )
    (?:b?(?:\x22((?:[^\x22\\]|\\.)+)|\\\x22([^\\]+)|'([^']+))|(?<bare>[^\s\x22'=:>]))";

static ASSIGNMENT: LazyLock<SecretPattern> =
    LazyLock::new(|| SecretPattern::new(ASSIGNMENT_SOURCE));

struct Assignment<'a> {
    before: &'a str,
    name: &'a str,
    separator: &'a str,
    /// The value without its quotes. An unquoted value runs up to the next blank.
    value: &'a str,
    is_quoted: bool,
    /// The line from the value on.
    rest: &'a str,
}

/// The ranges of the values of secret settings.
pub fn find(line: &str) -> Vec<Range<usize>> {
    let Some(assignment) = ASSIGNMENT.regex_for(line) else {
        return Vec::new();
    };
    let mut secrets = Vec::new();
    let mut from = 0;
    while let Some(captures) = assignment.captures_at(line, from)
        && let Some(setting) = Assignment::new(&captures, line)
    {
        // Resume at the value, since an ordinary one may contain the next setting.
        from = line.len() - setting.rest.len();
        if !setting.is_ordinary() {
            let end = from + setting.secret().len();
            secrets.push(from..end);
            from = end;
        }
    }
    secrets
}

impl<'a> Assignment<'a> {
    fn new(captures: &Captures<'a>, line: &'a str) -> Option<Self> {
        let start = captures.iter().flatten().last()?;
        let rest = &line[start.start()..];
        let is_quoted = captures.name("bare").is_none();
        let value = if is_quoted {
            start.as_str()
        } else {
            rest.split(char::is_whitespace).next()?
        };
        Some(Self {
            before: &line[..captures.get_match().start()],
            name: captures.name("name")?.as_str(),
            separator: captures.name("separator")?.as_str(),
            value,
            is_quoted,
            rest,
        })
    }

    /// The part of the value to mask. An unquoted value ends at the next setting, as in "Pwd=secret;Database=shop".
    fn secret(&self) -> &'a str {
        let value = self.value;
        if self.is_quoted {
            return value;
        }
        let next_setting = pattern!(r#"^[;,]["']?[A-Za-z][A-Za-z_]{2,}(?: [A-Z][A-Za-z]+)?[=:]"#);
        let mut separators = value.match_indices([';', ',']).map(|(at, _)| at);
        let end = separators.find(|&at| next_setting.is_match(&self.rest[at..]));
        without_closers(&value[..end.unwrap_or(value.len())])
    }

    fn after(&self) -> &'a str {
        &self.rest[self.value.len()..]
    }

    /// Whether this is code, a test's name or a sentence, and so no secret.
    fn is_ordinary(&self) -> bool {
        let name = self.name.to_lowercase();
        let has_colon = self.separator.starts_with(':') && !self.separator.contains('=');
        let is_tight = matches!(self.separator, ":" | ":[");
        let is_folder = name == "pwd"
            && (has_colon || pattern!(r"^(?:[/~.]|[A-Za-z]:[\\/])").is_match(self.rest));
        is_folder
            || self.rest.starts_with(MASK)
            || self.is_reason()
            || (has_colon && self.is_message(&name))
            || (is_tight && self.is_part_of_name(&name))
            || (!self.is_quoted && self.is_code(&name))
    }

    /// Whether the value is an error's reason, as in `Get "https://example.com/token": dial tcp`.
    fn is_reason(&self) -> bool {
        if self.is_quoted || !self.separator.ends_with(": ") {
            return false;
        }
        let word_before = self.before.rsplit(' ').next().unwrap_or_default();
        let ends_url = word_before.contains("://") && word_before.ends_with('/');
        starts_prose(self.rest) || (ends_url && !looks_like_secret(self.value))
    }

    /// Whether `name: value` is part of a test result, a parser error or a sentence: "test_api_key: Failed".
    fn is_message(&self, name: &str) -> bool {
        let value = self.value;
        let is_test = pattern!(r"(?:^|[./])(?:test_|[Tt]est[A-Z])|Tests?\.").is_match(self.name);
        let goes_on = self
            .after()
            .trim_start_matches(['\'', '"'])
            .starts_with(' ');
        let is_class =
            pattern!(r"^(?:(?:[a-z_]+\.)+|[A-Z][a-z]+)(?:[A-Z][a-z]+)+$").is_match(value);
        if self.before.ends_with("::")
            || name == "pass"
            || (is_test && (goes_on || is_class) && !looks_like_secret(value))
            || (!self.is_quoted && starts_prose(self.rest))
        {
            return true;
        }
        let before = self.before.trim();
        let follows_word = before.ends_with(char::is_alphabetic) && before.len() > 1;
        if !follows_word || self.separator == ":" {
            return false;
        }
        // Go's errors are chains of `what: why`.
        let is_word = value
            .trim_end_matches(':')
            .chars()
            .all(|character| character.is_alphabetic() || character == '_');
        let is_parser_token = name == "token" && (is_word || value.len() < 8);
        let goes_on_in_words = self
            .after()
            .strip_prefix(' ')
            .is_some_and(|rest| rest.trim_start_matches('"').starts_with(char::is_lowercase));
        // A password is often a plain word.
        let may_be_password = name.contains("pass") || name.contains('_');
        is_parser_token || (is_word && goes_on_in_words && !may_be_password)
    }

    /// Whether `name:value` is a location, an image, a task, a package or a shell default: "secret:latest",
    /// "${TOKEN:?}".
    fn is_part_of_name(&self, name: &str) -> bool {
        let is_inside = self.before.ends_with([':', '\\', '@'])
            || self.before.ends_with("${")
            || self
                .before
                .strip_suffix('/')
                .is_some_and(|path| !path.ends_with(' '));
        let is_line_or_version =
            pattern!(r"^(?:\d+:|\d{1,3}\b|v?\d+\.\d|latest\b|\{|0x[0-9a-f]{6,16}\b)");
        if is_inside || is_line_or_version.is_match(self.rest) {
            return true;
        }
        let is_field = self.before.ends_with(['[', '{']) || self.after().contains([']', '}']);
        let is_last_field = self.value.ends_with([']', '}']);
        let is_vague = self.name == name && !name.contains("pass") && !name.contains("key");
        is_vague
            && !is_field
            && !is_last_field
            && !self.is_quoted
            && !looks_like_secret(self.secret())
    }

    fn is_code(&self, name: &str) -> bool {
        let value = self.value;
        let secret = self.secret();
        let is_variable = pattern!(r"^\$[{A-Z]").is_match(value);
        let repeats_name = name.rsplit('.').next() == Some(&secret.to_lowercase());
        let is_call = self.separator.contains(' ')
            && value.contains(['(', '[', '{'])
            && value.ends_with([')', ']', '}', ';', ',', '(', '{']);
        let is_count =
            name.ends_with('s') && !name.ends_with("ss") && secret.parse::<u64>().is_ok();
        is_placeholder(secret, "") || is_variable || repeats_name || is_call || is_count
    }
}
