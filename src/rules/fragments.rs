//! Pieces of pattern that many rules share. The build script uses this file too, so it imports nothing.

const FRAGMENTS: [(&str, &str); 6] = [
    ("{{place}}", r"{{file}}:(?<line>\d+)(?::(?<column>\d+))?"),
    ("{{file}}", r"(?<file>(?:/?[A-Za-z]:)?[^\s:][^:]*?)"),
    (
        "{{path}}",
        r#"(?<file>(?:/?\b[A-Za-z]:[\\/](?:[^:"'`()<>|*?]|\(\w+\)[\\/])*?|(?:\b[a-z]+://[\w.-]*(?::\d+)?)?[^\s:"'`()<>|*?,=\[{](?:[^\s:"'`()<>|*?,=]|\(\w+\)[\\/])*?)\.[A-Za-z][\w+]{0,11}|(?:[^\s:"'`(\[]*[\\/])?(?:Makefile|Dockerfile|Jenkinsfile|Gemfile|Rakefile|Podfile))"#,
    ),
    ("{{options}}", r"(?: (?:-[^\s-]\S*|--\S+)(?: [^\s-]\S*)?)*"),
    ("{{message}}", r"(?<message>.*)"),
    (
        "{{exception}}",
        r"(?:[\w$]+(?:\.|::|\\))*(?:[A-Z][\w$]*)?(?:Exception|Error|Failure)",
    ),
];

pub fn expand(pattern: &str) -> String {
    let mut expanded = pattern.to_owned();
    for (name, piece) in FRAGMENTS {
        expanded = expanded.replace(name, piece);
    }
    expanded
}
