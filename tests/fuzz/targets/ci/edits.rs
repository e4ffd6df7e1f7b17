//! Bytes as edits to JSON. To change its text would nearly always give what the first parser refuses.

use std::sync::LazyLock;

use serde_json::Value;

/// Extremes, and the words that the CIs use.
static VALUES: LazyLock<Vec<Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("values.json")).expect("a valid list"));

/// An edit's bytes: two for the value that it changes, one for its kind, and three for its argument.
const EDIT: usize = 6;
const MOST_EDITS: usize = 24;
/// Copies of copies would grow without bound.
const LONGEST_COPY: usize = 2000;

pub fn apply(edits: &[u8], document: &mut Value) {
    let mut pointers = Vec::new();
    add_pointers_below(document, "", &mut pointers);
    let (edits, _) = edits.as_chunks::<EDIT>();
    for &[low, high, kind, first, second, third] in edits.iter().take(MOST_EDITS) {
        let pointer = pick(&pointers, [low, high]);
        let other = document.pointer(pick(&pointers, [first, second]).as_str());
        let copy = other.filter(|other| other.to_string().len() <= LONGEST_COPY);
        let copy = copy.cloned().unwrap_or_default();
        // An earlier edit may have removed it.
        let Some(value) = document.pointer_mut(pointer) else {
            continue;
        };
        match kind % 4 {
            0 => *value = copy,
            1 => change_within(value, first, [second, third]),
            _ => *value = pick(&VALUES, [first, second]).clone(),
        }
    }
}

fn pick<T>(items: &[T], position: [u8; 2]) -> &T {
    &items[usize::from(u16::from_le_bytes(position)) % items.len()]
}

fn add_pointers_below(value: &Value, pointer: &str, pointers: &mut Vec<String>) {
    let mut add = |key: String, inner: &Value| {
        let inner_pointer = format!("{pointer}/{key}");
        add_pointers_below(inner, &inner_pointer, pointers);
        pointers.push(inner_pointer);
    };
    match value {
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                add(position.to_string(), item);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                add(name.replace('/', "~1"), field);
            }
        }
        _ => {}
    }
}

/// Keeps the value's type.
fn change_within(value: &mut Value, position: u8, bytes: [u8; 2]) {
    let position = usize::from(position);
    match value {
        Value::String(text) => {
            let start = text.floor_char_boundary(position % (text.len() + 1));
            if bytes[0] == 0 {
                text.truncate(start);
            } else {
                text.insert_str(start, &String::from_utf8_lossy(&bytes));
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let item = items[position % items.len()].clone();
            items.push(item);
        }
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) => *value = position.into(),
        _ => {}
    }
}
