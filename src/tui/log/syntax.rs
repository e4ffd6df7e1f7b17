//! Quoted source lines in their language's colours. Grammars are slow to load, so that happens on another thread,
//! and a line is plain until its colours are ready.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use ratatui::style::{Color, Style};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use crate::tui::{Waker, theme};

const LONGEST_LINE: usize = 1000;
const MOST_CACHED: usize = 2000;

type Tokens = Vec<(Range<usize>, Style)>;
/// A file's name and a line of it.
type Key = (String, String);

pub struct Syntax {
    waker: Waker,
    cache: Arc<Mutex<HashMap<Key, Tokens>>>,
    requests: OnceCell<mpsc::Sender<Key>>,
}

impl Syntax {
    pub(in crate::tui) fn new(waker: Waker) -> Self {
        Self {
            waker,
            cache: Arc::default(),
            requests: OnceCell::new(),
        }
    }

    pub fn highlight(&self, file: &str, code: &str) -> Tokens {
        let (key, mut cache) = (
            (
                file.to_owned(),
                code[..code.floor_char_boundary(LONGEST_LINE)].to_owned(),
            ),
            self.cache.lock(),
        );
        if cache.len() > MOST_CACHED {
            cache.clear();
        }
        let request = |key: &Key| {
            let _ = self.requests.get_or_init(|| self.start()).send(key.clone());
            Vec::new()
        };
        cache.entry(key).or_insert_with_key(request).clone()
    }

    fn start(&self) -> mpsc::Sender<Key> {
        let ((sender, requests), cache, waker) = (
            mpsc::channel::<Key>(),
            self.cache.clone(),
            self.waker.clone(),
        );
        std::thread::spawn(move || {
            let grammars = two_face::syntax::extra_no_newlines();
            for key in requests {
                let tokens = tokens(&grammars, &key.0, &key.1).unwrap_or_default();
                cache.lock().insert(key, tokens);
                waker.wake();
            }
        });
        sender
    }
}

fn tokens(grammars: &SyntaxSet, file: &str, code: &str) -> Option<Tokens> {
    // Languages without a grammar take a near relative's.
    let extension = match file.rsplit('.').next()? {
        "h" | "hlsl" | "cu" | "cuh" | "hip" | "td" | "inc" | "tcc" | "def" => "cpp",
        "mlir" => "ll",
        other => other,
    };
    let grammar = grammars
        .find_syntax_by_extension(file)
        .or_else(|| grammars.find_syntax_by_extension(extension))?;
    let changes = ParseState::new(grammar).parse_line(code, grammars).ok()?;
    let (mut scopes, mut tokens) = (ScopeStack::new(), Vec::new());
    for (range, change) in ScopeRangeIterator::new(&changes, code) {
        scopes.apply(change).ok()?;
        tokens.extend(
            scopes
                .scopes
                .iter()
                .rev()
                .find_map(|scope| style(&scope.build_string()))
                .map(|style| (range, style)),
        );
    }
    Some(tokens)
}

fn style(scope: &str) -> Option<Style> {
    let colours = [
        ("comment", theme::DIM),
        ("string", theme::GOOD),
        ("constant", theme::WARNING),
        ("keyword.operator", theme::PLAIN),
        ("keyword", theme::PLAIN.fg(Color::Magenta)),
        ("storage", theme::PLAIN.fg(Color::Magenta)),
        ("entity.name", theme::PLACE),
        ("variable.function", theme::PLACE),
        ("support", theme::PLACE),
        ("variable.other.member", theme::BOLD),
    ];
    colours
        .into_iter()
        .find(|(start, _)| scope.starts_with(start))
        .map(|(_, style)| style)
}
