//! Patterns for tokens, and for the URLs, headers and commands that contain a secret.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};

use super::{is_placeholder, starts_prose, without_closers};
use crate::text::{is_word_in, pattern};

/// Fragments that a pattern can include as `{{name}}`. Each may use those that come after it.
const FRAGMENTS: [(&str, &str); 9] = [
    // From an option to its value: on a command line, or in a list of arguments as some language prints it.
    (
        "{{value}}",
        r"(?:{{quote}},? *{{quoted}}| +(?:{{quoted}}|([^\s\x22'\\]\S*))|, ([^\s,\]]+)[,\]])",
    ),
    (
        "{{quoted}}",
        r"b?(?:'([^']+)|\x22([^\x22]+)|\\\x22([^\\]+))",
    ),
    // A program, and its arguments up to some option's dash.
    ("{{program}}", r"(?:^|[\s\x22'`\[(]|bin/|\\)"),
    (
        "{{to option}}",
        r"(?:\.exe)?(?:[\s\x22',\\][^|;&]*?)??[\s\x22']-",
    ),
    // From one argument to the next.
    ("{{next}}", r"(?:{{quote}}?,? +{{quote}}?)"),
    // From a header's name to its value.
    (
        "{{header}}",
        r"{{quote}}?\]?\s*(?:=>|[:=])\s*(?:\[\]string\{|\[)?(?:b?{{quote}})?",
    ),
    (
        "{{scheme}}",
        r"(?:(?:[a-z][a-z-]{1,18}|[a-z0-9-]+-sha\d+) +)",
    ),
    ("{{quote}}", r"(?:\\?[\x22'])"),
    // How the name of a secret ends.
    (
        "{{name}}",
        r"(?i:password|passwd|passphrase|secret|token|(?:api|access|private|secret|signing|license|account)[_-]?key)",
    ),
];

