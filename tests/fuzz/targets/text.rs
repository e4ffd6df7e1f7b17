//! Escapes, encodings, widths, secrets, symbols, masks, folds and patterns' literals.

use crate::reports::RULES;
use crate::seeds;
use whyred::internals::diagnose::folds::{self, FoldClass, FoldedRun, LineWithNeighbours};
use whyred::internals::diagnose::{symbols, volatile};
use whyred::internals::text::{self, encoding, literals, secrets, shell, width};

pub fn seeds() -> Vec<String> {
    [seeds::assorted(), seeds::rule_samples()].concat()
}

pub fn run(input: &[u8]) {
    encoding::utf16(input);
    encoding::is_cr_only(input);
    encoding::is_binary(input);
    for raw in input.split(|&byte| byte == b'\n') {
        let line = text::visible(raw);
        assert_eq!(line, text::styled(raw).text);
        assert!(!line.contains(|character| character != '\t' && text::is_hidden(character)));
        text::escaped(raw);
        width::wrap(&line, raw.len() % 40, 3);
        width::clip_middle(&line, raw.len() % 23);
        secrets::mask(&line);
        shell::simple_commands(&line);
        symbols::apply(&line, &symbols::diagnostic_edits(&line));
        symbols::bare_name(&line);
        volatile::mask(RULES.wording().prefixes.content(&line), &mut Vec::new());
        if let Ok(pattern) = regex_syntax::parse(&line) {
            literals::required(&pattern);
        }
        fold(line);
    }
}

fn fold(line: String) {
    let around = LineWithNeighbours {
        before: &line,
        text: &line,
        after: &line,
    };
    let folded = FoldedRun {
        class: folds::classify(RULES.wording(), FoldClass::Other, around),
        lines: 1,
        asides: 1,
        ends: vec![line],
    };
    folds::summary(RULES.wording(), &folded);
}
