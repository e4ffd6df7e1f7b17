//! The forms of tokens, and of the URLs, headers and commands that hold a secret.

use std::sync::LazyLock;

use regex::{Captures, Match, Regex};

pub const MASK: &str = "***";

/// In each, the group that `secret_in` finds is masked.
const FORMS: [&str; 19] = [
    // Tokens that their issuers mark with a prefix.
    r"\b(?<secret>(?:gh[pousr]_|github_pat_|gl(?:pat|rtr?|dt|cbt|ptt|oas|ft|imt|agent|soat|ffct|wt)-|GR1348941|npm_[A-Za-z0-9]{20}|pypi-Ag|hf_[A-Za-z0-9]{20}|xox[abeprs]-|xapp-|[sr]k[-_](?:live|test|ant|proj)[-_]|AIza|dckr_pat_|bk[a-z]{2,3}_|shp(?:at|ss)_)[\w-]{10,}(?:\.[\w-]+)*)",
    r"(?:^|[^\w-])(?<secret>sk-[\w-]*[A-Za-z0-9]{16}[\w-]*)",
    r"\b(?<secret>(?:hv[sbr]|ya29|SG)\.[\w.-]{16,})",
    r"\b(?<secret>(?:AKIA|ASIA)[A-Z0-9]{16})\b",
    // A JSON web token.
    r"\b(?<secret>eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)",
    // A password may hold a slash or an at sign. A path's `/@scope` is none.
    r"://(?<secret>[^/\s@:]*:(?:[^\s\x22']*[^/\s\x22'])?)@[\w\[]",
    r"://(?<secret>[^/\s\x22']+)@",
    // A webhook's address is its secret.
    r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/(?<secret>[\w/@-]+)",
    // Logins on a command line.
    r"\bcurl\b.*?\s(?:-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[= ])(?:'[^':]*:(?<secret>[^']+)|\x22[^\x22:]*:(?<quoted>[^\x22]+)|[^\s:]*:(?<bare>\S+))",
    r"(?:^\s*-u ?[^\s:]+:|\bdocker login\b.*\s-p )(?<secret>[^\s-]\S*)",
    // Headers.
    r"(?i)\b(?:proxy-)?authorization\\?[\x22']?\s*(?::|=>)\s*b?\\?[\x22']?(?:[a-z][a-z0-9-]{1,18} +)?(?<secret>[^\s\x22'\\]+)",
    r"(?i)\b(?:private-token|job-token|x-[\w-]*(?:key|token|secret))\\?[\x22']?\s*(?::|=>)\s*b?\\?[\x22']?(?<secret>[^\s\x22'\\]+)",
    r"(?i)\bcookie\\?[\x22']?\s*:\s*\\?[\x22']?(?<secret>[^\s\x22'\\=]+=[^\x22'\\]*)",
    // Rails' key, a bare bearer token, a query's parameter and a command's option.
    r"(?i)\bsecret_key_base[\x22']?\s*[:=]\s*[\x22']?(?<secret>[^\s\x22']+)",
    r"(?i)\bbearer\s+(?<secret>[\w.~+/=-]{16,})",
    r"(?i)[?&][\w-]*(?:sig|signature|token|key|credential|secret|password)=(?<secret>[^&\s]+)",
    r"\s--(?:[\w-]+-)?(?:password|token|secret|api-key) (?:'(?<secret>[^']+)|\x22(?<quoted>[^\x22]+)|(?<bare>[^\s-]\S*))",
    // A private key on one line, and the start of one in base64.
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?<secret>.*?[A-Za-z0-9+/]{4}.*?)(?:-----END |$)",
    r"\b(?<secret>MII[A-Za-z0-9+/]{20,}=*)",
];

pub static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| FORMS.map(compiled).into());

pub fn compiled(form: &str) -> Regex {
    Regex::new(form).expect("a test uses each form")
}

/// A pattern may use a name only once, so each way to quote a secret has a group of its own.
pub fn secret_in<'a>(captures: &Captures<'a>) -> Option<Match<'a>> {
    ["secret", "quoted", "escaped", "bare"]
        .iter()
        .find_map(|name| captures.name(name))
}

/// The whole match, with its secret masked.
pub fn with_mask(captures: &Captures) -> String {
    let whole = captures.get_match();
    let mut text = whole.as_str().to_owned();
    if let Some(secret) = secret_in(captures) {
        let start = secret.start() - whole.start();
        text.replace_range(start..start + secret.len(), MASK);
    }
    text
}
