//! Quotes and splits words as a POSIX shell does.

use super::pattern;

/// Joins `words` into a line that a shell splits into the same words.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

/// Quotes a word if it needs it. In `NAME=value` only the value is quoted, or a shell would not see an assignment.
pub fn quote(word: &str) -> String {
    if is_plain(word) {
        return word.to_owned();
    }
    if let Some((name, value)) = word.split_once('=')
        && is_plain(name)
        && !value.is_empty()
    {
        return format!("{name}={}", in_quotes(value));
    }
    in_quotes(word)
}

pub fn could_be_option(word: &str) -> bool {
    // Some programs read further arguments from `@FILE`, and cargo takes a toolchain after `+`.
    word.starts_with(['-', '@', '+'])
}

pub fn not_an_option(path: &str) -> String {
    if could_be_option(path) {
        format!("./{path}")
    } else {
        path.to_owned()
    }
}

fn is_plain(word: &str) -> bool {
    let is_safe = |character: char| character.is_alphanumeric() || "-_./=:,+@".contains(character);
    !word.is_empty() && !word.starts_with('=') && word.chars().all(is_safe)
}

fn in_quotes(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The words of each simple command in a script, without redirections. A command that cannot be parsed is left out.
pub fn simple_commands(script: &str) -> Vec<Vec<String>> {
    let script = without_here_documents(script);
    let mut commands = Vec::new();
    let mut start = 0;
    let mut operators = unquoted(&script);
    // The script's end closes its last command.
    operators.push((script.len(), ';'));
    for (offset, operator) in operators {
        let is_in_redirection = operator == '&' && script[..offset].ends_with(['<', '>']);
        if matches!(operator, ';' | '|' | '&' | '\n') && !is_in_redirection {
            let text = without_redirections(&script[start..offset].replace("\\\n", " "));
            commands.extend(shlex::split(&text).filter(|words| !words.is_empty()));
            start = offset + 1;
        }
    }
    commands
}

/// Drops the lines of each here-document, which are data.
fn without_here_documents(script: &str) -> String {
    // Matches: "<<EOF", "<<- 'END'"
    let opening = pattern!(r#"^<<-?[ \t]*['"\\]?([A-Za-z_][\w-]*)"#);
    let mut kept = String::new();
    let mut lines = script.split_inclusive('\n');
    while let Some(line) = lines.next() {
        kept += line;
        for offset in redirection_signs(line) {
            if let Some(captures) = opening.captures(&line[offset..])
                && !line[..offset].ends_with('<')
                && let Some(length) = lines.clone().position(|later| later.trim() == &captures[1])
            {
                lines.nth(length);
            }
        }
    }
    kept
}

/// Drops each redirection of a simple command, with its file descriptor and its target.
fn without_redirections(command: &str) -> String {
    // Matches: ">out", ">> 'a b'", ">&1", "<<-EOF"
    let redirection = pattern!(r#"^[<>]+[&-]?\s*(?:'[^']*'|"[^"]*"|[^\s<>])*"#);
    let mut kept = String::new();
    let mut start = 0;
    for offset in redirection_signs(command) {
        if offset >= start
            && let Some(found) = redirection.find(&command[offset..])
        {
            kept += without_descriptor(&command[start..offset]);
            start = offset + found.end();
        }
    }
    kept + &command[start..]
}

/// The offset of each `<` and `>` outside quotes.
fn redirection_signs(text: &str) -> impl Iterator<Item = usize> {
    let characters = unquoted(text).into_iter();
    characters.filter_map(|(offset, character)| matches!(character, '<' | '>').then_some(offset))
}

/// Drops the file descriptor from the text before a redirection: the `2` of `make 2>&1`.
fn without_descriptor(text: &str) -> &str {
    let before_number = text.trim_end_matches(|character: char| character.is_ascii_digit());
    if before_number.ends_with([' ', '\t']) {
        before_number
    } else {
        text
    }
}

/// The characters outside quotes, backslash escapes and comments, each with its offset.
fn unquoted(script: &str) -> Vec<(usize, char)> {
    let mut bare = Vec::new();
    let mut open_quote = None;
    let mut is_between_words = true;
    let mut characters = script.char_indices();
    while let Some((offset, character)) = characters.next() {
        if character == '#' && is_between_words {
            let line_end = characters.find(|&(_, later)| later == '\n');
            bare.extend(line_end);
            continue;
        }
        is_between_words = false;
        if character == '\\' && open_quote != Some('\'') {
            characters.next();
        } else if open_quote == Some(character) {
            open_quote = None;
        } else if open_quote.is_none() && matches!(character, '\'' | '"') {
            open_quote = Some(character);
        } else if open_quote.is_none() {
            bare.push((offset, character));
            is_between_words = matches!(character, ' ' | '\t' | '\n' | ';' | '|' | '&' | '(');
        }
    }
    bare
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_script_is_cut_at_its_operators() {
        let script = "cd 'a;b' && make \\\n  all 2>&1 | tee log\npytest -k \"x && y\" > out; ls";
        let commands: Vec<String> = simple_commands(script)
            .iter()
            .map(|words| words.join(","))
            .collect();
        assert_eq!(
            commands,
            ["cd,a;b", "make,all", "tee,log", "pytest,-k,x && y", "ls"]
        );
    }

    #[test]
    fn a_number_or_a_hash_sign_that_belongs_to_an_argument_stays() {
        let cases = [
            ("retry --times 2 2>&1", "retry,--times,2"),
            ("retry --times 2 >out", "retry,--times,2"),
            ("python3>out", "python3"),
            ("pytest 2>&1 -x >> 'a b' --db pg", "pytest,-x,--db,pg"),
            ("echo a#b \\ #c '#d' ${#e}; ls", "echo,a#b, #c,#d,${#e}"),
        ];
        for (script, wanted) in cases {
            assert_eq!(simple_commands(script)[0].join(","), wanted);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn quoted_words_are_read_back(words in prop::collection::vec("[ -~é]{0,8}", 1..4)) {
            prop_assert_eq!(simple_commands(&command_line(&words)), [words]);
        }
    }
}
