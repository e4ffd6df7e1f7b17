//! Masks recognisable credentials in text that is meant for pasting. The number of lines never changes.

mod patterns;
mod private_keys;
mod settings;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::{is_word_in, pattern};

const MASK: &str = "***";

/// A made-up ending for clipped text. With it, a secret that was cut in two still matches its pattern.
const COMPLETION: &str = "A0A0A0A0A0A0A0A0A0A0A0A0.A0A0A0A0@A</";
/// How many bytes before a cut are searched.
const BEFORE_CUT: usize = 500;
/// A shorter prefix of a secret reveals little, and could be the start of any word.
const SHORTEST_START: usize = 3;

/// Words that code and messages put where a secret could be.
const EMPTY_VALUES: &str = "none null nil <nil> true false undefined read write str &str string";

/// Words that continue a sentence about a password, a variable or an option: "password: must not be empty".
const PROSE_STARTS: &str = "and argument assert assertion authentication bad bcrypt broken called can cannot connection contains \
    context could dial did does environment error exceeded exec exit expected field flag for from got \
    has header illegal in inappropriate instead is malformed must needs no not open operation option or \
    parameter permission requires should terminal the this thrown timed to too unable unbound unexpected \
    unknown unsupported value variable was";

/// Words that are a whole message: "authorization: denied".
const OUTCOMES: &str = "aborted canceled cancelled denied empty eof expired failed forbidden incorrect interrupted invalid \
    mismatch missing refused rejected required revoked timeout unauthorized unset";

pub fn mask(text: &str) -> String {
    Masker::default().mask(text)
}

/// Masks the parts of one document. Equal values get the same mask, and different ones do not: `***`, `***#2`.
#[derive(Default)]
pub struct Masker {
    masks: HashMap<String, String>,
    values: usize,
    /// Logins in URLs are numbered separately, since one is only ever compared with another login.
    logins: usize,
}

struct Secret {
    range: Range<usize>,
    /// The range is a line of a private key or the start of a clipped value, so its mask gets no number.
    is_partial: bool,
}

impl Masker {
    pub fn mask(&mut self, text: &str) -> String {
        let lines: Vec<&str> = text.split('\n').collect();
        self.mask_lines(&lines).join("\n")
    }

    /// `lines` must be consecutive lines of the log, since a private key spans several.
    pub fn mask_lines(&mut self, lines: &[&str]) -> Vec<String> {
        let with_keys = lines.iter().zip(private_keys::find(lines));
        with_keys
            .map(|(line, key_parts)| self.mask_line(line, key_parts))
            .collect()
    }

    fn mask_line(&mut self, line: &str, key_parts: Vec<Range<usize>>) -> String {
        let mut masked = String::new();
        let mut end = 0;
        for secret in secrets_in(line, key_parts) {
            masked += &line[end..secret.range.start];
            end = secret.range.end;
            masked += self.mask_of(line, &secret);
        }
        masked + &line[end..]
    }

    fn mask_of(&mut self, line: &str, secret: &Secret) -> &str {
        let value = &line[secret.range.clone()];
        let count = if line[..secret.range.start].ends_with("://") {
            &mut self.logins
        } else {
            &mut self.values
        };
        self.masks.entry(value.to_owned()).or_insert_with(|| {
            *count += usize::from(!secret.is_partial);
            if secret.is_partial || *count == 1 {
                MASK.to_owned()
            } else {
                format!("{MASK}#{count}")
            }
        })
    }

    /// Masks every value found so far wherever else it appears in `texts`, whole or clipped. One line may call a value
    /// a password, and another print it without that word.
    pub fn mask_known<'a>(&self, texts: impl Iterator<Item = &'a mut String>) {
        let mut known: Vec<(&String, &String)> = self.masks.iter().collect();
        known.retain(|(value, _)| looks_like_secret(value));
        // Longest first, since one value may contain another.
        known.sort_by_key(|&(value, _)| (Reverse(value.len()), value));
        // A log may have another token on each of its lines, so all values are sought at once.
        let finder = AhoCorasick::new(known.iter().map(|&(value, _)| value));
        for text in texts {
            let indexes: BTreeSet<usize> = match &finder {
                Ok(finder) => {
                    let found = finder.find_overlapping_iter(text.as_str());
                    found.map(|found| found.pattern().as_usize()).collect()
                }
                Err(_) => (0..known.len()).collect(),
            };
            for index in indexes {
                let (value, mask) = known[index];
                *text = text.replace(value, mask);
            }
            if !cuts_in(text).is_empty() {
                for &(value, _) in &known {
                    mask_cut_starts(text, value);
                }
            }
        }
    }
}

