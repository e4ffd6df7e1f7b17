//! Masks what is recognisably a credential, for text that is about to be published.

use std::sync::LazyLock;

use regex::Regex;

/// In each, the first group stays and the rest is masked.
const FORMS: [&str; 9] = [
    r"()\b(?:gh[pousr]_|github_pat_|glpat-|glrt-|gldt-|glcbt-|npm_|pypi-|hf_|xox[abeprs]-|[sr]k[-_](?:live|test|ant|proj)[-_]|AIza|dckr_pat_)[\w-]{10,}",
    r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"()\beyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?",
    r"(://)[^/\s@]+(?<at>@)",
    r"(?i)(\b(?:authorization|private-token|x-api-key):\s*(?:(?:bearer|basic|token)\s+)?)[^\s\x22']+",
    r"(?i)(\bbearer\s+)[\w.~+/=-]{16,}",
    r"(?i)([?&][\w-]*(?:sig|signature|token|key|credential|secret|password)=)[^&\s]+",
    r"((?:\b[A-Z0-9_]*(?:TOKEN|SECRET|PASSWORD|PASSWD|API_KEY|ACCESS_KEY)[A-Z0-9_]*(?:=|: )|(?i:\b(?:password|secret|token)=)|--(?:password|token) )[\x22']?)[^\s\x22']+",
    r"(-----BEGIN [A-Z ]*PRIVATE KEY-----)(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
];

pub fn mask(text: &str) -> String {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        FORMS
            .iter()
            .map(|form| Regex::new(form).expect("a test uses each"))
            .collect()
    });
    PATTERNS.iter().fold(text.to_owned(), |text, pattern| {
        pattern.replace_all(&text, "${1}***${at}").into_owned()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn credentials_are_masked_and_the_rest_stays() {
        let filler = "x1".repeat(12);
        let cases = [
            (format!("using ghp_{filler} now"), "using *** now"),
            (
                "fetch https://bot:hunter2@example.com/a.git".into(),
                "fetch https://***@example.com/a.git",
            ),
            (
                format!("Authorization: Bearer {filler}"),
                "Authorization: Bearer ***",
            ),
            (
                format!("GET /log?v=1&sig={filler}&x=2"),
                "GET /log?v=1&sig=***&x=2",
            ),
            (
                format!("DEPLOY_TOKEN={filler} make"),
                "DEPLOY_TOKEN=*** make",
            ),
            (
                "unexpected token: ';' near user@example.com".into(),
                "unexpected token: ';' near user@example.com",
            ),
        ];
        for (text, wanted) in cases {
            assert_eq!(super::mask(&text), wanted);
        }
    }
}
