//! Masks what is recognisably a credential, in text that is meant for pasting. Every line stays a line.

mod forms;
mod keys;
mod settings;

use regex::Captures;

pub use forms::MASK;

use forms::{PATTERNS, secret_in, with_mask};
use keys::{is_edge_of_key, mask_key_body};
use settings::{SETTINGS, is_ordinary};

pub fn mask(text: &str) -> String {
    let lines: Vec<&str> = text.split('\n').collect();
    mask_lines(&lines).join("\n")
}

/// The lines must follow one another as they do in the log.
pub fn mask_lines(lines: &[&str]) -> Vec<String> {
    let mut masked = Vec::new();
    let mut is_in_key = false;
    for (index, line) in lines.iter().enumerate() {
        let is_last_of_key = lines
            .get(index + 1)
            .is_some_and(|next| is_edge_of_key(next, "-----END "));
        let line_of_key = mask_key_body(line, is_in_key || is_last_of_key);
        // An armoured key has headers and a blank line before its body.
        is_in_key = line_of_key.is_some() || is_edge_of_key(line, "-----BEGIN ");
        masked.push(mask_line(line_of_key.as_deref().unwrap_or(line)));
    }
    masked
}

fn mask_line(line: &str) -> String {
    let mut text = line.to_owned();
    for pattern in &*PATTERNS {
        text = pattern.replace_all(&text, with_mask).into_owned();
    }
    let replace = |captures: &Captures| {
        if is_ordinary(captures, &text) {
            captures[0].to_owned()
        } else {
            with_mask(captures)
        }
    };
    SETTINGS.replace_all(&text, replace).into_owned()
}

/// The secrets in a line that are peculiar enough to be masked wherever else they stand.
pub fn values_in(line: &str) -> Vec<&str> {
    const SHORTEST: usize = 8;
    let of_forms = PATTERNS
        .iter()
        .flat_map(|pattern| pattern.captures_iter(line));
    let of_settings = SETTINGS
        .captures_iter(line)
        .filter(|captures| !is_ordinary(captures, line));
    let values = of_forms
        .chain(of_settings)
        .filter_map(|captures| Some(secret_in(&captures)?.as_str()));
    let is_peculiar = |value: &&str| {
        value.len() >= SHORTEST
            && value.contains(char::is_alphabetic)
            && value.contains(char::is_numeric)
            && !value.contains('`')
    };
    values.filter(is_peculiar).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Built here, so that no scanner takes this file for a leak.
    fn random(length: usize) -> String {
        "aB3dE9gHkLm7".chars().cycle().take(length).collect()
    }

    #[test]
    fn tokens_are_masked_by_their_starts() {
        for start in [
            "ghp_", "sk-", "sk-proj-", "hvs.", "ya29.", "bkua_", "glptt-", "glpat-", "npm_",
            "xoxb-",
        ] {
            assert_eq!(
                mask(&format!("using {start}{} now", random(36))),
                "using *** now"
            );
        }
    }

    #[test]
    fn secrets_are_masked_by_what_stands_before_them() {
        for form in [
            "fetch https://%@example.com/a.git",
            "curl -s -u bot:% https://example.com",
            "curl --user 'bot:%' x",
            "post https://hooks.slack.com/services/% failed",
            "Authorization: Bearer %",
            "Authorization: ApiKey %",
            r#"{"Authorization": "Basic %", "Accept": "*/*"}"#,
            "{'authorization': 'token %'}",
            "X-Auth-Token: %",
            "GET /log?v=1&sig=%&x=2",
            "DEPLOY_TOKEN=% make",
            "db_password=% api_key=%",
            "//example.com/:_authToken=%",
            "SSH_PRIVATE_KEY=% DB_PASS=%",
            "clientSecret = %",
            "password: %",
            r#"{"apiKey":"%","user":"bot"}"#,
            "deploy --token % -v",
            "  TEST_DB_PASSWORD: %",
            "dbPass=% pass=%",
            r#""password" : "%""#,
            "password\t= %",
            "password: % for user bob",
            "bad token: %",
            "  -u bot:% \\",
            "X-Auth-Token: % was rejected",
            r#"{\"password\":\"%\"}"#,
        ] {
            assert_eq!(
                mask(&form.replace('%', "hunter2x")),
                form.replace('%', MASK)
            );
        }
        assert_eq!(mask("PASSWORD='two words' make"), "PASSWORD='***' make");
        assert_eq!(
            mask(r#""password": "a\"b", "c""#),
            r#""password": "***", "c""#
        );
        assert_eq!(mask("Cookie: a=1; session=x"), "Cookie: ***");
        for password in ["p@ss", "pa/ss", "123/pa", "1234"] {
            assert_eq!(
                mask(&format!("https://bot:{password}@example.com/a")),
                "https://***@example.com/a"
            );
        }
    }

    #[test]
    fn a_password_that_is_a_word_is_masked_inside_a_sentence() {
        for line in ["login with password: % failed", "bad DB_PASS: % for bob"] {
            let masked = mask(&line.replace('%', "swordfish")).to_string();
            assert_eq!(masked, line.replace('%', "***"));
        }
    }

    #[test]
    fn a_key_is_masked_with_or_without_its_first_line() {
        let body = format!("E   {0}\nE   {0}\nE   aB3d==", random(64));
        for kind in ["RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
            let key =
                format!("E   -----BEGIN {kind}-----\n{body}\nE   -----END {kind}-----\nE   next");
            assert_eq!(mask(&key), key.replace(&body, "E   ***\nE   ***\nE   ***"));
        }
        assert_eq!(mask(&body), "E   ***\nE   ***\nE   ***");
        assert_eq!(
            mask(&format!("'{0}\\n{0}\\n'", random(64))),
            "'***\\n***\\n'"
        );
    }

    #[test]
    fn ordinary_text_stays() {
        for text in [
            "unexpected token: ';' near user@example.com",
            "HEAD is now at 8a59816f0c1d2e3f4a5b6c7d8e9f0a1b2c3d4e5f",
            "sha256 e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
            "tests/test_login.py::test_password: AssertionError",
            "token = next(tokens); self.password = password",
            "assert token == expected, max_tokens=5",
            "Invalid password: too short",
            "cannot read GITHUB_TOKEN: variable is not set",
            "failed to get credentials: exit status 1",
            "./bin/token:12: error: MAX_TOKENS=4096, id-token: write",
            "http://localhost:${PORT}/@scope/pkg",
            "fn login(password: &str",
            "http://localhost:4873/@shop/cart and Token::new at src/token.rs:12",
            "task-runner-configuration-for-everything, PWD=/src, TOKEN=$TOKEN",
            "npm_config_user_agent_string is set; 3 pass: 2",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