/// Where text was clipped: at whyred's `…`, or at the three dots with which a tool ends a line.
fn cuts_in(text: &str) -> Vec<usize> {
    let mut cuts = Vec::from_iter(text.match_indices('…').map(|(cut, _)| cut));
    cuts.extend(text.strip_suffix("...").map(str::len));
    cuts
}

/// Masks each prefix of `value` that is followed by a cut.
fn mask_cut_starts(text: &mut String, value: &str) {
    for cut in cuts_in(text).into_iter().rev() {
        let Some(before) = text.get(..cut) else {
            continue;
        };
        let mut starts = (SHORTEST_START..value.len())
            .rev()
            .filter_map(|end| value.get(..end));
        if let Some(start) = starts.find(|&start| before.ends_with(start)) {
            text.replace_range(cut - start.len()..cut, MASK);
        }
    }
}

/// The secrets in `line`, sorted, with overlapping ones merged.
fn secrets_in(line: &str, key_parts: Vec<Range<usize>>) -> Vec<Secret> {
    let secret = |is_partial| move |range| Secret { range, is_partial };
    let mut secrets: Vec<Secret> = ranges_in(line).into_iter().map(secret(false)).collect();
    secrets.extend(key_parts.into_iter().map(secret(true)));
    secrets.extend(cut_values_in(line).into_iter().map(secret(true)));
    secrets.sort_by_key(|secret| secret.range.start);
    secrets.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
            earlier.is_partial |= later.is_partial;
        }
        overlaps
    });
    secrets
}

/// The ranges of whole secrets. Where a pattern and a setting overlap, the pattern knows better where the value ends.
fn ranges_in(line: &str) -> Vec<Range<usize>> {
    let mut values = patterns::find(line);
    let mut of_settings = settings::find(line);
    of_settings.retain(|setting| !values.iter().any(|form| form.contains(&setting.start)));
    values.append(&mut of_settings);
    values
}

/// The starts of secrets whose ends were clipped. Long messages are clipped before they are masked.
fn cut_values_in(line: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut start = 0;
    for cut in cuts_in(line) {
        start = line.floor_char_boundary(start.max(cut.saturating_sub(BEFORE_CUT)));
        let before = &line[start..cut];
        // Dots also end a line of progress: "Connecting to https://example.com:8080..."
        if line[cut..].starts_with('.') && pattern!(r"://[\w.-]*(?::\d+)?$").is_match(before) {
            continue;
        }
        for value in ranges_in(&format!("{before}{COMPLETION}")) {
            if value.start < before.len() && value.end >= before.len() {
                values.push(start + value.start..cut);
            }
        }
        start = cut;
    }
    values
}

/// Trims the punctuation of the enclosing list, map or string from an unquoted value.
fn without_closers(value: &str) -> &str {
    value.trim_end_matches([',', ';', ':', ')', ']', '}', '\'', '"', '\\'])
}

/// Whether a value is a placeholder, such as `$TOKEN`, `<password>` or `null`. `before` is its name or option.
fn is_placeholder(value: &str, before: &str) -> bool {
    let stand_in = pattern!(
        r"^(?:\$\{[\w.]+(?::?[-?+][^}]*)?\}?|\$[A-Z][A-Z0-9_]*|<[a-zA-Z_-]+>)$|^(?:\$\{\{|\.\.?/|~/)"
    );
    // As in a program's usage: `--api-key API_KEY`.
    let name = before.trim_end().replace('-', "_").to_uppercase();
    let repeats_name = before.ends_with(' ') && name.ends_with(&format!("_{value}"));
    value.is_empty()
        || value.starts_with(MASK)
        || is_word_in(EMPTY_VALUES, value)
        || is_word_in(OUTCOMES, value)
        || stand_in.is_match(value)
        || value.ends_with(".pem")
        || repeats_name
}