/// In each pattern, the last group that matches is the secret. The first is where the value starts, which may be at a
/// scheme such as `Bearer`.
const PATTERN_SOURCES: &[&str] = &[
    // Tokens that their issuers mark with a prefix.
    r"\b((?:gh[pousr]_|github_pat_|gl(?:pat|rtr?|dt|cbt|ptt|oas|ft|imt|agent|soat|ffct|wt)-|GR1348941|npm_[A-Za-z0-9]{20}|pypi-Ag|hf_[A-Za-z0-9]{20}|xox[abeprs]-|xapp-|[sr]k[-_](?:live|test|ant|proj)[-_]|AIza|dckr_pat_|bk[a-z]{2,3}_|shp(?:at|ss)_)[\w-]{10,}(?:\.[\w-]+)*)",
    r"(?:^|[^\w-])(sk-[\w-]*[A-Za-z0-9]{16}[\w-]*)",
    r"\b((?:hv[sbr]|ya29|SG)\.[\w.-]{16,})",
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16,})\b",
    // A JSON web token.
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)",
    // A login in a URL. The password may contain `/` or `@`, but a path such as `/@scope` is not a login.
    r"://([^/\s@:]*:(?:[^\s\x22']*[^/\s\x22'])?)@[\w\[]",
    r"://([^/\s\x22']+)@",
    // Go's MySQL address, "ci:secret@tcp(db)", and a login for Python's HTTP clients, "auth=('ci', 'secret')".
    r"\w:([^\s:@]\S*)@(?:tcp|unix)\(",
    r"(?:\bauth ?= ?|(?:Basic|Digest)Auth)\({{quote}}[^\x22']*{{quote}}, *{{quoted}}",
    // A webhook's address is its secret.
    r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/([\w/@-]+)",
    // A login on a command line: "curl -u ci:secret".
    r"(?:\bcurl\b.*?[\s\x22'](?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)|--(?:src-|dest-)?creds)(?:=|{{quote}}?,? *)(?:b?'[^':]*:([^']+)|\\?\x22[^\x22:]*:([^\x22]+)|[^\s:\x22']*:(\S+))",
    r"^\s*-u ?[^\s:]+:([^\s-]\S*)",
    // Options: those that name a secret, and the short ones of some programs.
    r"(?:^|[\s\x22'\[])(?:--?[\w.-]*(?:{{name}}|(?:store|key)pass)|--(?:\w+[_-])?pass){{value}}",
    r"(?:{{program}}(?:mysql(?:dump|admin|import|check|sh)?|mariadb(?:-\w+)?|7z[ar]?|(?:un)?rar){{to option}}|\bsshpass{{quote}}?,? +{{quote}}?-)p(?:'([^\s',][^']*)'|\x22([^\s\x22,][^\x22]*)\x22|([^\s\x22',]\S*))",
    r"(?:\bsshpass{{quote}}?,? +(?:-v )?{{quote}}?-|{{program}}(?:(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|auth|az|oc|cf)(?:\.exe|\.cmd)?{{next}}login|twine(?:\.exe)?{{next}}(?:upload|register)|mongo(?:sh|dump|restore|import|export)){{to option}})p(?:{{value}}|=(\S+))",
    r"{{program}}(?:redis-cli{{to option}}a|(?:sqlcmd|bcp|zip|unzip){{to option}}P|ldap[a-z]+{{to option}}w){{value}}",
    r"(?:^|[\s\x22'\[])--(?:proxy-|basic-|http-)?auth(?:{{value}}|=(?:{{quoted}}|(\S+)))",
    // OpenSSL's password argument: "-passin pass:secret".
    r"-(?:pass(?:in|out|word)?|\w+[_-]pass){{next}}pass:(?:{{quoted}}|([^\s\x22']+))",
    // A command that stores a setting: "git config github.token secret".
    r"(?:\bconfig(?:ure)?{{next}}set|\b(?:git|poetry|composer){{next}}config|\bsetx){{next}}(?:--?[\w-]+{{next}})*[^\s\x22']*(?:{{name}}|_auth|-token\.[\w-]+){{value}}",
    // A netrc entry. A line with only the password differs from a sentence in its indentation or its value.
    r"(?:\bmachine \S+(?: +login \S+)?|(?:^\s*|\bdefault +)login \S+) +password +(?:{{quoted}}|(\S+))",
    r"^\s+password +([^\s=]\S*)\s*$|^password +(\S*[\d_@#$%]\S*)\s*$",
    // SQL.
    r"(?:\bIDENTIFIED (?:WITH \S+ )?BY(?: PASSWORD)?|\bPASSWORD|(?i:\b(?:(?:create|alter) (?:user|role)|grant) .*?\b(?:identified (?:with \S+ )?by|password))) +{{quoted}}",
    r"\bIDENTIFIED BY +([^\s\x22'\\;]*[a-z\d][^\s\x22';]*)",
    // A value in an optional, as Rust, Swift and Haskell print it.
    r"{{name}}{{quote}}?\s*[:=]\s*(?:(?:Some|Ok|Optional|String|Secret\w*)\(|Just )+{{quoted}}",
    // Sonar's login is a token.
    r"(?i)sonar[._]login=(?:{{quoted}}|([^\s\x22'\\]+))",
    // Headers.
    r"(?i)\b(?:http_|proxy_)?authorization{{header}}({{scheme}}?([^\s\x22'\\\[=:][^\s\x22'\\]*))",
    r"(?i)\b(?:private-token|job-token|x-[\w-]*(?:key|token|secret)){{header}}([^\s\x22'\\\[=:][^\s\x22'\\]*)",
    r"(?i)\bcookie(?:{{quote}}?\s*:\s*\[?|{{quote}}, *)(?:b?{{quote}})?([^\s\x22'\\=]+=[^\x22'\\\]]*)",
    // A header as a pair: "('Authorization', 'Bearer secret')". A list of two header names must not match.
    r"(?i)\bauthorization{{quote}}, *b?{{quote}}{{scheme}}([^\s\x22'\\]+)",
    r"(?i)\(b'[\w-]*(?:{{name}}|authorization)', b'{{scheme}}?([^']+)'\)",
    r"(?i)\({{quote}}[\w-]*(?:{{name}}|authorization){{quote}}, *{{quote}}([^\s\x22']*\d[^\s\x22'\\]*){{quote}}\)",
    // XML.
    r"<[\w:.-]*{{name}}(?: [^<>]*)?>(?:<!\[CDATA\[(.+?)\]\]>|([^<]+)</)",
    r"\b(?:key|name)=\x22[\w:.-]*{{name}}\x22 +value={{quoted}}",
    // Rails' key, a bare bearer token and a query's parameter.
    r"(?i)\bsecret_key_base[\x22']?\s*[:=]\s*[\x22']?([^\s\x22']+)",
    r"(?i)\bbearer\s+([\w.~+/=-]{16,})",
    r"(?i)[?&][\w-]*(?:sig|signature|token|key|credential|secret|password)=([^&\s]+)",
    // A private key on one line, its last line there, and the start of one in base64.
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?[A-Za-z0-9+/]{4}.*?)(?:-----END |$)",
    r"\\n([A-Za-z0-9+/=]+)\\n-----END [A-Z ]*PRIVATE KEY",
    r"\b(MII[A-Za-z0-9+/]{20,}=*)",
];

