//! Syntax highlighting of source code. Grammars are slow to load, so only workers use them.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, mpsc};

use parking_lot::Mutex;
use ratatui::style::Style;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxReference, SyntaxSet};

use super::theme::{PLAIN, Theme};
use super::waker::Waker;

const LONGEST_LINE: usize = 1000;
const MOST_CACHED: usize = 2000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

type StyleInTheme = fn(&Theme) -> Style;

/// The style for each prefix of a syntect scope's name. The first match wins.
const SCOPES: [(&str, StyleInTheme); 10] = [
    ("comment", |theme| theme.comment),
    ("string", |theme| theme.string),
    ("constant", |theme| theme.constant),
    ("keyword.operator", |_| PLAIN),
    ("keyword", |theme| theme.keyword),
    ("storage", |theme| theme.keyword),
    ("entity.name", |theme| theme.name),
    ("variable.function", |theme| theme.name),
    ("support", |theme| theme.name),
    ("variable.other.member", |theme| theme.strong),
];

#[derive(Clone, Debug)]
pub struct Token {
    pub bytes: Range<usize>,
    style: StyleInTheme,
}

impl Token {
    pub fn style(&self, theme: &Theme) -> Style {
        (self.style)(theme)
    }
}

/// The tokens of each of some consecutive lines. Stops at the first line that cannot be parsed.
pub fn tokens(file: &str, lines: &[String]) -> Vec<Vec<Token>> {
    let Some(grammar) = grammar_for(file) else {
        return Vec::new();
    };
    let mut parser = ParseState::new(grammar);
    let mut scopes = ScopeStack::new();
    let parsed = lines
        .iter()
        .map_while(|line| tokens_of_line(line, &mut parser, &mut scopes));
    parsed.collect()
}

fn grammar_for(file: &str) -> Option<&'static SyntaxReference> {
    let name = file.rsplit('/').next()?;
    // A language without a grammar uses that of a similar language.
    let extension = match name.rsplit('.').next()? {
        "h" | "hlsl" | "cu" | "cuh" | "hip" | "td" | "inc" | "tcc" | "def" => "cpp",
        "mlir" => "ll",
        "mjs" | "cjs" => "js",
        other => other,
    };
    let by_name = GRAMMARS.find_syntax_by_extension(name);
    by_name.or_else(|| GRAMMARS.find_syntax_by_extension(extension))
}

fn tokens_of_line(
    line: &str,
    parser: &mut ParseState,
    scopes: &mut ScopeStack,
) -> Option<Vec<Token>> {
    let line = format!("{line}\n");
    let changes = parser.parse_line(&line, &GRAMMARS).ok()?;
    let mut tokens = Vec::new();
    for (bytes, change) in ScopeRangeIterator::new(&changes, &line) {
        scopes.apply(change).ok()?;
        let mut innermost_first = scopes.scopes.iter().rev();
        if let Some(style) = innermost_first.find_map(|scope| style_of(&scope.build_string())) {
            tokens.push(Token { bytes, style });
        }
    }
    Some(tokens)
}

fn style_of(scope: &str) -> Option<StyleInTheme> {
    let (_, style) = SCOPES.iter().find(|(start, _)| scope.starts_with(start))?;
    Some(*style)
}

/// A line of source code that a log quotes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SnippetLine {
    file: String,
    code: String,
}

/// Highlights quoted source in the background. A line has no tokens until the worker has parsed it.
pub struct SnippetHighlighter {
    waker: Waker,
    cache: Arc<Mutex<HashMap<SnippetLine, Vec<Token>>>>,
    requests: OnceCell<mpsc::Sender<SnippetLine>>,
}

impl SnippetHighlighter {
    pub fn new(waker: Waker) -> Self {
        Self {
            waker,
            cache: Arc::default(),
            requests: OnceCell::new(),
        }
    }

    pub fn tokens(&self, file: &str, code: &str) -> Vec<Token> {
        let snippet = SnippetLine {
            file: file.to_owned(),
            code: code[..code.floor_char_boundary(LONGEST_LINE)].to_owned(),
        };
        let mut cache = self.cache.lock();
        if let Some(known) = cache.get(&snippet) {
            return known.clone();
        }
        if cache.len() > MOST_CACHED {
            cache.clear();
        }
        cache.insert(snippet.clone(), Vec::new());
        let requests = self.requests.get_or_init(|| self.start_worker());
        let _ = requests.send(snippet);
        Vec::new()
    }

    fn start_worker(&self) -> mpsc::Sender<SnippetLine> {
        let (sender, requests) = mpsc::channel::<SnippetLine>();
        let cache = self.cache.clone();
        let waker = self.waker.clone();
        std::thread::spawn(move || {
            for snippet in requests {
                let mut lines = tokens(&snippet.file, std::slice::from_ref(&snippet.code));
                let line = lines.pop().unwrap_or_default();
                cache.lock().insert(snippet, line);
                waker.wake();
            }
        });
        sender
    }
}