/// Whether the rest of a line reads as an error's message.
fn starts_prose(rest: &str) -> bool {
    let error = pattern!(
        r"^(?:[\w.$]*(?:Error|Exception|Failure|Warning)(?:[:(\s]|$)|(?:expect|assert\w*!?)\(|[45]\d\d \(?(?:Unauthori|Forbidden|Bad |Not |Too |Proxy |Client |Internal |Service |Gateway ))"
    );
    let first_word = rest.split_once([' ', ':']).map(|(word, _)| word);
    let is_prose = |word| is_word_in(PROSE_STARTS, word) || is_word_in(OUTCOMES, word);
    error.is_match(rest) || first_word.is_some_and(is_prose)
}

/// Whether a value is long and mixes letters and digits, so that it can be masked wherever it appears.
fn looks_like_secret(value: &str) -> bool {
    const SHORTEST: usize = 8;
    value.len() >= SHORTEST
        && value.contains(char::is_alphabetic)
        && value.contains(char::is_numeric)
        && !value.contains('`')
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
            "open ci:%@tcp(db:3306)/shop",
            "get(url, auth=('ci', '%'))",
            r#"HTTPBasicAuth("ci", "%")"#,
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
            "Command '['deploy', '--password', '%']' returned non-zero exit status 1.",
            "['curl', '-u', 'ci:%', 'https://example.com']",
            "['deploy', '--token=%', '-v']",
            r#"["deploy","--api-key","%"]"#,
            r#""deploy" "--password" "%" "-v""#,
            "[deploy, --password, %, -v]",
            "[deploy --password %]",
            "DB_PASSWORD:%",
            "map[password:% user:ci]",
            "map[user:ci token:%]",
            "{User:ci Password:%}",
            r#"main.Login{User:"ci", Password:"%"}"#,
            "{user:ci,password:%,host:db}",
            "map[Authorization:[Basic %] X-Api-Key:[%]]",
            "[(b'authorization', b'Basic %'), (b'x-api-key', b'%')]",
            "('Authorization', 'Bearer %')",
            r#"http.Header{"Authorization":[]string{"Basic %"}}"#,
            "HTTP_AUTHORIZATION=Basic %",
            "curl -u ci:%: exit status 22",
            "['podman', 'login', '-p', '%']",
            "Password=%;User Id=ci",
            "{Authorization=Basic %, Accept=*/*}",
            "Authorization: % was rejected",
            "deploy --api_key % --secret-key % --passphrase % -password %",
            "keytool -storepass % -list",
            "mysql -u root -p% shop",
            "['mysqldump', '-p%', 'shop']",
            "sshpass -p % ssh -p 22 host",
            "['sshpass', '-p', '%', 'ssh']",
            "podman login -u ci -p % example.com",
            "helm registry login -p '%' example.com",
            "redis-cli -h db -a % ping",
            "<password>%</password>",
            r#"<add key="ClearTextPassword" value="%" />"#,
            "Server=db;Uid=ci;Pwd=%;",
            "Pwd=%;Database=shop",
            r#"Login { password: Some("%"), token: Some(Secret("%")) }"#,
            "mysql.exe -u root -p% shop",
            r"C:\tools\mysqldump.exe -p%",
            "docker.exe login -p %",
            "twine upload -u __token__ -p % dist/a.whl",
            "['python', '-m', 'twine', 'upload', '-p', '%']",
            "openssl rsa -passin pass:% -passout 'pass:%'",
            "zip -r -P % a.zip a; unzip -P % a.zip; 7z x -p% a.7z",
            "http --auth % example.com --proxy-auth=%",
            "mvn -Dsonar.login=% verify",
            "aws configure set aws_secret_access_key %",
            "['aws', 'configure', 'set', 'aws_session_token', '%']",
            "npm config set //example.com/:_authToken %",
            "git config --global github.token %",
            "poetry config pypi-token.shop %",
            "machine example.com login ci password %",
            "  password %",
            "password %",
            "CREATE USER ci IDENTIFIED BY '%';",
            "CREATE USER ci IDENTIFIED BY %;",
            "alter user ci identified with ed25519 by '%'",
            "CREATE ROLE ci WITH LOGIN PASSWORD '%'",
            "http://localhost:8080/go?to=https://%@example.com",
        ] {
            assert_eq!(
                mask(&form.replace('%', "hunter2x")),
                form.replace('%', MASK),
            );
        }
        assert_eq!(mask("PASSWORD='two words' make"), "PASSWORD='***' make");
        assert_eq!(
            mask(r#""password": "a\"b", "c""#),
            r#""password": "***", "c""#
        );
        assert_eq!(mask("PASSWORD=two;parts make"), "PASSWORD=*** make");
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
    fn a_key_s_short_last_line_is_masked_behind_any_prefix() {
        for prefix in ["#8 0.412 ", "[INFO] ", "web-1  | ", "10:00:07 app: "] {
            for last in ["aB3d==", "abcd", "xYz1aB3d"] {
                let lines = [&random(64), last, "-----END PRIVATE KEY-----", "done"];
                let key = lines.map(|line| format!("{prefix}{line}\n")).concat();
                let masked = key.replace(lines[0], MASK).replace(last, MASK);
                assert_eq!(mask(&key), masked);
            }
            let unended = format!("{prefix}{}\n{prefix}aB3dxQ==\n{prefix}done", random(64));
            assert_eq!(
                mask(&unended),
                format!("{prefix}***\n{prefix}***\n{prefix}done")
            );
        }
    }

    #[test]
    fn what_a_cut_leaves_of_a_secret_is_masked() {
        for (before, start) in [
            ("fetch https://", "ci:hun"),
            ("using ", "ghp_aB3"),
            ("using ", "eyJhbGci"),
            ("Bearer ", "aB3d"),
            ("<password>", "hun"),
            ("['--token', '", "hun"),
        ] {
            for cut in ["…", "..."] {
                let masked = mask(&format!("{before}{start}{cut}"));
                assert!(masked.starts_with(&format!("{before}***")), "{masked}");
                assert!(!masked.contains(start), "{masked}");
            }
        }
    }

    #[test]
    fn different_values_get_different_masks() {
        assert_eq!(
            mask("{'token': 'one'} != {'token': 'two'}\n- token: two\n+ token: one"),
            "{'token': '***'} != {'token': '***#2'}\n- token: ***#2\n+ token: ***"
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
            "test_reset_password: KeyError: 'email'",
            "TestLogin.test_token: 404 != 200",
            "test_api_key: Failed: DID NOT RAISE",
            "shop.AuthTest.resetsPassword: expected:<3> but was:<2>",
            "resets the password: expect(received).toBe(expected)",
            "reset_password: java.lang.IllegalStateException: no mailer",
            "authorization: failed to fetch; Authorization=None",
            "the --password option is required; unknown option '--token' given",
            "usage: deploy --api-key API_KEY --password <password> --token $TOKEN",
            "['deploy', '--password', '--verbose'] psql --no-password shop",
            "required fields: ['password', 'email'], ('authorization', 'accept')",
            "docker login example.com && docker run -p 80:80 shop; mkdir -p out",
            "mysql -p shop; cc -o mysql a.o -pthread -lmysql -pipe",
            "<password>${env.PASSWORD}</password> ${DB_PASSWORD:-} ${TOKEN:?}",
            "reset_password:12: error in :token:compileJava, shop/token:1.2, secret:latest",
            "com.example:auth-token:jar:1.0 and npm run token:refresh",
            "login failed: mkdir -p out; ['mysql', '-p', 'shop']",
            "test_token: StopIteration",
            "Auth resets the password: Timeout of 2000ms exceeded",
            "http://localhost:8080/users/bob@example.com gave 404",
            "http://api:8080/u/bob@example.com https://example.com?to=bob@example.com",
            "git clone ssh://git@example.com/a/b",
            "sh: 1: API_TOKEN: parameter null or not set",
            "reading password: EOF",
            "reading password: inappropriate ioctl for device",
            "could not read Password: terminal prompts disabled",
            "authorization: denied",
            "authorization: access denied",
            "Authorization: 401 Unauthorized",
            r#"error getting credentials: exec: "helper": executable file not found"#,
            r#"failed to get secret: secrets "db" not found"#,
            "failed to load credentials: keyring: locked",
            r#"Get "https://example.com/token": dial tcp"#,
            r#"Post "https://example.com/oauth/token": tls: bad certificate"#,
            "missing option --password for login",
            "initdb --auth trust; mongod --auth --port 1; unzip -p a.zip b",
            "login failed password incorrect",
            "password mismatch",
            "no element identified by 'submit'",
            "password: None, token: Some(token)",
            "pwd: /src, PWD=C:\\src",
            "Connecting to https://example.com:8080...",
            "no match for std::map<…>::at in https://example.com/a/b…",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