/// Prefixes of options that name a secret but take no value, such as `--no-password`.
const SWITCH_STARTS: [&str; 5] = ["--no-", "--ask-", "--skip-", "--with-", "--without-"];

/// Values of `--auth` that choose a login method, and are not secrets.
const AUTH_METHODS: &str = "basic bearer digest ident kerberos ldap login md5 ntlm oauth oauth2 oidc password peer scram-sha-256 token trust";

/// regex-lite compiles at once but matches slowly, so a longer line is not prechecked with it.
const LONGEST_PRECHECKED: usize = 200;

static PATTERNS: LazyLock<Vec<SecretPattern>> = LazyLock::new(|| {
    PATTERN_SOURCES
        .iter()
        .copied()
        .map(SecretPattern::new)
        .collect()
});

/// Compiling all the patterns takes as long as diagnosing a usual log, and most reports mask only a command's few words.
pub struct SecretPattern {
    /// Quick to compile, and on ASCII text equal to `full`.
    precheck: regex_lite::Regex,
    full: OnceLock<Regex>,
}

impl SecretPattern {
    /// `form` may use the `FRAGMENTS`.
    pub fn new(form: &str) -> Self {
        let mut source = form.to_owned();
        for (name, fragment) in FRAGMENTS {
            source = source.replace(name, fragment);
        }
        Self {
            precheck: regex_lite::Regex::new(&source).expect("a test uses each form"),
            full: OnceLock::new(),
        }
    }

    /// The compiled pattern, unless it is known not to match `line`.
    pub fn regex_for(&self, line: &str) -> Option<&Regex> {
        let is_prechecked =
            self.full.get().is_none() && line.len() <= LONGEST_PRECHECKED && line.is_ascii();
        if is_prechecked && !self.precheck.is_match(line) {
            return None;
        }
        let compile = || Regex::new(self.precheck.as_str()).expect("a test uses each form");
        Some(self.full.get_or_init(compile))
    }
}

/// The ranges of the secrets that match a pattern. They may overlap.
pub fn find(line: &str) -> Vec<Range<usize>> {
    let likely = PATTERNS.iter().filter_map(|form| form.regex_for(line));
    let matches = likely.flat_map(|form| form.captures_iter(line));
    matches.filter_map(|form| secret_in(&form, line)).collect()
}

fn secret_in(form: &Captures, line: &str) -> Option<Range<usize>> {
    let value = form.iter().skip(1).flatten().next()?;
    let secret = form.iter().skip(1).flatten().last()?;
    let before = &line[form.get_match().start()..value.start()];
    let option = before.trim_start_matches([' ', '\'', '"', '[']);
    let is_switch = SWITCH_STARTS.iter().any(|start| option.starts_with(start));
    let is_quoted = before.ends_with(['\'', '"', '>']);
    let is_option = secret
        .as_str()
        .starts_with(if is_quoted { "--" } else { "-" });
    let is_next_option = is_option && option.starts_with('-');
    // The compiler's `-pthread` looks like a password option in "cc -o mysql a.o -pthread".
    let is_pthread = before.ends_with("-p") && secret.as_str() == "thread";
    let is_prose = before.ends_with(' ') && starts_prose(&line[value.start()..]);
    let is_method =
        option.contains("auth") && is_word_in(AUTH_METHODS, without_closers(secret.as_str()));
    let is_no_login = before == "://" && is_no_login(secret.as_str());
    if is_switch || is_next_option || is_pthread || is_prose || is_method || is_no_login {
        return None;
    }
    let text = if is_quoted {
        secret.as_str().trim_end_matches('\\')
    } else {
        without_closers(secret.as_str())
    };
    if is_placeholder(text, before) {
        return None;
    }
    Some(secret.start()..secret.start() + text.len())
}

/// Whether the text before a URL's `@` is not a login: the user `git`, or a host and path as in
/// "localhost/u/bob@a.org".
fn is_no_login(text: &str) -> bool {
    let host_and_more = pattern!(
        r"^(?:(?:localhost|\[[\da-f:]+\]|[\w-]+(?:\.[\w-]+)+)(?::\d+)?|[\w.-]+:(?:80|443|\d{4,5}|\$\{\w+\}))(?:/|\?\w+=)"
    );
    text == "git" || host_and_more.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_with_both_engines() {
        assert!(PATTERNS.iter().all(|form| form.regex_for("é").is_some()));
    }
}
